//! A generator's checked options. A forked child inherits them, and none of them changes.

use std::sync::Arc;

use crate::lease::{Driver, Terms};
use crate::system::clock::TimeSource;
use crate::system::skew::SkewGauge;

pub(super) struct Settings {
    pub(super) terms: Arc<Terms>,
    pub(super) clock: TimeSource,
    pub(super) driver: Driver,
    pub(super) leaser_name: String,
    pub(super) skew: Option<Arc<SkewGauge>>,
    /// Why a forked child must not lease, with the remedy.
    pub(super) fork_hazard: Option<&'static str>,
    pub(super) lazy: bool,
    pub(super) max_clock_step_ms: u64,
    pub(super) random_sequence_start: bool,
}

impl Settings {
    /// The longest that a sound lease takes to begin: a restart guard, rounded to whole ticks.
    pub(super) fn start_delay_ms(&self) -> u64 {
        self.max_clock_step_ms + 2 * self.terms.layout.tick_ms()
    }
}
