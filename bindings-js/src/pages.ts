// Cuts up the texts of `bridge/src/pages.rs`. Each function writes a page's IDs to `out` from
// `index`, and gives the index after them.

/** @internal A piece of a string keeps the whole alive, so a page is small. */
export const PAGE = 128;

const UUID_LENGTH = 36;

/** @internal */
export function unpackUuids(page: string, out: string[], index: number): number {
  let next = index;
  for (let start = 0; start < page.length; start += UUID_LENGTH) {
    out[next++] = page.slice(start, start + UUID_LENGTH);
  }
  return next;
}

/** @internal */
export function unpackDecimals(page: string, out: string[], index: number): number {
  let next = index;
  for (let end = 0; end < page.length; ) {
    const start = end + 1;
    end = start + page.charCodeAt(end);
    out[next++] = page.slice(start, end);
  }
  return next;
}
