// The timed loops. Each contender imports its own copy of this module, so that V8 sees one
// callee at each call site, as it would in a user's program.

/** Where results go, so that the compiler cannot drop the work. */
export const kept = new Array(64).fill(null);

export function mintValues(mint, count) {
  for (let index = 0; index < count; index++) kept[index & 63] = mint();
}

export function mintTexts(mint, count) {
  // V8 joins a string's parts only when it is read.
  for (let index = 0; index < count; index++) kept[index & 63] = mint().charCodeAt(index & 31);
}
