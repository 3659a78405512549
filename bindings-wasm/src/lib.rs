//! The WebAssembly engine of the npm package. `bindings-js/src/engines/wasm.ts` is its only caller.
//!
//! Text crosses as UTF-16, because Rust strings would need `TextEncoder`, which some hosts lack.

mod uuid;

use std::cell::RefCell;

use snowmint_bridge::{self as bridge, Mailbox};
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
extern "C" {
    pub type Function;
    #[wasm_bindgen(method, js_name = call)]
    fn invoke(this: &Function);
}

thread_local! {
    static NOTIFY: RefCell<Option<Function>> = const { RefCell::new(None) };
    static MAILBOX: RefCell<Mailbox> = const { RefCell::new(Mailbox::EMPTY) };
}

#[wasm_bindgen]
pub fn call(request: &[u16]) -> Vec<u16> {
    bridge::call(&String::from_utf16_lossy(request)).encode_utf16().collect()
}

#[wasm_bindgen]
pub fn open_inbox(notify: Function) -> usize {
    NOTIFY.set(Some(notify));
    bridge::logs::open_inbox(|| NOTIFY.with_borrow(|it| it.iter().for_each(Function::invoke)))
}

#[wasm_bindgen]
pub fn mailbox() -> *const Mailbox {
    MAILBOX.with(RefCell::as_ptr)
}

#[wasm_bindgen]
pub fn next() {
    MAILBOX.with_borrow_mut(Mailbox::next);
}

#[wasm_bindgen]
pub fn decode() {
    MAILBOX.with_borrow_mut(Mailbox::decode);
}

#[wasm_bindgen]
pub fn uuid7_page(count: u32) -> Vec<u8> {
    bridge::uuid7_page(count)
}

#[wasm_bindgen]
pub fn decimal_page(ids: &[u64]) -> Vec<u8> {
    bridge::decimal_page(ids)
}

#[wasm_bindgen]
pub fn fill(handle: u32, ticket: u32, out: &mut [u64]) -> u32 {
    bridge::fill(handle, ticket, out)
}
