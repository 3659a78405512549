//! Fresh UUIDs. This file alone is also the small module behind `snowmint/uuid`, so nothing here
//! allocates, formats or panics.
//!
//! Each function leaves its result in linear memory and returns the address, which costs half as
//! much as returning a string. After a null address, `uuid_failure` says what went wrong.

use std::cell::Cell;
use std::ptr;

use snowmint::binding::{self, UuidError};
use wasm_bindgen::prelude::wasm_bindgen;

thread_local! {
    static RESULT: Cell<[u8; 36]> = const { Cell::new([0; 36]) };
    static FAULT: Cell<UuidError> = const { Cell::new(UuidError::NoEntropy) };
}

#[wasm_bindgen]
pub fn uuid7_text() -> *const u8 {
    leave(binding::uuid7_bits().map(binding::hyphenated))
}

#[wasm_bindgen]
pub fn uuid4_text() -> *const u8 {
    leave(binding::uuid4_bits().map(binding::hyphenated))
}

#[wasm_bindgen]
pub fn uuid7_bytes() -> *const u8 {
    leave(binding::uuid7_bits().map(|bits| {
        let mut padded = [0; 36];
        padded[..16].copy_from_slice(&bits.to_be_bytes());
        padded
    }))
}

/// The 8 bytes that JavaScript copies to a new instance after a trap, so that the order holds.
#[wasm_bindgen]
pub fn uuid7_order() -> *const u8 {
    binding::instances::uuid7_order(None).as_ptr().cast_const().cast()
}

/// One character of the last failure's "code: message", or 0 beyond its end.
#[wasm_bindgen]
pub fn uuid_failure(index: usize) -> u8 {
    let error = FAULT.get();
    let parts = [error.code().as_str(), ": ", error.message()];
    parts.into_iter().flat_map(str::bytes).nth(index).unwrap_or(0)
}

#[inline(always)]
pub fn leave(outcome: Result<[u8; 36], UuidError>) -> *const u8 {
    match outcome {
        Ok(bytes) => RESULT.with(|result| {
            result.set(bytes);
            result.as_ptr().cast_const().cast()
        }),
        Err(error) => {
            FAULT.set(error);
            ptr::null()
        }
    }
}
