//! The WebAssembly engine of the npm package. `bindings-js/src/engines/wasm.ts` is its only caller.
//!
//! Text crosses as UTF-16, because Rust strings would need `TextEncoder`, which some runtimes lack.

mod uuid;

use std::cell::RefCell;

use snowmint_bridge::{self as bridge, CallBuffer};
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    pub type Function;
    #[wasm_bindgen(method, js_name = call)]
    fn invoke(this: &Function);
}

thread_local! {
    static NOTIFY: RefCell<Option<Function>> = const { RefCell::new(None) };
    static CALL_BUFFER: RefCell<CallBuffer> = const { RefCell::new(CallBuffer::EMPTY) };
}

#[wasm_bindgen]
pub fn call(request: &[u16]) -> Vec<u16> {
    bridge::call(&String::from_utf16_lossy(request)).encode_utf16().collect()
}

#[wasm_bindgen]
pub fn call_on_column(request: &[u16], column: &mut [u64]) -> Vec<u16> {
    bridge::call_on_column(&String::from_utf16_lossy(request), column).encode_utf16().collect()
}

#[wasm_bindgen]
pub fn open_log_queue(notify: Function) -> usize {
    NOTIFY.set(Some(notify));
    bridge::logs::open_queue(|| NOTIFY.with_borrow(|it| it.iter().for_each(Function::invoke)))
}

#[wasm_bindgen]
pub fn call_buffer() -> *const CallBuffer {
    CALL_BUFFER.with(RefCell::as_ptr)
}

#[wasm_bindgen]
pub fn next() {
    CALL_BUFFER.with_borrow_mut(CallBuffer::next);
}

#[wasm_bindgen]
pub fn next_in_shard() {
    CALL_BUFFER.with_borrow_mut(CallBuffer::next_in_shard);
}

/// Leaves its result as the functions of `uuid.rs` do.
#[wasm_bindgen]
pub fn typeid_suffix() -> *const u8 {
    uuid::leave(snowmint::binding::uuid7_bits().map(|bits| {
        let (suffix, mut padded) = (bridge::typeid_suffix(bits), [0; 36]);
        padded[..suffix.len()].copy_from_slice(&suffix);
        padded
    }))
}

#[wasm_bindgen]
pub fn decode() {
    CALL_BUFFER.with_borrow_mut(CallBuffer::decode);
}

#[wasm_bindgen]
pub fn decode_text() {
    CALL_BUFFER.with_borrow_mut(CallBuffer::decode_text);
}

#[wasm_bindgen]
pub fn packed_uuid7s(count: u32) -> Vec<u8> {
    bridge::packed_uuid7s(count)
}

#[wasm_bindgen]
pub fn packed_decimals(ids: &[u64]) -> Vec<u8> {
    bridge::packed_decimals(ids)
}

#[wasm_bindgen]
pub fn fill(handle: u32, waiter: u32, out: &mut [u64], shard: Option<f64>) -> u32 {
    bridge::fill(handle, waiter, out, shard)
}
