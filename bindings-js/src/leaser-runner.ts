// Runs a JavaScript leaser, or `fetch`, for the core, which decides every call and every delay.

import { argument, keepThrown, wrongType } from "./arguments.js";
import { call } from "./call.js";
import type { GeneratorState } from "./generator-state.js";
import type { Lease, Leaser } from "./leaser.js";
import { post } from "./post.js";
import type { LeaserCall, Reply } from "./protocol.js";
import { Timer } from "./timer.js";

const METHODS = ["acquire", "renew", "release"] as const;

export function isLeaser(value: unknown): value is Leaser {
  return METHODS.every((method) => typeof Object(value)[method] === "function");
}

/** A call that has not been answered yet. Its aborter is used when it ends in any way. */
type Pending = { deadline: number; aborter?: AbortController | undefined };

export class LeaserRunner {
  readonly #leaser: Leaser | null;
  readonly #generator: GeneratorState;
  /** For the next call, or for the deadline of the pending one. */
  readonly #timer = new Timer();
  #pending: Pending | undefined;
  /** What cut the last run short, such as a stack overflow. The core may still await a reply. */
  #interruption: unknown;
  #held: Lease | null = null;
  #isStopped = false;
  /** Whether the leaser is known to return promises. */
  isAsync: boolean;

  /** Without a `leaser`, every call is a request to a node. */
  constructor(leaser: Leaser | null, generator: GeneratorState) {
    this.#leaser = leaser;
    this.#generator = generator;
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
      // Cloudflare Workers drop both the I/O and the timers of a request that has ended.
      const pending = this.#pending;
      if (pending && performance.now() > pending.deadline) this.#finish(pending, "timedOut");
      if (this.#interruption && !this.#pending) this.#reply(this.#threw(this.#interruption));
      this.#interruption = undefined;
      this.#makeDueCalls();
    } catch (error) {
      this.#interruption = error;
      throw error;
    }
  }

  /** After this the leaser is never called again. */
  stop(): void {
    this.#isStopped = true;
    this.#cancel();
  }

  #makeDueCalls(): void {
    const { handle, clock } = this.#generator;
    while (!this.#isStopped && !this.#pending) {
      clock?.send(handle);
      const { step, held } = call("step", { handle: handle.number });
      this.#held = held;
      if (step === null) return;
      if (step.kind === "sleep") {
        this.#timer.setWithin(step.ms, () => this.run());
        return;
      }
      if (step.kind === "post") {
        const aborter = new AbortController();
        this.#await(post(step, aborter.signal), step.timeoutMs, aborter);
      } else {
        const reply = this.#callLeaser(step);
        if (reply instanceof Promise) this.#await(reply, step.timeoutMs);
        else this.#reply(reply);
      }
    }
  }

  /** Neither throws nor rejects. */
  #callLeaser(step: LeaserCall): Reply | Promise<Reply> {
    const returned = (result: unknown): Reply =>
      step.method === "release" ? "nothing" : describeGrant(result);
    const threw = (error: unknown): Reply => this.#threw(error);
    try {
      const result = Object(this.#leaser)[step.method](...step.arguments);
      const isPromise = typeof Object(result).then === "function";
      return isPromise ? Promise.resolve(result).then(returned).catch(threw) : returned(result);
    } catch (error) {
      return threw(error);
    }
  }

  #await(reply: Promise<Reply>, timeoutMs: number, aborter?: AbortController): void {
    this.isAsync = true;
    // The leaser may have closed its own generator.
    if (this.#isStopped) return;
    const pending = { deadline: performance.now() + timeoutMs, aborter };
    this.#timer.set(timeoutMs, () => this.#finish(pending, "timedOut"));
    void reply.then((late) => this.#finish(pending, late));
    this.#pending = pending;
  }

  #finish(pending: Pending, reply: Reply): void {
    if (pending !== this.#pending) return;
    this.#cancel();
    this.#reply(reply);
    this.run();
    this.#generator.pauses.endAll();
  }

  #cancel(): void {
    const pending = this.#pending;
    this.#pending = undefined;
    try {
      this.#timer.cancel();
      pending?.aborter?.abort();
    } catch {
      // Workers refuse to touch the I/O of another request, which is over anyway.
    }
  }

  #reply(reply: Reply): void {
    if (this.#isStopped) return;
    const { handle, clock } = this.#generator;
    clock?.send(handle);
    call("reply", { handle: handle.number, reply });
  }

  #threw(error: unknown): Reply {
    return { threw: keepThrown("leaser", error, this.#generator.causes) };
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
