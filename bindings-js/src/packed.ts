// Cuts up the texts of `bridge/src/packed.rs`. Each function writes a text's IDs to `out` from
// `index`, and gives the index after them.

/** A piece of a string keeps the whole alive, so one text holds few IDs. */
export const PACKED_IDS = 128;

const UUID_LENGTH = 36;

export function unpackUuids(text: string, out: string[], index: number): number {
  let next = index;
  for (let start = 0; start < text.length; start += UUID_LENGTH) {
    out[next++] = text.slice(start, start + UUID_LENGTH);
  }
  return next;
}

export function unpackDecimals(text: string, out: string[], index: number): number {
  let next = index;
  for (let end = 0; end < text.length; ) {
    const start = end + 1;
    end = start + text.charCodeAt(end);
    out[next++] = text.slice(start, end);
  }
  return next;
}
