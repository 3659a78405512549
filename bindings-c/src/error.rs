//! An error's text as a handle, for callers that cannot come back to the thread of the failure.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::ptr;

use crate::boundary::free_handle;
use crate::last_error;
use crate::status::{SNOWMINT_OK, Status};

/// The text of one failure. It belongs to no thread, and no later failure changes it.
pub struct CapturedError(CString);

/// Takes the status of the call that this thread has just made, and returns it. `*error` becomes
/// a copy of that call's error, which you free, or NULL if the call did not fail. `error` may be
/// NULL. The functions of snowmint_r.h make both calls in one.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_error_capture(
    status: Status,
    error: Option<&mut MaybeUninit<*mut CapturedError>>,
) -> Status {
    if let Some(error) = error {
        let captured = (status > SNOWMINT_OK).then(|| Box::new(CapturedError(last_error::copy())));
        error.write(captured.map_or(ptr::null_mut(), Box::into_raw));
    }
    status
}

/// The error as "code: message", or "" for NULL. The text lives until the error is freed.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_error_text(error: Option<&CapturedError>) -> *const c_char {
    error.map_or(c"", |error| &error.0).as_ptr()
}

/// Frees the error. `error` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_error_free(error: *mut CapturedError) {
    // SAFETY: the header allows one `free`, after every other call.
    unsafe { free_handle(error) }
}
