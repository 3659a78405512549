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
import { Exchange, type Post } from "./exchange.js";
import type { Lease, LeaseRequest, Leaser } from "./leaser.js";

type LeaserCall =
  | { kind: "acquire"; request: LeaseRequest }
  | { kind: "renew"; lease: Lease; request: LeaseRequest }
  | { kind: "release"; lease: Lease; lastUsedMs: number };

export type Step = LeaserCall | Post | { kind: "sleep"; ms: number } | { kind: "rest" };

export type Reply =
  | "nothing"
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
  #exchange: Exchange | undefined;
  #stopped = false;
  /** Whether the leaser is known to return promises. */
  isAsync: boolean;

  /** Without a `leaser`, every call is a request to a node. */
  constructor(leaser: Leaser | null, owner: PumpOwner) {
    this.#leaser = leaser;
    this.#owner = owner;
    this.isAsync =
      leaser === null ||
      METHODS.some((method) => Object(leaser[method])[Symbol.toStringTag] === "AsyncFunction");
  }

  /** Makes the calls that are due, and sets a timer for the next. */
  run(): void {
    this.#exchange?.endIfOverdue();
    while (!this.#stopped) {
      this.#owner.readClock();
      const step = call("step", { handle: this.#owner.handle });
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
        void reply.then((late) => {
          this.#deliver(late);
          this.run();
          this.#owner.wake();
        });
      } else {
        this.#deliver(reply);
      }
    }
  }

  /** After this the leaser is never called again. */
  stop(): void {
    this.#stopped = true;
    this.#alarm.cancel();
    this.#exchange?.cancel();
  }

  #send(post: Post): void {
    this.#exchange = new Exchange(post, (outcome) => {
      this.#exchange = undefined;
      this.#owner.readClock();
      const next = call("fetched", { handle: this.#owner.handle, outcome });
      if (next) return this.#send(next);
      this.run();
      this.#owner.wake();
    });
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
    const threw = (error: unknown): Reply => ({
      threw: keepThrown("leaser", error, this.#owner.causes),
    });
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
