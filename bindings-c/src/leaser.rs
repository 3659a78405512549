//! A leaser written in C.

use std::ffi::{CStr, CString, c_char, c_void};

use snowmint::{BoxError, Result};

use crate::boundary::{invalid, optional_text, required};
use crate::callback::{Caller, Owner};
use crate::sized::{self, Growable};
use crate::status::{SNOWMINT_NOTHING, Status};

/// The room for a lease's token, with its NUL.
pub const SNOWMINT_TOKEN_SIZE: usize = 1024;

/// Worker numbers from `first` to `last`, both included.
#[repr(C)]
pub struct WorkerRange {
    pub first: u64,
    pub last: u64,
}

/// What a generator asks of its leaser. It and all it points to live until the callback returns.
#[repr(C)]
pub struct LeaseRequest {
    pub size: usize,
    /// The workers that may be granted: `worker_range_count` ranges, at least one.
    pub workers: *const WorkerRange,
    pub worker_range_count: usize,
    /// The generator's clock.
    pub now_ms: u64,
    /// The end that it wishes for. A leaser may grant less.
    pub until_ms: u64,
    pub namespace_: *const c_char,
    /// The canonical spec.
    pub layout: *const c_char,
    /// How far `now_ms` may be from the leaser's own clock. 0 means any distance.
    pub max_clock_skew_ms: u64,
}

/// A worker and a span of time, both ends included. Spans of one worker must never overlap.
#[repr(C)]
pub struct Lease {
    pub size: usize,
    pub worker: u64,
    pub not_before_ms: u64,
    pub not_after_ms: u64,
    /// Text of the leaser's own, handed back to `renew` and `release`. May stay empty.
    pub token: [c_char; SNOWMINT_TOKEN_SIZE],
}

/// A source of leases. One generator makes one call at a time, with all signals blocked. A callback
/// that fails returns an error code; any other number is taken as SNOWMINT_STORE_UNAVAILABLE.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Leaser {
    pub size: usize,
    /// Passed to each callback. May be NULL.
    pub context: *mut c_void,
    /// Frees `context`. May be NULL.
    pub destroy: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// Records a lease durably and fills the zeroed `out`, or returns SNOWMINT_NOTHING while no
    /// worker is free.
    pub acquire: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            request: *const LeaseRequest,
            out: *mut Lease,
        ) -> Status,
    >,
    /// Records and fills in the lease that replaces `lease`, or returns SNOWMINT_NOTHING if it
    /// was lost. `out` starts zeroed here too.
    pub renew: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            lease: *const Lease,
            request: *const LeaseRequest,
            out: *mut Lease,
        ) -> Status,
    >,
    /// Takes `lease` back. Its worker's next span must start after `last_used_ms`.
    pub release: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            lease: *const Lease,
            last_used_ms: u64,
        ) -> Status,
    >,
    /// Whether a forked child may call its copy of this leaser: true only if no two copies could
    /// grant the same span. Otherwise the child gets SNOWMINT_FORKED, and does not even `destroy`.
    pub fork_safe: bool,
    /// Shown in the stats. NULL stands for "custom".
    pub name: *const c_char,
}

// SAFETY: it begins with its size, ends in a pointer, and every field may be zero.
unsafe impl Growable for Leaser {}

pub(crate) struct ForeignLeaser {
    caller: Caller,
    acquire: unsafe extern "C" fn(*mut c_void, *const LeaseRequest, *mut Lease) -> Status,
    renew:
        unsafe extern "C" fn(*mut c_void, *const Lease, *const LeaseRequest, *mut Lease) -> Status,
    release: unsafe extern "C" fn(*mut c_void, *const Lease, u64) -> Status,
    fork_safe: bool,
    name: String,
}

/// Takes over the leaser's context.
///
/// # Safety
/// `leaser` is NULL or keeps the header's rules.
pub(crate) unsafe fn adopt(leaser: *const Leaser) -> Result<(ForeignLeaser, Owner)> {
    // SAFETY: the caller's promise.
    let leaser = unsafe { sized::read("leaser", leaser)? };
    // SAFETY: the caller's promise.
    let owner = unsafe { Owner::adopt(leaser.context, leaser.destroy, leaser.fork_safe) };
    // SAFETY: the caller's promise.
    let name = unsafe { optional_text("leaser->name", leaser.name)? };
    let foreign = ForeignLeaser {
        caller: owner.caller(),
        acquire: required("leaser->acquire", leaser.acquire)?,
        renew: required("leaser->renew", leaser.renew)?,
        release: required("leaser->release", leaser.release)?,
        fork_safe: leaser.fork_safe,
        name: name.unwrap_or("custom").to_owned(),
    };
    Ok((foreign, owner))
}

