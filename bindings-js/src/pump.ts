// Runs a JavaScript leaser, or `fetch`, for the core, which decides every call and every delay.

import { Alarm } from "./alarm.js";
import {
  type Argument,
  argument,
  type Causes,
  call,
  keepThrown,
  type Thrown,
  wrongType,
} from "./bridge.js";
import { exchange, type Post } from "./exchange.js";
import type { Lease, LeaseRequest, Leaser } from "./leaser.js";
import { type Limits, Pending } from "./pending.js";

type LeaserCall =
  | { kind: "acquire"; request: LeaseRequest }
  | { kind: "renew"; lease: Lease; request: LeaseRequest }
  | { kind: "release"; lease: Lease; lastUsedMs: number };

export type Step = LeaserCall | Post | { kind: "sleep"; ms: number } | { kind: "rest" };

export type Reply =
  | "nothing"
  | "timedOut"
  | {
      lease: Record<"worker" | "notBeforeMs" | "notAfterMs", Argument> & { token: Argument | null };
    }
  | { threw: Thrown };

/** The generator for which a pump runs. */
export interface PumpOwner {
  readonly handle: number;
  readonly causes: Causes;
  readClock(): void;
  /** Ends every pause, as the reason for it may be gone. */
  wake(): void;
}

const METHODS = ["acquire", "renew", "release"] as const;

export function isLeaser(value: unknown): value is Leaser {
  return METHODS.every((method) => typeof Object(value)[method] === "function");
}

export class Pump {
  readonly #leaser: Leaser | null;
  readonly #owner: PumpOwner;
  readonly #alarm = new Alarm();
  readonly #leaserTimeoutMs: number;
  #pending: Pick<Pending<unknown>, "endIfOverdue" | "cancel"> | undefined;
  /** What cut the last run short, such as a stack overflow. The core may still await a reply. */
  #interruption: unknown;
  #held: Lease | null = null;
  #stopped = false;
  /** Whether the leaser is known to return promises. */
  isAsync: boolean;

  /** Without a `leaser`, every call is a request to a node. */
  constructor(leaser: Leaser | null, leaserTimeoutMs: number, owner: PumpOwner) {
    this.#leaserTimeoutMs = leaserTimeoutMs;
    this.#leaser = leaser;
    this.#owner = owner;
    this.isAsync =
      leaser === null ||
      METHODS.some((method) => Object(leaser[method])[Symbol.toStringTag] === "AsyncFunction");
  }

  /** The lease that the generator has, as the reply that gives it to a successor. */
  get held(): Reply {
    return describeGrant(this.#held);
  }

  /** Makes the calls that are due, and sets a timer for the next. */
  run(): void {
    try {
      this.#pending?.endIfOverdue();
      if (this.#interruption && !this.#pending) this.#deliver(this.#threw(this.#interruption));
      this.#interruption = undefined;
      this.#makeDueCalls();
    } catch (error) {
      this.#interruption = error;
      throw error;
    }
  }

  /** After this the leaser is never called again. */
  stop(): void {
    this.#stopped = true;
    this.#alarm.cancel();
    this.#pending?.cancel();
  }

  #makeDueCalls(): void {
    while (!this.#stopped && !this.#pending) {
      this.#owner.readClock();
      const { step, held } = call("step", { handle: this.#owner.handle });
      this.#held = held;
      if (step.kind === "rest") return;
      if (step.kind === "sleep") {
        this.#alarm.set(step.ms, () => this.run());
        return;
      }
      if (step.kind === "post") {
        this.#send(step);
        return;
      }
      const reply = this.#ask(step);
      if (reply instanceof Promise) {
        this.isAsync = true;
        this.#await(reply, { timeoutMs: this.#leaserTimeoutMs }, (late) => this.#deliver(late));
      } else {
        this.#deliver(reply);
      }
    }
  }

  #send(post: Post): void {
    const aborter = new AbortController();
    const limits = { timeoutMs: post.timeoutMs, aborter };
    this.#await(exchange(post, aborter.signal), limits, (outcome) => {
      this.#owner.readClock();
      const next = call("fetched", { handle: this.#owner.handle, outcome });
      if (next) this.#send(next);
    });
  }

  #await<T>(answer: Promise<T>, limits: Limits, take: (outcome: T | "timedOut") => void): void {
    // The leaser may have closed its own generator.
    if (this.#stopped) return;
    this.#pending = new Pending(answer, limits, (outcome) => {
      this.#pending = undefined;
      take(outcome);
      this.run();
      this.#owner.wake();
    });
  }

  #threw(error: unknown): Reply {
    return { threw: keepThrown("leaser", error, this.#owner.causes) };
  }

  #deliver(reply: Reply): void {
    if (this.#stopped) return;
    this.#owner.readClock();
    call("reply", { handle: this.#owner.handle, reply });
  }

  /** Neither throws nor rejects. */
  #ask(step: LeaserCall): Reply | Promise<Reply> {
    const returned = (result: unknown): Reply =>
      step.kind === "release" ? "nothing" : describeGrant(result);
    const threw = (error: unknown): Reply => this.#threw(error);
    try {
      const result = invoke(this.#leaser as Leaser, step);
      const isPromise = typeof Object(result).then === "function";
      return isPromise ? Promise.resolve(result).then(returned).catch(threw) : returned(result);
    } catch (error) {
      return threw(error);
    }
  }
}

function invoke(leaser: Leaser, step: LeaserCall): unknown {
  switch (step.kind) {
    case "acquire":
      return leaser.acquire(step.request);
    case "renew":
      return leaser.renew(step.lease, step.request);
    case "release":
      return leaser.release(step.lease, step.lastUsedMs);
  }
}

function describeGrant(grant: unknown): Reply {
  if (grant == null) return "nothing";
  if (typeof grant !== "object") {
    throw wrongType("a leaser's result", "{ worker, notBeforeMs, notAfterMs } or null", grant);
  }
  const { worker, notBeforeMs, notAfterMs, token } = grant as Lease;
  return {
    lease: {
      worker: argument(worker),
      notBeforeMs: argument(notBeforeMs),
      notAfterMs: argument(notAfterMs),
      token: token == null ? null : argument(token),
    },
  };
}
