/**
 * The translated module still asks how much of its table of JavaScript values is never freed.
 * It has no such table: the glue holds those values, and knows which to keep.
 */
export function __wbindgen_externref_statics_end(): number {
  return 0;
}
