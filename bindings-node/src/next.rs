//! `next(handle, ticket)` as a bare Node-API callback, since napi-rs's bookkeeping around a call
//! costs more than minting the ID.

use std::ptr::null_mut;

use napi::sys;
use snowmint_bridge as bridge;

/// Gives a bigint, or null if the attempt stalled. The bridge catches every panic.
///
/// # Safety
///
/// Only Node may call this, with the environment and the arguments of a call in progress.
pub unsafe extern "C" fn callback(
    env: sys::napi_env,
    call: sys::napi_callback_info,
) -> sys::napi_value {
    let (mut arguments, mut count) = ([null_mut(); 2], 2);
    // An argument that cannot be read stays a number that the bridge refuses.
    let (mut handle, mut ticket) = (u32::MAX, u32::MAX);
    let mut result = null_mut();
    // SAFETY: Node vouches for `env` and `call`. Each other pointer is to a local of the right
    // type, or is null where Node-API allows that, and `count` is the length of `arguments`.
    unsafe {
        sys::napi_get_cb_info(
            env,
            call,
            &mut count,
            arguments.as_mut_ptr(),
            null_mut(),
            null_mut(),
        );
        sys::napi_get_value_uint32(env, arguments[0], &mut handle);
        sys::napi_get_value_uint32(env, arguments[1], &mut ticket);
        match bridge::next(handle, ticket) {
            Some(id) => sys::napi_create_bigint_uint64(env, id, &mut result),
            None => sys::napi_get_null(env, &mut result),
        };
    }
    result
}
