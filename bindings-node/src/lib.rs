//! The native engine of the npm package. `bindings-js/src/engines/native.ts` is its only caller.
//!
//! These are free functions, because a napi class method costs several times as much.

mod bare;

use std::ptr;

use napi::bindgen_prelude::{BigUint64ArraySlice, Function, Object, ToNapiValue, Uint8ArraySlice};
use napi::threadsafe_function::ThreadsafeFunctionCallMode::NonBlocking;
use napi::{Env, check_status, sys};
use napi_derive::napi;
use snowmint::binding;
use snowmint_bridge as bridge;

#[napi(module_exports)]
pub fn set_up(mut exports: Object, env: Env) -> napi::Result<()> {
    bridge::logs::install();
    bare::export(&mut exports, env)?;
    // A terminated worker thread runs no `exit` listener, so its leases are released here.
    env.add_env_cleanup_hook((), |()| {
        // Nobody is left to tell of a failure.
        let _ = binding::guard(|| {
            bridge::drop_all();
            Ok(())
        });
    })?;
    Ok(())
}

#[napi]
pub fn call(request: String) -> String {
    bridge::call(&request)
}

#[napi]
pub fn call_on_column(request: String, mut column: BigUint64ArraySlice) -> String {
    // SAFETY: the array is private to the caller, and no JavaScript runs during this call.
    bridge::call_on_column(&request, unsafe { column.as_mut() })
}

#[napi]
pub fn open_log_queue(env: Env, notify: Function<(), ()>) -> napi::Result<u32> {
    // Weak, so that a logger keeps no process alive.
    let notify = notify.build_threadsafe_function::<()>().weak::<true>().build()?;
    let queue = bridge::logs::open_queue(move || {
        notify.call((), NonBlocking);
    });
    // Hooks run last to first, so the queue is gone before Node frees the function.
    env.add_env_cleanup_hook(queue, bridge::logs::close_queue)?;
    Ok(queue as u32)
}

#[napi]
pub fn fill(handle: u32, waiter: u32, mut out: BigUint64ArraySlice, shard: Option<f64>) -> u32 {
    // SAFETY: the array is private to the caller, and no JavaScript runs during this call.
    bridge::fill(handle, waiter, unsafe { out.as_mut() }, shard)
}

#[napi(js_name = "packedUuid7s")]
pub fn packed_uuid7s(count: u32) -> Ascii {
    Ascii(bridge::packed_uuid7s(count))
}

#[napi]
pub fn packed_decimals(ids: BigUint64ArraySlice) -> Ascii {
    Ascii(bridge::packed_decimals(&ids))
}

/// False after a failure, which the request `uuid7Bytes` then explains.
#[napi(js_name = "uuid7Into")]
pub fn uuid7_into(mut out: Uint8ArraySlice) -> bool {
    // SAFETY: the array is private to the caller, and no JavaScript runs during this call.
    let out = unsafe { out.as_mut() };
    binding::guard(|| snowmint::try_uuid7().map(|it| out.copy_from_slice(it.as_bytes()))).is_ok()
}

/// Becomes a string with no UTF-8 decoding in V8.
pub struct Ascii(Vec<u8>);

impl ToNapiValue for Ascii {
    unsafe fn to_napi_value(env: sys::napi_env, ascii: Self) -> napi::Result<sys::napi_value> {
        let text = ascii.0;
        let (start, length) = (text.as_ptr().cast(), text.len() as isize);
        let mut string = ptr::null_mut();
        // SAFETY: the caller vouches for `env`, and `text` outlives the call, which copies it.
        let status = unsafe { sys::napi_create_string_latin1(env, start, length, &mut string) };
        check_status!(status)?;
        Ok(string)
    }
}
