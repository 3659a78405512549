// Cuts up the text of `bridge/src/pages.rs`, in which each ID follows a character with its length.

/** @internal A piece of a string keeps the whole alive, so a page is small. */
export const PAGE = 128;

/** @internal Writes a page's IDs to `out` from `index`, and gives the index after them. */
export function unpack(page: string, out: string[], index: number): number {
  let next = index;
  for (let end = 0; end < page.length; next++) {
    const start = end + 1;
    end = start + page.charCodeAt(end);
    out[next] = page.slice(start, end);
  }
  return next;
}
