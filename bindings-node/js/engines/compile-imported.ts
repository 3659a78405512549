import module from "#wasm";

/** workerd compiles nothing from bytes, but hands over the modules that are imported statically. */
export function compile(): WebAssembly.Module {
  return module;
}
