/** Compiles the bytes that the build put into this file. `require` defers their decoding. */
export function compile(): WebAssembly.Module {
  return new WebAssembly.Module(require("#wasm"));
}
