//! The WebAssembly engine of the npm package. `bindings-node/js/engines/wasm.ts` is its only caller.
//!
//! Text crosses as UTF-16, because Rust strings would need `TextEncoder`, which some hosts lack.

mod uuid;

use snowmint_bridge as bridge;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
pub fn call(request: &[u16]) -> Vec<u16> {
    bridge::call(&String::from_utf16_lossy(request)).encode_utf16().collect()
}

/// An ID, or -1. Minted IDs never set the sign bit, and an `Option` would cross more slowly.
#[wasm_bindgen]
pub fn next(handle: u32, ticket: u32) -> i64 {
    bridge::next(handle, ticket).map_or(-1, u64::cast_signed)
}

#[wasm_bindgen]
pub fn fill(handle: u32, ticket: u32, out: &mut [u64]) -> u32 {
    bridge::fill(handle, ticket, out)
}
