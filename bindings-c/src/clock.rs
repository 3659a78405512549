//! A clock written in C.

use std::ffi::c_void;

use snowmint::{BoxError, Result};

use crate::boundary::required;
use crate::callback::{Caller, Owner};
use crate::sized::{self, Growable};
use crate::status::Status;

/// A clock in place of the system's, for tests. Several threads may read it at once.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Clock {
    pub size: usize,
    /// Passed to each callback. May be NULL.
    pub context: *mut c_void,
    /// Frees `context`. May be NULL.
    pub destroy: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// Writes the time to `out`.
    pub now_ms: Option<unsafe extern "C" fn(context: *mut c_void, out: *mut u64) -> Status>,
}

// SAFETY: it begins with its size, and every other field is a pointer that may be NULL.
unsafe impl Growable for Clock {}

pub(crate) struct ForeignClock {
    caller: Caller,
    now_ms: unsafe extern "C" fn(*mut c_void, *mut u64) -> Status,
}

/// Takes over the clock's context. NULL stands for the system's clock.
///
/// # Safety
/// `clock` is NULL or keeps the header's rules.
pub(crate) unsafe fn adopt(clock: *const Clock) -> Result<Option<(ForeignClock, Owner)>> {
    if clock.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller's promise.
    let clock = unsafe { sized::read("clock", clock)? };
    // SAFETY: the caller's promise.
    let owner = unsafe { Owner::adopt(clock.context, clock.destroy, true) };
    let now_ms = required("clock->now_ms", clock.now_ms)?;
    Ok(Some((ForeignClock { caller: owner.caller(), now_ms }, owner)))
}

impl snowmint::Clock for ForeignClock {
    fn now_ms(&self) -> Result<u64, BoxError> {
        let mut now_ms = 0;
        // SAFETY: the context is alive during `call`, and `now_ms` outlives it.
        let read = |context| unsafe { (self.now_ms)(context, &mut now_ms) };
        self.caller.call("clock->now_ms", read).map_err(|refusal| refusal.error)?;
        Ok(now_ms)
    }
}
