// Modules that only exist during the build, which points each name at a file.

/** The JavaScript that wasm-bindgen writes. The small module has only the UUID functions. */
declare module "#glue" {
  export function initSync(options: { module: WebAssembly.Module }): { memory: WebAssembly.Memory };
  /** In place of `initSync`, in the glue of the translated module. */
  export function __wbg_set_wasm(instance: object): void;
  export function call(request: Uint16Array): Uint16Array;
  export function call_on_column(request: Uint16Array, column: BigUint64Array): Uint16Array;
  export function open_log_queue(notify: () => void): number;
  export function call_buffer(): number;
  export function next(): void;
  export function next_in_shard(): void;
  export function typeid_suffix(): number;
  export function fill(handle: number, waiter: number, out: BigUint64Array, shard?: number): number;
  export function decode(): void;
  export function decode_text(): void;
  export function packed_uuid7s(count: number): Uint8Array;
  export function packed_decimals(ids: BigUint64Array): Uint8Array;
  export function uuid7_text(): number;
  export function uuid4_text(): number;
  export function uuid7_bytes(): number;
  export function uuid7_order(): number;
  export function uuid_failure(index: number): number;
}

/** The `.wasm` file, as an edge runtime imports it. */
declare module "#wasm" {
  const module: WebAssembly.Module;
  export default module;
}

declare function require(id: "#wasm"): Uint8Array<ArrayBuffer>;
declare function require(id: "#translated"): { instantiate(): { memory: WebAssembly.Memory } };
declare function require(id: "node:timers"): import("./fake-timers.js").Timers;
declare function require(id: "node:process"): {
  platform: string;
  arch: string;
  emitWarning(message: string, type: string): void;
};
declare function require(
  id: "./addons.cjs",
): Partial<Record<string, () => import("./native.js").Addon>>;
