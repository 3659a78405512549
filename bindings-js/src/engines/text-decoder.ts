/**
 * Replaces the global in wasm-bindgen's glue, which would construct one on import, where jsdom has
 * none. The glue decodes nothing but its own ASCII messages.
 */
export class TextDecoder {
  decode(bytes: Uint8Array = new Uint8Array()): string {
    return String.fromCharCode(...bytes);
  }
}
