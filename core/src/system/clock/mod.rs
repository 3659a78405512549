//! Where the time comes from: the system, or a clock that a test injects.

#[cfg(target_arch = "x86_64")]
#[cfg_attr(loom, expect(dead_code, reason = "a model cannot depend on the cycle counter"))]
mod gate;

use std::sync::Arc;
use std::time::Duration;

use crate::error::{BoxError, Code, Error, Result};
use crate::{Timestamp, system};

/// A source of Unix milliseconds, for tests. Any `Fn() -> u64` is one.
///
/// It is called from every thread that mints, and from the thread that renews the lease.
pub trait Clock: Send + Sync + 'static {
    /// The present time. A failure ends the call that asked.
    fn now_ms(&self) -> Result<u64, BoxError>;
}

impl<F: Fn() -> u64 + Send + Sync + 'static> Clock for F {
    fn now_ms(&self) -> Result<u64, BoxError> {
        Ok(self())
    }
}

/// The system's time, at less than the cost of asking for it where the processor allows.
#[inline]
pub(crate) fn system_ms() -> u64 {
    #[cfg(all(target_arch = "x86_64", not(loom)))]
    return gate::now_ms();
    #[cfg(any(not(target_arch = "x86_64"), loom))]
    system::wall_ms()
}

/// As [`system_ms`], but nothing where that would leave its short cut. A caller with a fallback of
/// its own then makes no call, and so saves no registers.
#[inline]
pub(crate) fn quick_ms() -> Option<u64> {
    #[cfg(all(target_arch = "x86_64", not(loom)))]
    return gate::cached_ms();
    #[cfg(any(not(target_arch = "x86_64"), loom))]
    Some(system::wall_ms())
}

#[derive(Clone, Default)]
pub(crate) enum TimeSource {
    #[default]
    System,
    Injected(Arc<dyn Clock>),
}

impl TimeSource {
    #[inline]
    pub(crate) fn is_system(&self) -> bool {
        matches!(self, Self::System)
    }

    #[inline]
    pub(crate) fn now_ms(&self) -> Result<u64> {
        match self {
            Self::System => Ok(system_ms()),
            Self::Injected(clock) => read_injected(&**clock),
        }
    }

    /// A reading that is never cached, to confirm what looks like a step.
    pub(crate) fn exact_ms(&self) -> Result<u64> {
        match self {
            Self::System => Ok(system::wall_ms()),
            Self::Injected(clock) => read_injected(&**clock),
        }
    }

    /// How long until the clock, last seen at `now_ms`, should reach `target_ms`.
    pub(crate) fn time_until(&self, now_ms: u64, target_ms: u64) -> Duration {
        let now = match self {
            // The part of this millisecond that has passed need not be slept again.
            Self::System => system::wall(),
            Self::Injected(_) => Duration::from_millis(now_ms),
        };
        Duration::from_millis(target_ms).saturating_sub(now)
    }
}

fn read_injected(clock: &dyn Clock) -> Result<u64> {
    let reading = clock.now_ms().map_err(|error| {
        let message =
            "the `clock` function failed, and its own error is this error's cause; make it return \
             Unix milliseconds";
        Error::from_callback(error, Code::InvalidArgument, message)
    })?;
    Timestamp::from_ms(reading).map(Timestamp::as_ms)
}
