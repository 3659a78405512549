//! UUIDs, as the two halves that `java.util.UUID` is made of.

use jni_sys::{JNIEnv, jclass, jlongArray};
use snowmint::{Result, binding};

use super::deliver;
use crate::error::panic_if_hooked;

/// The low half of a new UUIDv7 if its high half is `high`, as it is for thousands in a row.
/// Otherwise that UUID is dropped, and the result is 0, which the variant's bits rule out.
/// A JNI call can return only 64 bits, and writing to an array costs as much as the UUID.
pub extern "system" fn uuid7_low(_: *mut JNIEnv, _: jclass, high: i64) -> i64 {
    match binding::guard(next_uuid7) {
        Ok([found, low]) if found == high => low,
        _ => 0,
    }
}

pub unsafe extern "system" fn uuid7(env: *mut JNIEnv, _: jclass, out: jlongArray) -> bool {
    // SAFETY: the module's contract.
    unsafe { deliver(env, out, next_uuid7) }
}

pub unsafe extern "system" fn uuid4(env: *mut JNIEnv, _: jclass, out: jlongArray) -> bool {
    // SAFETY: the module's contract.
    unsafe { deliver(env, out, || Ok(halves(binding::uuid4_bits()?))) }
}

#[inline(always)]
fn next_uuid7() -> Result<[i64; 2]> {
    panic_if_hooked();
    Ok(halves(binding::uuid7_bits()?))
}

#[inline(always)]
pub fn halves(bits: u128) -> [i64; 2] {
    [(bits >> 64) as i64, bits as i64]
}
