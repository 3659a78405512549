//! The hottest functions as bare Node-API callbacks, since napi-rs's bookkeeping around a call
//! costs more than minting the ID.

use std::ffi::c_void;
use std::panic::{UnwindSafe, catch_unwind};
use std::ptr::{null, null_mut};

use napi::bindgen_prelude::{FromNapiValue, Object, Unknown};
use napi::{Env, check_status, sys};
use snowmint::binding;
use snowmint_bridge::{CallBuffer, test_hook, typeid_suffix};

type Callback = unsafe extern "C" fn(sys::napi_env, sys::napi_callback_info) -> sys::napi_value;

/// Adds the functions, and the `callBuffer` that four of them share.
pub fn export(exports: &mut Object, env: Env) -> napi::Result<()> {
    let functions: [(&str, Callback); 7] = [
        ("next", next),
        ("nextInShard", next_in_shard),
        ("decode", decode),
        ("decodeText", decode_text),
        ("uuid7", uuid7),
        ("uuid4", uuid4),
        ("typeidSuffix", typeid),
    ];
    let (env, mut memory, mut value) = (env.raw(), null_mut(), null_mut());
    // SAFETY: `env` is that of a module that is loading, and each other pointer is to a local of the
    // right type, or null where Node-API allows that. The reference is never deleted, so the buffer
    // lasts as long as the functions.
    unsafe {
        check_status!(sys::napi_create_arraybuffer(
            env,
            size_of::<CallBuffer>(),
            &mut memory,
            &mut value
        ))?;
        assert!(memory.cast::<CallBuffer>().is_aligned(), "a buffer suits a Float64Array");
        check_status!(sys::napi_create_reference(env, value, 1, &mut null_mut()))?;
        exports.set("callBuffer", Unknown::from_napi_value(env, value)?)?;
        for (name, callback) in functions {
            check_status!(sys::napi_create_function(
                env,
                null(),
                0,
                Some(callback),
                memory,
                &mut value
            ))?;
            exports.set(name, Unknown::from_napi_value(env, value)?)?;
        }
    }
    Ok(())
}

/// # Safety
///
/// `call` is in progress, on a function that `export` made.
#[inline(always)]
unsafe fn with_call_buffer(
    env: sys::napi_env,
    call: sys::napi_callback_info,
    action: fn(&mut CallBuffer),
) -> sys::napi_value {
    let mut memory: *mut c_void = null_mut();
    // SAFETY: the function's data is the call buffer. The package never detaches that buffer, and no
    // JavaScript runs during `action`.
    unsafe {
        sys::napi_get_cb_info(env, call, null_mut(), null_mut(), null_mut(), &mut memory);
        // After a panic the call buffer holds no answer, and JavaScript goes on to ask why.
        let _ = catch_unwind(|| memory.cast::<CallBuffer>().as_mut().map(action));
    }
    null_mut()
}

unsafe extern "C" fn next(env: sys::napi_env, call: sys::napi_callback_info) -> sys::napi_value {
    // SAFETY: only Node calls this.
    unsafe { with_call_buffer(env, call, CallBuffer::next) }
}

unsafe extern "C" fn next_in_shard(
    env: sys::napi_env,
    call: sys::napi_callback_info,
) -> sys::napi_value {
    // SAFETY: only Node calls this.
    unsafe { with_call_buffer(env, call, CallBuffer::next_in_shard) }
}

unsafe extern "C" fn decode(env: sys::napi_env, call: sys::napi_callback_info) -> sys::napi_value {
    // SAFETY: only Node calls this.
    unsafe { with_call_buffer(env, call, CallBuffer::decode) }
}

unsafe extern "C" fn decode_text(
    env: sys::napi_env,
    call: sys::napi_callback_info,
) -> sys::napi_value {
    // SAFETY: only Node calls this.
    unsafe { with_call_buffer(env, call, CallBuffer::decode_text) }
}

unsafe extern "C" fn uuid7(env: sys::napi_env, _: sys::napi_callback_info) -> sys::napi_value {
    // SAFETY: only Node calls this.
    unsafe { uuid_text(env, || binding::uuid7_bits().ok(), binding::hyphenated) }
}

unsafe extern "C" fn typeid(env: sys::napi_env, _: sys::napi_callback_info) -> sys::napi_value {
    // SAFETY: only Node calls this.
    unsafe { uuid_text(env, || binding::uuid7_bits().ok(), typeid_suffix) }
}

unsafe extern "C" fn uuid4(env: sys::napi_env, _: sys::napi_callback_info) -> sys::napi_value {
    let mint = || {
        test_hook();
        binding::uuid4_bits().ok()
    };
    // SAFETY: only Node calls this.
    unsafe { uuid_text(env, mint, binding::hyphenated) }
}

/// Gives undefined after a failure, which the request of the same name then explains.
///
/// # Safety
///
/// `env` is that of a call in progress.
#[inline(always)]
unsafe fn uuid_text<const LENGTH: usize>(
    env: sys::napi_env,
    mint: impl FnOnce() -> Option<u128> + UnwindSafe,
    spell: impl FnOnce(u128) -> [u8; LENGTH],
) -> sys::napi_value {
    let mut result = null_mut();
    if let Ok(Some(bits)) = catch_unwind(mint) {
        let text = spell(bits);
        let (start, length) = (text.as_ptr().cast(), text.len() as isize);
        // SAFETY: the caller vouches for `env`, and `text` outlives the call, which copies it.
        unsafe { sys::napi_create_string_latin1(env, start, length, &mut result) };
    }
    result
}
