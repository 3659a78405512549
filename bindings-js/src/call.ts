// The one way to call the core, beside the short cuts of `engines/interface.ts`.

import { current } from "./engine.js";
import { SnowmintError } from "./error.js";
import type { Answer, Callback, Requests } from "./protocol.js";

/** What each of a generator's callbacks threw last, kept to become an error's `cause`. */
export type Causes = { [by in Callback]?: unknown };

export function call<Name extends keyof Requests>(
  name: Name,
  fields: Parameters<Requests[Name]>[0],
  causes?: Causes,
): ReturnType<Requests[Name]> {
  const text = current().call(`{"${name}":${JSON.stringify(fields)}}`);
  const answer: Answer<ReturnType<Requests[Name]>> = JSON.parse(text);
  if ("ok" in answer) return answer.ok;
  const { code, message, thrownBy } = answer.error;
  throw new SnowmintError(code, message, thrownBy ? { cause: causes?.[thrownBy] } : undefined);
}
