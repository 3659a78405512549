//! A generator's checked options. A forked child inherits them, and none of them changes.

use std::sync::Arc;

use crate::lease::{Driver, Terms};
use crate::system::clock::TimeSource;

pub(super) struct Settings {
    pub(super) terms: Arc<Terms>,
    pub(super) clock: TimeSource,
    pub(super) driver: Driver,
    pub(super) leaser_name: String,
    /// Why a forked child must not lease, with the remedy.
    pub(super) fork_hazard: Option<&'static str>,
    pub(super) lazy: bool,
    pub(super) max_clock_step_ms: u64,
    pub(super) random_sequence_start: bool,
}

impl Settings {
    /// The greatest step back of the clock that fails no call, and the option that sets it.
    pub(super) fn step_limit(&self) -> (u64, &'static str) {
        match self.terms.max_ahead_ms {
            ahead_ms if ahead_ms > self.max_clock_step_ms => (ahead_ms, "max_ahead_ms"),
            _ => (self.max_clock_step_ms, "max_clock_step_ms"),
        }
    }

    /// The longest that a sound lease takes to begin, rounded to whole ticks. It may have to follow
    /// a restart guard, or a tick that was stamped ahead of a clock which then stepped back.
    pub(super) fn start_delay_ms(&self) -> u64 {
        self.step_limit().0 + self.terms.max_ahead_ms + 2 * self.terms.layout.tick_ms()
    }
}
