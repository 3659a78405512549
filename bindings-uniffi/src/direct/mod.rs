//! The JVM's way round UniFFI for minting and decoding. A call through UniFFI and JNA takes
//! microseconds, and one through JNI a few nanoseconds.
//!
//! # Safety
//!
//! `Jni.kt` declares each function, and is its only caller. An address is one that a UniFFI object
//! gave, and that object lives until the call ends. No array or string is null.

mod decode;
mod mint;
mod uuids;

use std::ffi::{CStr, c_void};
use std::{ptr, slice};

use jni_sys::{JNIEnv, JNINativeMethod, jclass, jint, jlongArray};
use snowmint::{Code, Error, Result, binding};

/// Binds the methods of `Jni.kt`, and gives 0 on success. JNA calls this, so that JNI and UniFFI
/// share one copy of the library.
///
/// # Safety
///
/// `env` is the calling thread's, and `class` is that of `Jni.kt`.
#[unsafe(no_mangle)]
unsafe extern "C" fn snowmint_register_natives(env: *mut JNIEnv, class: jclass) -> jint {
    let method = |name: &CStr, signature: &CStr, function: *const ()| JNINativeMethod {
        name: name.as_ptr().cast_mut(),
        signature: signature.as_ptr().cast_mut(),
        fnPtr: function as *mut c_void,
    };
    let methods = [
        method(c"nextInTick", c"(J)J", mint::next_in_tick as _),
        method(c"poll", c"(IJJ[JIJ)J", mint::poll as _),
        method(c"pauseNanos", c"(J)J", mint::pause_nanos as _),
        method(c"block", c"(IJJ)V", mint::block as _),
        method(c"abandon", c"(J)V", mint::abandon as _),
        method(c"uuid7Low", c"(J)J", uuids::uuid7_low as _),
        method(c"uuid7", c"([J)Z", uuids::uuid7 as _),
        method(c"uuid4", c"([J)Z", uuids::uuid4 as _),
        method(c"timestampMs", c"(JJ)J", decode::timestamp_ms as _),
        method(c"field", c"(JJI)J", decode::field as _),
        method(c"decodeText", c"(JLjava/lang/String;I[J)Z", decode::text as _),
        method(c"decodeBytes", c"(J[BI[J)Z", decode::bytes as _),
        method(c"replaceByTimestamps", c"(J[J)Z", decode::replace_by_timestamps as _),
    ];
    // SAFETY: the caller's promise. The JVM only reads the names, and each signature is that of its
    // function.
    unsafe { ((**env).v1_1.RegisterNatives)(env, class, methods.as_ptr(), methods.len() as jint) }
}

/// The address of `value`, for the JVM to hand back.
pub fn address_of<T>(value: &T) -> i64 {
    ptr::from_ref(value).expose_provenance() as i64
}

/// # Safety
///
/// `address` is that of a `T` which lives for all of `'a`.
#[inline(always)]
unsafe fn at<'a, T>(address: i64) -> &'a T {
    // SAFETY: the caller's promise.
    unsafe { &*ptr::with_exposed_provenance(address as usize) }
}

/// Copies what `make` gives to the start of `out`. On failure it gives false, and the UniFFI
/// function then has the error.
///
/// # Safety
///
/// `env` is the calling thread's, and `out` is a `long[]`.
#[inline(always)]
unsafe fn deliver<const N: usize>(
    env: *mut JNIEnv,
    out: jlongArray,
    make: impl FnOnce() -> Result<[i64; N]>,
) -> bool {
    let Ok(numbers) = binding::guard(make) else { return false };
    // SAFETY: the caller's promise. The JVM checks the array's length.
    unsafe { ((**env).v1_1.SetLongArrayRegion)(env, out, 0, N as jint, numbers.as_ptr()) };
    true
}

/// A `long[]`.
#[derive(Clone, Copy)]
struct Longs {
    env: *mut JNIEnv,
    array: jlongArray,
    len: usize,
}

impl Longs {
    /// # Safety
    ///
    /// `env` is the calling thread's, and `array` is a `long[]` of the JNI call under way.
    unsafe fn new(env: *mut JNIEnv, array: jlongArray) -> Self {
        // SAFETY: the caller's promise.
        Self { env, array, len: unsafe { ((**env).v1_1.GetArrayLength)(env, array) } as usize }
    }

    /// Lends the array itself. The collector may wait for `change`, which must therefore neither
    /// block nor call the JVM.
    fn in_place<T>(self, change: impl FnOnce(&mut [u64]) -> Result<T>) -> Result<T> {
        let Self { env, array, len } = self;
        // SAFETY: the promise made to `new`. The JVM aligns a `long[]`, and keeps it in place
        // until the release, which `guard` makes certain.
        unsafe {
            let first = ((**env).v1_2.GetPrimitiveArrayCritical)(env, array, ptr::null_mut());
            if first.is_null() {
                return Err(Error::new(Code::Internal, "the JVM is out of memory; give it more"));
            }
            let changed = binding::guard(|| change(slice::from_raw_parts_mut(first.cast(), len)));
            ((**env).v1_2.ReleasePrimitiveArrayCritical)(env, array, first, 0);
            changed
        }
    }
}
