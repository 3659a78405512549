// Apart from `wasm-uuids.ts`, since the small module behind `snowmint/uuid` makes no TypeIDs.

import { typeid_suffix } from "#glue";
import { resultOf } from "./wasm-uuids.js";

export function typeidSuffix(): string {
  const b = resultOf(typeid_suffix);
  // biome-ignore format: One call with every character is the fastest way to a flat string.
  return String.fromCharCode(
    b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9], b[10], b[11], b[12], b[13], b[14],
    b[15], b[16], b[17], b[18], b[19], b[20], b[21], b[22], b[23], b[24], b[25],
  );
}
