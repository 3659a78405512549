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
pub fn open_inbox(env: Env, notify: Function<(), ()>) -> napi::Result<u32> {
    // Weak, so that a logger keeps no process alive.
    let notify = notify.build_threadsafe_function::<()>().weak::<true>().build()?;
    let inbox = bridge::logs::open_inbox(move || {
        notify.call((), NonBlocking);
    });
    // Hooks run last to first, so the inbox is gone before Node frees the function.
    env.add_env_cleanup_hook(inbox, bridge::logs::close_inbox)?;
    Ok(inbox as u32)
}

#[napi]
pub fn fill(handle: u32, ticket: u32, mut out: BigUint64ArraySlice) -> u32 {
    // SAFETY: the array is private to the caller, and no JavaScript runs during this call.
    bridge::fill(handle, ticket, unsafe { out.as_mut() })
}

#[napi(js_name = "uuid7Page")]
pub fn uuid7_page(count: u32) -> Ascii<Vec<u8>> {
    Ascii(bridge::uuid7_page(count))
}

#[napi]
pub fn decimal_page(ids: BigUint64ArraySlice) -> Ascii<Vec<u8>> {
    Ascii(bridge::decimal_page(&ids))
}

#[napi(js_name = "uuid7")]
pub fn uuid7() -> napi::Result<Ascii<[u8; 36]>> {
    boundary(|| Ok(Ascii(binding::hyphenated(binding::uuid7_bits()?))))
}

#[napi(js_name = "uuid4")]
pub fn uuid4() -> napi::Result<Ascii<[u8; 36]>> {
    boundary(|| {
        bridge::test_hook();
        Ok(Ascii(binding::hyphenated(binding::uuid4_bits()?)))
    })
}

#[napi(js_name = "uuid7Into")]
pub fn uuid7_into(mut out: Uint8ArraySlice) -> napi::Result<()> {
    // SAFETY: the array is private to the caller, and no JavaScript runs during this call.
    let out = unsafe { out.as_mut() };
    boundary(|| snowmint::try_uuid7().map(|uuid| out.copy_from_slice(uuid.as_bytes())))
}

/// Throws an error or a panic as "code: message".
#[inline]
fn boundary<T>(action: impl FnOnce() -> snowmint::Result<T>) -> napi::Result<T> {
    binding::guard(action).map_err(|error| napi::Error::from_reason(error.to_string()))
}

/// Becomes a string with no UTF-8 decoding in V8.
pub struct Ascii<T>(T);

impl<T: AsRef<[u8]>> ToNapiValue for Ascii<T> {
    unsafe fn to_napi_value(env: sys::napi_env, ascii: Self) -> napi::Result<sys::napi_value> {
        let text = ascii.0.as_ref();
        let (start, length) = (text.as_ptr().cast(), text.len() as isize);
        let mut string = ptr::null_mut();
        // SAFETY: the caller vouches for `env`, and `text` outlives the call, which copies it.
        let status = unsafe { sys::napi_create_string_latin1(env, start, length, &mut string) };
        check_status!(status)?;
        Ok(string)
    }
}
