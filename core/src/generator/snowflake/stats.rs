//! A generator's health and counters.

use std::sync::atomic::Ordering::Relaxed;

use super::state::ProcessState;

/// A snapshot from [`Snowflake::stats`](crate::Snowflake::stats).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The leaser, resolved and without secrets.
    pub leaser: String,
    /// The leased worker.
    pub worker: Option<u64>,
    /// Whether minting would succeed. An unused lazy generator counts as healthy.
    pub healthy: bool,
    /// IDs minted.
    pub ids: u64,
    /// Times that a call had to wait because its tick was full.
    pub sequence_waits: u64,
    /// Steps back of the clock that were absorbed.
    pub clock_steps: u64,
    /// Calls that failed with `clock_moved_backwards`.
    pub clock_errors: u64,
    /// Renewals that succeeded.
    pub renewals: u64,
    /// Renewals that failed, or found the lease lost.
    pub renewal_failures: u64,
    /// The time left in the span.
    pub lease_remaining_ms: u64,
    /// The time left until `time_exhausted`.
    pub layout_remaining_ms: u64,
    /// How far the last ID's time is ahead of the clock.
    pub ahead_ms: u64,
}

impl Stats {
    pub(super) fn of(state: &ProcessState) -> Self {
        let settings = &state.settings;
        let layout = settings.terms.layout;
        // Both before the clock, or another thread's ID could seem to be ahead of it.
        let (highest_ms, last_tick) = (state.sequencer.highest_ms(), state.sequencer.last_tick());
        // A user's clock is not called after the close.
        let may_read = settings.clock.is_system() || !state.lease.is_closed();
        let reading = may_read.then(|| settings.clock.exact_ms().ok()).flatten();
        let is_clock_sound = reading.is_some_and(|now_ms| {
            now_ms + settings.step_limit().0 >= highest_ms && layout.check_clock(now_ms).is_ok()
        });
        let now_ms = reading.unwrap_or(highest_ms);
        let ahead_ms = last_tick.map_or(0, |tick| layout.first_ms(tick).saturating_sub(now_ms));

        let renewal = &state.lease.lock().renewal;
        let permit = renewal.permit().map(|(permit, _)| permit);
        let has_span = permit.is_some_and(|permit| {
            let has_run_to_end =
                permit.ahead_ms > 0 && ahead_ms > 0 && last_tick >= Some(permit.last_tick);
            layout.first_ms(permit.first_tick) <= now_ms + settings.start_delay_ms()
                && now_ms <= layout.last_ms(permit.last_tick)
                && !has_run_to_end
        });
        let span_end_ms = permit.map_or(0, |permit| layout.last_ms(permit.last_tick));
        let is_usable = state.check_usable().is_ok();
        Self {
            leaser: settings.leaser_name.clone(),
            worker: permit.map(|permit| permit.worker),
            healthy: is_usable && is_clock_sound && (has_span || !renewal.is_started()),
            ids: state.sequencer.count(),
            sequence_waits: state.sequence_waits.load(Relaxed),
            clock_steps: state.clock_policy.steps.load(Relaxed),
            clock_errors: state.clock_policy.errors.load(Relaxed),
            renewals: renewal.renewals,
            renewal_failures: renewal.renewal_failures,
            lease_remaining_ms: span_end_ms.saturating_sub(now_ms),
            layout_remaining_ms: layout.end_ms().saturating_sub(now_ms),
            ahead_ms,
        }
    }
}