impl ForeignLeaser {
    /// Runs a callback that answers `request` with a lease or with nothing.
    fn ask(
        &self,
        name: &str,
        request: &snowmint::LeaseRequest,
        callback: impl FnOnce(*mut c_void, &LeaseRequest, &mut Lease) -> Status,
    ) -> Result<Option<snowmint::Lease>, BoxError> {
        let workers: Vec<_> =
            request.workers.iter().map(|&(first, last)| WorkerRange { first, last }).collect();
        let namespace = CString::new(request.namespace.as_str())?;
        let layout = CString::new(request.layout.as_str())?;
        let request = LeaseRequest {
            size: size_of::<LeaseRequest>(),
            workers: workers.as_ptr(),
            worker_range_count: workers.len(),
            now_ms: request.now_ms,
            until_ms: request.until_ms,
            namespace_: namespace.as_ptr(),
            layout: layout.as_ptr(),
            max_clock_skew_ms: request.max_clock_skew_ms,
        };
        let mut out = Lease::from_core(&snowmint::Lease::new(0, 0, 0));
        match self.caller.call(name, |context| callback(context, &request, &mut out)) {
            Ok(()) => Ok(Some(out.to_core()?)),
            Err(refusal) if refusal.status == SNOWMINT_NOTHING => Ok(None),
            Err(refusal) => Err(refusal.error),
        }
    }
}

impl snowmint::Leaser for ForeignLeaser {
    fn acquire(
        &self,
        request: &snowmint::LeaseRequest,
    ) -> Result<Option<snowmint::Lease>, BoxError> {
        // SAFETY: every argument lives until the callback returns.
        self.ask("leaser->acquire", request, |context, request, out| unsafe {
            (self.acquire)(context, request, out)
        })
    }

    fn renew(
        &self,
        lease: &snowmint::Lease,
        request: &snowmint::LeaseRequest,
    ) -> Result<Option<snowmint::Lease>, BoxError> {
        let lease = Lease::from_core(lease);
        // SAFETY: every argument lives until the callback returns.
        self.ask("leaser->renew", request, |context, request, out| unsafe {
            (self.renew)(context, &lease, request, out)
        })
    }

    fn release(&self, lease: &snowmint::Lease, last_used_ms: u64) -> Result<(), BoxError> {
        let lease = Lease::from_core(lease);
        // SAFETY: every argument lives until the callback returns.
        let release = |context| unsafe { (self.release)(context, &lease, last_used_ms) };
        self.caller.call("leaser->release", release).map_err(|refusal| refusal.error)
    }

    fn fork_safe(&self) -> bool {
        self.fork_safe
    }

    fn describe(&self) -> String {
        self.name.clone()
    }
}

impl Lease {
    fn from_core(lease: &snowmint::Lease) -> Self {
        // Every token came through `to_core`, so it fits with its NUL.
        let mut token = [0; SNOWMINT_TOKEN_SIZE];
        for (slot, byte) in token.iter_mut().zip(lease.token.as_deref().unwrap_or("").bytes()) {
            *slot = c_char::from_ne_bytes([byte]);
        }
        Self {
            size: size_of::<Self>(),
            worker: lease.worker,
            not_before_ms: lease.not_before_ms,
            not_after_ms: lease.not_after_ms,
            token,
        }
    }

    fn to_core(&self) -> Result<snowmint::Lease> {
        let lease = snowmint::Lease::new(self.worker, self.not_before_ms, self.not_after_ms);
        let bytes = self.token.map(|unit| unit.to_ne_bytes()[0]);
        match CStr::from_bytes_until_nul(&bytes).map(CStr::to_str) {
            Ok(Ok("")) => Ok(lease),
            Ok(Ok(token)) => Ok(lease.with_token(token)),
            _ => Err(invalid(format!(
                "the leaser's token must be UTF-8 and end in NUL within {SNOWMINT_TOKEN_SIZE} \
                 bytes; encode binary data as text"
            ))),
        }
    }
}
