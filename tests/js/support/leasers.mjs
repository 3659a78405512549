// A user's leaser that records its calls, in a synchronous and an asynchronous form.

import { setTimeout as sleep } from "node:timers/promises";

/** The span that `request` wishes for. */
export function grant(worker, request) {
  return { worker, notBeforeMs: request.nowMs, notAfterMs: request.untilMs, token: "receipt" };
}

/** A test changes `answers` to change what the leaser does. */
export class SyncLeaser {
  calls = [];
  answers = {
    acquire: (request) => grant(3, request),
    renew: (lease, request) => ({ ...lease, notAfterMs: request.untilMs }),
    release() {},
  };

  constructor(answers) {
    Object.assign(this.answers, answers);
  }

  acquire(...args) {
    return this.answer("acquire", args);
  }

  renew(...args) {
    return this.answer("renew", args);
  }

  release(...args) {
    return this.answer("release", args);
  }

  answer(method, args) {
    this.calls.push({ method, args });
    return this.answers[method](...args);
  }

  /** The arguments of each call of `method` so far. */
  callsOf(method) {
    return this.calls.filter((call) => call.method === method).map((call) => call.args);
  }
}

export class AsyncLeaser extends SyncLeaser {
  async answer(method, args) {
    await sleep(2);
    return super.answer(method, args);
  }
}
