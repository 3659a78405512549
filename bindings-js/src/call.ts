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
  return resultOf(current().call(request(name, fields)), causes);
}

/** As `call`, for a request that reads and rewrites `column`. */
export function callOnColumn<Name extends keyof Requests>(
  name: Name,
  fields: Parameters<Requests[Name]>[0],
  column: BigUint64Array,
): ReturnType<Requests[Name]> {
  return resultOf(current().callOnColumn(request(name, fields), column));
}

function request(name: string, fields: unknown): string {
  return `{"${name}":${JSON.stringify(fields)}}`;
}

function resultOf<T>(text: string, causes?: Causes): T {
  const answer: Answer<T> = JSON.parse(text);
  if ("ok" in answer) return answer.ok;
  const { code, message, thrownBy } = answer.error;
  throw new SnowmintError(code, message, thrownBy ? { cause: causes?.[thrownBy] } : undefined);
}
