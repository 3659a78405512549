//! Calls into the user's code, and the life of the `context` that goes with them.

use std::ffi::c_void;
use std::sync::{Arc, Weak};

use snowmint::{BoxError, Code, Error};

use crate::last_error;
use crate::status::{self, SNOWMINT_OK, Status};

struct Context {
    pointer: *mut c_void,
    destroy: Option<unsafe extern "C" fn(*mut c_void)>,
    /// The one process that may touch the context, unless forked children may too.
    only_in_process: Option<u32>,
}

// SAFETY: the header says that callbacks run on other threads.
unsafe impl Send for Context {}
// SAFETY: as above; the pointer is only handed back to those callbacks.
unsafe impl Sync for Context {}

impl Drop for Context {
    fn drop(&mut self) {
        // A child's `destroy` could close a connection that its parent still uses.
        let is_ours = self.only_in_process.is_none_or(|id| id == std::process::id());
        if is_ours && let Some(destroy) = self.destroy {
            // SAFETY: every callback holds a reference, so none is running and none can start.
            unsafe { destroy(self.pointer) }
        }
    }
}

/// Keeps a context alive. A handle holds this and the core only a `Caller`, so that `destroy` runs
/// in `free`, not whenever the renewal thread ends, which may be after `main` has returned.
pub(crate) struct Owner(Arc<Context>);

impl Owner {
    /// # Safety
    /// `destroy` may be called once with `pointer`, from any thread.
    pub(crate) unsafe fn adopt(
        pointer: *mut c_void,
        destroy: Option<unsafe extern "C" fn(*mut c_void)>,
        fork_safe: bool,
    ) -> Self {
        let only_in_process = (!fork_safe).then(std::process::id);
        Self(Arc::new(Context { pointer, destroy, only_in_process }))
    }

    pub(crate) fn caller(&self) -> Caller {
        Caller(Arc::downgrade(&self.0))
    }
}

pub(crate) struct Caller(Weak<Context>);

/// A callback's status other than SNOWMINT_OK, and the error that it stands for.
pub(crate) struct Refusal {
    pub(crate) status: Status,
    pub(crate) error: BoxError,
}

impl Caller {
    pub(crate) fn call(
        &self,
        name: &str,
        callback: impl FnOnce(*mut c_void) -> Status,
    ) -> Result<(), Refusal> {
        let Some(context) = self.0.upgrade() else {
            let error = Error::new(Code::Closed, "the generator was freed").into();
            return Err(Refusal { status: status::SNOWMINT_CLOSED, error });
        };
        let errors_before = last_error::count();
        let status = callback(context.pointer);
        if status == SNOWMINT_OK {
            return Ok(());
        }
        let Some(code) = status::to_code(status) else {
            return Err(Refusal { status, error: format!("`{name}` returned {status}").into() });
        };
        // A message from before the callback is about something else.
        let message = last_error::message_of(code)
            .filter(|_| last_error::count() != errors_before)
            .unwrap_or_else(|| format!("`{name}` failed; it can say why with snowmint_fail"));
        Err(Refusal { status, error: Error::new(code, message).into() })
    }
}
