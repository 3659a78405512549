// One request to a `snowmint serve` node, over `fetch`. The core builds it and judges its outcome.

import type { Post, Reply } from "./protocol.js";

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
