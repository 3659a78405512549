//! A generator's stats in C's types.

use std::ffi::{CStr, c_char};

use crate::optional::Optional;
use crate::sized::Growable;

/// A Snowflake generator's state, and its counts since it was opened.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Stats {
    pub size: usize,
    /// Resolved, and without secrets. It lives until the generator is freed.
    pub leaser: *const c_char,
    /// Absent while there is no lease.
    pub worker: Optional,
    /// Whether minting would succeed. An unused lazy generator counts as healthy.
    pub healthy: bool,
    /// IDs minted.
    pub ids: u64,
    /// Times that a call had to wait because its tick was full.
    pub sequence_waits: u64,
    /// Steps back of the clock that were absorbed.
    pub clock_steps: u64,
    /// Calls that failed with SNOWMINT_CLOCK_MOVED_BACKWARDS.
    pub clock_errors: u64,
    pub renewals: u64,
    /// Renewals that failed, or found the lease lost.
    pub renewal_failures: u64,
    pub lease_remaining_ms: u64,
    /// The time left until SNOWMINT_TIME_EXHAUSTED.
    pub layout_remaining_ms: u64,
    /// How far the last ID's time is ahead of the clock.
    pub ahead_ms: u64,
}

// SAFETY: it begins with its size, ends in a `u64`, and every field may be zero.
unsafe impl Growable for Stats {}

impl Stats {
    pub(crate) fn new(stats: &snowmint::Stats, leaser: &CStr) -> Self {
        Self {
            size: size_of::<Self>(),
            leaser: leaser.as_ptr(),
            worker: stats.worker.into(),
            healthy: stats.healthy,
            ids: stats.ids,
            sequence_waits: stats.sequence_waits,
            clock_steps: stats.clock_steps,
            clock_errors: stats.clock_errors,
            renewals: stats.renewals,
            renewal_failures: stats.renewal_failures,
            lease_remaining_ms: stats.lease_remaining_ms,
            layout_remaining_ms: stats.layout_remaining_ms,
            ahead_ms: stats.ahead_ms,
        }
    }
}
