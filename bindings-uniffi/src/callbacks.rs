//! A leaser and a clock that the user wrote in Kotlin, Java or Swift.

use std::sync::Arc;

use snowmint::{BoxError, binding};

use crate::error::SnowmintError;
use crate::exit;
use crate::values::{integer, signed};

/// Grants leases. The spans of one worker must never overlap, and each must be durable before it
/// is returned. A generator makes one call at a time, on its own thread.
#[uniffi::export(foreign)]
pub trait Leaser: Send + Sync {
    /// A lease on one of `request.workers`, or nothing while none is free.
    fn acquire(&self, request: LeaseRequest) -> Result<Option<Lease>, SnowmintError>;

    /// The same worker with a new span, or nothing if the lease was lost.
    fn renew(&self, lease: Lease, request: LeaseRequest) -> Result<Option<Lease>, SnowmintError>;

    /// Gives the worker back. Its next span must start after `lastUsedMs`.
    fn release(&self, lease: Lease, last_used_ms: i64) -> Result<(), SnowmintError>;
}

/// A source of Unix milliseconds, for tests.
#[uniffi::export(foreign)]
pub trait Clock: Send + Sync {
    fn now_ms(&self) -> Result<i64, SnowmintError>;
}

/// A worker number and a span of Unix milliseconds. Both ends are inclusive.
#[derive(uniffi::Record)]
pub struct Lease {
    worker: i64,
    not_before_ms: i64,
    not_after_ms: i64,
    #[uniffi(default = None)]
    token: Option<String>,
}

/// What a generator asks of its leaser. `untilMs` is a wish.
#[derive(uniffi::Record)]
pub struct LeaseRequest {
    workers: Vec<WorkerRange>,
    now_ms: i64,
    until_ms: i64,
    namespace: String,
    layout: String,
    max_clock_skew_ms: i64,
}

/// Both ends are inclusive.
#[derive(uniffi::Record)]
pub struct WorkerRange {
    first: i64,
    last: i64,
}

pub struct HostLeaser(pub Arc<dyn Leaser>);

type Reply = Result<Option<snowmint::Lease>, BoxError>;

impl snowmint::Leaser for HostLeaser {
    fn acquire(&self, request: &snowmint::LeaseRequest) -> Reply {
        Ok(call(|| self.0.acquire(request.into()))?.map(Lease::into_core).transpose()?)
    }

    fn renew(&self, lease: &snowmint::Lease, request: &snowmint::LeaseRequest) -> Reply {
        let renewed = call(|| self.0.renew(lease.into(), request.into()))?;
        Ok(renewed.map(Lease::into_core).transpose()?)
    }

    fn release(&self, lease: &snowmint::Lease, last_used_ms: u64) -> Result<(), BoxError> {
        call(|| self.0.release(lease.into(), signed(last_used_ms)))
    }
}

pub struct HostClock(pub Arc<dyn Clock>);

impl snowmint::Clock for HostClock {
    fn now_ms(&self) -> Result<u64, BoxError> {
        Ok(binding::timestamp(integer(call(|| self.0.now_ms())?))?.as_ms())
    }
}

fn call<T>(callback: impl FnOnce() -> Result<T, SnowmintError>) -> Result<T, BoxError> {
    exit::check_not_exiting()?;
    callback().map_err(SnowmintError::into_core)
}

impl Lease {
    fn into_core(self) -> snowmint::Result<snowmint::Lease> {
        let field = |name, number| binding::whole(&format!("a lease's `{name}`"), integer(number));
        let mut lease = snowmint::Lease::new(
            field("worker", self.worker)?,
            field("notBeforeMs", self.not_before_ms)?,
            field("notAfterMs", self.not_after_ms)?,
        );
        lease.token = self.token;
        Ok(lease)
    }
}

impl From<&snowmint::Lease> for Lease {
    fn from(lease: &snowmint::Lease) -> Self {
        Self {
            worker: signed(lease.worker),
            not_before_ms: signed(lease.not_before_ms),
            not_after_ms: signed(lease.not_after_ms),
            token: lease.token.clone(),
        }
    }
}

impl From<&snowmint::LeaseRequest> for LeaseRequest {
    fn from(request: &snowmint::LeaseRequest) -> Self {
        let range =
            |&(first, last): &(u64, u64)| WorkerRange { first: signed(first), last: signed(last) };
        Self {
            workers: request.workers.iter().map(range).collect(),
            now_ms: signed(request.now_ms),
            until_ms: signed(request.until_ms),
            namespace: request.namespace.clone(),
            layout: request.layout.clone(),
            max_clock_skew_ms: signed(request.max_clock_skew_ms),
        }
    }
}
