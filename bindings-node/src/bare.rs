//! The hottest functions as bare Node-API callbacks, since napi-rs's bookkeeping around a call
//! costs more than minting the ID.

use std::ffi::c_void;
use std::panic::catch_unwind;
use std::ptr::{null, null_mut};

use napi::bindgen_prelude::{FromNapiValue, Object, Unknown};
use napi::{Env, check_status, sys};
use snowmint::binding;
use snowmint_bridge::Mailbox;

type Callback = unsafe extern "C" fn(sys::napi_env, sys::napi_callback_info) -> sys::napi_value;

/// Adds the functions, and the `mailbox` that two of them share.
pub fn export(exports: &mut Object, env: Env) -> napi::Result<()> {
    let functions: [(&str, Callback); 3] =
        [("next", next), ("decode", decode), ("tryUuid7", try_uuid7)];
    let (env, mut memory, mut value) = (env.raw(), null_mut(), null_mut());
    // SAFETY: `env` is that of a module that is loading, and each other pointer is to a local of the
    // right type, or null where Node-API allows that. The reference is never deleted, so the buffer
    // lasts as long as the functions.
    unsafe {
        check_status!(sys::napi_create_arraybuffer(
            env,
            size_of::<Mailbox>(),
            &mut memory,
            &mut value
        ))?;
        assert!(memory.cast::<Mailbox>().is_aligned(), "a buffer suits a Float64Array");
        check_status!(sys::napi_create_reference(env, value, 1, &mut null_mut()))?;
        exports.set("mailbox", Unknown::from_napi_value(env, value)?)?;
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
unsafe fn with_mailbox(
    env: sys::napi_env,
    call: sys::napi_callback_info,
    action: fn(&mut Mailbox),
) -> sys::napi_value {
    let mut memory: *mut c_void = null_mut();
    // SAFETY: the function's data is the mailbox. The package never detaches that buffer, and no
    // JavaScript runs during `action`.
    unsafe {
        sys::napi_get_cb_info(env, call, null_mut(), null_mut(), null_mut(), &mut memory);
        // After a panic the mailbox holds no answer, and JavaScript goes on to ask why.
        let _ = catch_unwind(|| memory.cast::<Mailbox>().as_mut().map(action));
    }
    null_mut()
}

unsafe extern "C" fn next(env: sys::napi_env, call: sys::napi_callback_info) -> sys::napi_value {
    // SAFETY: only Node calls this.
    unsafe { with_mailbox(env, call, Mailbox::next) }
}

unsafe extern "C" fn decode(env: sys::napi_env, call: sys::napi_callback_info) -> sys::napi_value {
    // SAFETY: only Node calls this.
    unsafe { with_mailbox(env, call, Mailbox::decode) }
}

/// Gives text, or undefined. Then the plain `uuid7` says why.
unsafe extern "C" fn try_uuid7(env: sys::napi_env, _: sys::napi_callback_info) -> sys::napi_value {
    let mut result = null_mut();
    if let Ok(Ok(bits)) = catch_unwind(binding::uuid7_bits) {
        let text = binding::hyphenated(bits);
        // SAFETY: only Node calls this, and `text` outlives the call, which copies it.
        unsafe {
            sys::napi_create_string_latin1(
                env,
                text.as_ptr().cast(),
                text.len() as isize,
                &mut result,
            )
        };
    }
    result
}
