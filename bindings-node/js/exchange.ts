// One request to a `snowmint serve` node, over `fetch`. The core builds it and judges its outcome.

import { Alarm } from "./alarm.js";

/** Far more than any answer of a node. A wrong URL may give anything. */
const MAX_BODY_BYTES = 64 * 1024;

export interface Post {
  kind: "post";
  url: string;
  headers: [string, string][];
  body: string;
  timeoutMs: number;
  retryHeader: string;
}

export type Outcome =
  | { response: { status: number; retryAfterMs: string | null; body: string } }
  | "timedOut"
  | "failed";

export class Exchange {
  readonly #aborter = new AbortController();
  readonly #alarm = new Alarm();
  readonly #deadline: number;
  #report: ((outcome: Outcome) => void) | undefined;

  /** Calls `report` once, later, unless the exchange is cancelled. */
  constructor(post: Post, report: (outcome: Outcome) => void) {
    this.#report = report;
    this.#deadline = performance.now() + post.timeoutMs;
    this.#alarm.set(post.timeoutMs, () => this.#end("timedOut"));
    // The reason of a failure is dropped, since it may quote the token.
    send(post, this.#aborter.signal).then(
      (outcome) => this.#end(outcome),
      () => this.#end("failed"),
    );
  }

  /** Cloudflare Workers drop both the `fetch` and the timer of a request that has ended. */
  endIfOverdue(): void {
    if (performance.now() > this.#deadline) this.#end("timedOut");
  }

  cancel(): void {
    this.#report = undefined;
    try {
      this.#alarm.cancel();
      this.#aborter.abort();
    } catch {
      // Workers refuse to touch the I/O of another request, which is over anyway.
    }
  }

  #end(outcome: Outcome): void {
    const report = this.#report;
    this.cancel();
    report?.(outcome);
  }
}

async function send(post: Post, signal: AbortSignal): Promise<Outcome> {
  const { url, headers, body, retryHeader } = post;
  // A redirect would take the token elsewhere.
  const response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal });
  const retryAfterMs = response.headers.get(retryHeader);
  return { response: { status: response.status, retryAfterMs, body: await readStart(response) } };
}

async function readStart(response: Response): Promise<string> {
  const [reader, decoder] = [response.body?.getReader(), new globalThis.TextDecoder()];
  let text = "";
  for (let bytes = 0; reader && bytes < MAX_BODY_BYTES; ) {
    const { done, value } = await reader.read();
    if (done) break;
    bytes += value.length;
    text += decoder.decode(value, { stream: true });
  }
  return text;
}
