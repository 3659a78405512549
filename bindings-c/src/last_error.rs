//! Each thread's last error message.

use std::cell::{Cell, RefCell};
use std::error::Error as _;
use std::ffi::{CStr, CString, c_char};
use std::iter;

use snowmint::{Code, Error};

use crate::boundary::{boundary, text};
use crate::status::{self, Status};

const CAPACITY: usize = 2048;

// Neither has a destructor, so both still work in `atexit` handlers and while a thread ends.
thread_local! {
    static MESSAGE: RefCell<[u8; CAPACITY]> = const { RefCell::new([0; CAPACITY]) };
    static COUNT: Cell<u64> = const { Cell::new(0) };
}

/// Makes `error` this thread's last, and gives its status.
#[cold]
pub(crate) fn record(error: Error) -> Status {
    let message = with_cause(&error);
    let length = (0..CAPACITY).rfind(|&end| message.is_char_boundary(end)).unwrap_or(0);
    MESSAGE.with_borrow_mut(|buffer| {
        buffer[..length].copy_from_slice(&message.as_bytes()[..length]);
        buffer[length] = 0;
    });
    COUNT.set(COUNT.get() + 1);
    status::from_code(error.code())
}

/// C has no chain of errors, so the text ends with the first cause, unless it already holds it.
fn with_cause(error: &Error) -> String {
    let message = error.to_string();
    let cause = iter::successors(error.source(), |&cause| cause.source()).last();
    match cause.map(ToString::to_string) {
        Some(cause) if !message.contains(&cause) => format!("{message} (cause: {cause})"),
        _ => message,
    }
}

/// How many errors this thread has recorded.
pub(crate) fn count() -> u64 {
    COUNT.get()
}

/// A copy of this thread's last error.
pub(crate) fn copy() -> CString {
    MESSAGE.with_borrow(|buffer| CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_owned())
}

/// The last error's message without its prefix, if that error has this code.
pub(crate) fn message_of(code: Code) -> Option<String> {
    MESSAGE.with_borrow(|buffer| {
        let message = CStr::from_bytes_until_nul(buffer).ok()?.to_str().ok()?;
        Some(message.strip_prefix(code.as_str())?.strip_prefix(": ")?.to_owned())
    })
}

/// The last error of this thread as "code: message", or "" if it has had none. The thread's next
/// error overwrites the text. If your runtime moves callers between threads, use snowmint_r.h.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_last_error() -> *const c_char {
    MESSAGE.with(|buffer| buffer.as_ptr().cast_const().cast())
}

/// Sets this thread's last error and returns `status`, so that a callback can say why it failed:
/// `return snowmint_fail(SNOWMINT_STORE_DENIED, "the password has expired");`
/// A `status` that is no error code becomes SNOWMINT_STORE_UNAVAILABLE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_fail(status: Status, message: *const c_char) -> Status {
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let message = unsafe { text("message", message)? };
        Err(Error::new(status::to_code(status).unwrap_or(Code::StoreUnavailable), message))
    })
}
