//! The clock policy: which readings may stamp an ID.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::settings::Settings;
use crate::error::{Result, bail};

/// Judges readings, and counts those that went back.
#[derive(Default)]
pub(super) struct ClockPolicy {
    pub(super) steps: AtomicU64,
    pub(super) errors: AtomicU64,
    /// The reading from which the last absorbed step fell, so that it is counted once.
    stepped_from_ms: AtomicU64,
}

impl ClockPolicy {
    /// Reads the clock. `highest_ms` must have been loaded before this call: a later one could be
    /// another thread's, and a race would look like a step.
    #[inline(always)]
    pub(super) fn read(&self, settings: &Settings, highest_ms: u64) -> Result<u64> {
        let mut now_ms = settings.clock.now_ms()?;
        if now_ms < highest_ms && settings.clock.is_system() {
            now_ms = settings.clock.exact_ms()?;
        }
        self.check_step(settings, now_ms, highest_ms)?;
        if now_ms < highest_ms && self.stepped_from_ms.swap(highest_ms, Relaxed) != highest_ms {
            self.steps.fetch_add(1, Relaxed);
        }
        settings.terms.layout.check_clock(now_ms.max(highest_ms))?;
        Ok(now_ms)
    }

    /// Refuses a reading that is too far behind an earlier one.
    #[inline(always)]
    pub(super) fn check_step(
        &self,
        settings: &Settings,
        now_ms: u64,
        earlier_ms: u64,
    ) -> Result<()> {
        let behind_ms = earlier_ms.saturating_sub(now_ms);
        let (limit_ms, option) = settings.step_limit();
        if behind_ms > limit_ms {
            self.errors.fetch_add(1, Relaxed);
            bail!(
                ClockMovedBackwards,
                "the clock is {behind_ms} ms behind its highest reading, and `{option}` is \
                 {limit_ms}; minting resumes by itself once the clock has caught up"
            );
        }
        Ok(())
    }
}
