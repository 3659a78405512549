// Text to and from WebAssembly where `TextEncoder` and `TextDecoder` may be missing, as in jsdom.

/** Well below the number of arguments that a call may have. */
const PIECE = 4096;

export function toUtf16(text: string): Uint16Array {
  const units = new Uint16Array(text.length);
  for (let index = 0; index < text.length; index++) units[index] = text.charCodeAt(index);
  return units;
}

export function fromUtf16(units: Uint16Array | Uint8Array): string {
  let text = "";
  for (let start = 0; start < units.length; start += PIECE) {
    text += Reflect.apply(String.fromCharCode, null, units.subarray(start, start + PIECE));
  }
  return text;
}

let decoder: { decode(bytes: Uint8Array): string } | undefined;

export function fromAscii(bytes: Uint8Array): string {
  decoder ??= globalThis.TextDecoder ? new globalThis.TextDecoder() : { decode: fromUtf16 };
  return decoder.decode(bytes);
}
