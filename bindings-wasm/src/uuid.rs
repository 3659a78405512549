//! Fresh UUIDs. This file alone is also the small module behind `snowmint/uuid`.
//!
//! Each function leaves its result in linear memory and returns the address, which costs half as
//! much as returning a string. After a null address, `uuid_failure` says what went wrong.

use std::cell::Cell;
use std::ptr;

use snowmint::{Error, Result, host};
use wasm_bindgen::prelude::wasm_bindgen;

thread_local! {
    static RESULT: Cell<[u8; 36]> = const { Cell::new([0; 36]) };
    static FAILURE: Cell<Option<Error>> = const { Cell::new(None) };
}

#[wasm_bindgen]
pub fn uuid7_text() -> *const u8 {
    leave(snowmint::try_uuid7().map(host::hyphenated))
}

#[wasm_bindgen]
pub fn uuid4_text() -> *const u8 {
    leave(snowmint::try_uuid4().map(host::hyphenated))
}

#[wasm_bindgen]
pub fn uuid7_bytes() -> *const u8 {
    leave(snowmint::try_uuid7().map(|uuid| {
        let mut padded = [0; 36];
        padded[..16].copy_from_slice(uuid.as_bytes());
        padded
    }))
}

/// The last failure, as "code: message" in UTF-16.
#[wasm_bindgen]
pub fn uuid_failure() -> Vec<u16> {
    let Some(error) = FAILURE.take() else { return Vec::new() };
    [error.code().as_str(), ": ", error.message()].into_iter().flat_map(str::encode_utf16).collect()
}

fn leave(outcome: Result<[u8; 36]>) -> *const u8 {
    match outcome {
        Ok(bytes) => RESULT.with(|result| {
            result.set(bytes);
            result.as_ptr().cast_const().cast()
        }),
        Err(error) => {
            FAILURE.set(Some(error));
            ptr::null()
        }
    }
}
