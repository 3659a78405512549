// One request to a `snowmint serve` node, over `fetch`. The core builds it and judges its outcome.

import { SnowmintError } from "./error.js";
import type { Handle } from "./handle.js";
import type { Post, Reply } from "./protocol.js";

/** In a runtime that could never reach a node, frees the new generator and throws. */
export function requireFetch(handle: Handle): void {
  if (typeof fetch === "function") return;
  handle.free();
  throw new SnowmintError(
    "unsupported",
    "the WebAssembly engine needs `fetch` to reach a node, and this runtime has none; set " +
      "`globalThis.fetch` before you open the generator",
  );
}

/** Never rejects. The caller aborts `signal` afterwards, which drops what was not read. */
export async function post(request: Post, signal: AbortSignal): Promise<Reply> {
  const { url, headers, body, retryHeader, maxReplyBytes } = request;
  try {
    // A redirect would take the token elsewhere.
    const response = await fetch(url, {
      method: "POST",
      headers,
      body,
      redirect: "manual",
      signal,
    });
    const text = await readText(response, maxReplyBytes);
    if (text === null) return "tooLarge";
    const retryAfterMs = response.headers.get(retryHeader);
    return { response: { status: response.status, retryAfterMs, body: text } };
  } catch {
    // The reason is dropped, since it may quote the token.
    return "failed";
  }
}

/** Null as soon as the body, once decompressed, has more than `maxBytes`. */
async function readText(response: Response, maxBytes: number): Promise<string | null> {
  const [reader, decoder] = [response.body?.getReader(), new globalThis.TextDecoder()];
  let text = "";
  for (let bytes = 0; reader; ) {
    const { done, value } = await reader.read();
    if (done) break;
    bytes += value.length;
    if (bytes > maxBytes) return null;
    text += decoder.decode(value, { stream: true });
  }
  return text;
}
