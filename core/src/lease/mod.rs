//! Leases: who grants them, and how a generator keeps one.

mod call;
mod driver;
mod fixed;
#[cfg_attr(all(target_family = "wasm", not(feature = "http")), expect(dead_code))]
pub(crate) mod holder;
mod renewal;
mod schedule;
mod terms;
mod workers;

use std::fmt;
use std::sync::Arc;

pub use self::call::{Call, Step};
pub(crate) use self::driver::Driver;
pub(crate) use self::fixed::{Fixed, already_open};
use self::holder::UnconfirmedHolders;
pub(crate) use self::renewal::{Event, Renewal};
pub(crate) use self::schedule::Now;
#[cfg(any(feature = "http", not(target_family = "wasm")))]
pub(crate) use self::terms::check_name;
pub(crate) use self::terms::{Permanence, Terms, check_namespace};
pub(crate) use self::workers::WorkerSet;
use crate::BoxError;

/// Grants leases. **The spans of one worker must never overlap**, and each must be durable
/// before it is returned: every ID's uniqueness rests on that.
///
/// A generator makes one call at a time, on its own thread, and none after it is closed. A
/// [`snowmint::Error`](crate::Error) keeps its code; any other error becomes `store_unavailable`.
pub trait Leaser: Send + Sync + 'static {
    /// A lease on one of `request.workers`, or `None` while none is free.
    fn acquire(&self, request: &LeaseRequest) -> Result<Option<Lease>, BoxError>;

    /// The same worker with a new span, which replaces both ends of the old one. `None` if the
    /// lease was lost. Give it a new token and refuse the old one, or else every copy of a cloned
    /// process can renew it.
    fn renew(&self, lease: &Lease, request: &LeaseRequest) -> Result<Option<Lease>, BoxError>;

    /// Gives the worker back. Its next span must start after `last_used_ms`.
    fn release(&self, lease: &Lease, last_used_ms: u64) -> Result<(), BoxError>;

    /// Whether a copy of this leaser in a forked child grants other spans than the original.
    fn fork_safe(&self) -> bool {
        false
    }

    /// A name for [`Stats::leaser`](crate::Stats::leaser). It must hold no secret.
    fn describe(&self) -> String {
        CUSTOM.to_owned()
    }
}

/// What stats call a user's own leaser.
pub(crate) const CUSTOM: &str = "custom";

macro_rules! forward_leaser {
    ($($pointer:ident),*) => {$(
        impl<L: Leaser + ?Sized> Leaser for $pointer<L> {
            fn acquire(&self, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
                (**self).acquire(request)
            }

            fn renew(&self, lease: &Lease, wish: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
                (**self).renew(lease, wish)
            }

            fn release(&self, lease: &Lease, last_used_ms: u64) -> Result<(), BoxError> {
                (**self).release(lease, last_used_ms)
            }

            fn fork_safe(&self) -> bool {
                (**self).fork_safe()
            }

            fn describe(&self) -> String {
                (**self).describe()
            }
        }
    )*};
}

forward_leaser!(Arc, Box);

/// A worker number and a span of time. Both ends are inclusive.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lease {
    /// The whole worker field.
    pub worker: u64,
    /// The span's first Unix millisecond.
    pub not_before_ms: u64,
    /// The span's last Unix millisecond.
    pub not_after_ms: u64,
    /// The leaser's own text, handed back to `renew` and `release`.
    pub token: Option<String>,
    /// Only snowmint's own leasers use it.
    pub(crate) unconfirmed: UnconfirmedHolders,
}

impl Lease {
    /// A lease without a token.
    pub fn new(worker: u64, not_before_ms: u64, not_after_ms: u64) -> Self {
        Self { worker, not_before_ms, not_after_ms, token: None, unconfirmed: Default::default() }
    }

    /// The same lease with `token`.
    #[must_use]
    pub fn with_token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }
}

/// Leaves out the token, which may be a secret.
impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease")
            .field("worker", &self.worker)
            .field("not_before_ms", &self.not_before_ms)
            .field("not_after_ms", &self.not_after_ms)
            .finish_non_exhaustive()
    }
}

/// What a generator asks of its leaser.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeaseRequest {
    /// The allowed workers, as inclusive `(first, last)` pairs in rising order.
    pub workers: Vec<(u64, u64)>,
    /// The generator's clock.
    pub now_ms: u64,
    /// Where the generator would like the span to end.
    pub until_ms: u64,
    /// The pool.
    pub namespace: String,
    /// The layout's canonical spec.
    pub layout: String,
    /// How far `now_ms` may be from the leaser's own clock. 0 means any distance.
    pub max_clock_skew_ms: u64,
}
