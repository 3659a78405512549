//! When the next call on the leaser is due. Reads no clock and does no I/O.

use std::time::Duration;

const FIRST_RETRY: Duration = Duration::from_millis(50);
const SHORTEST_DELAY: Duration = Duration::from_millis(1);

/// A reading of both clocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Now {
    /// The generator's clock, which may step or stand still.
    pub(crate) wall_ms: u64,
    /// Real time, which does not count a suspend.
    pub(crate) monotonic: Duration,
}

/// A moment on both clocks. It is reached when either gets there, as neither can be trusted alone.
#[derive(Clone, Copy, Debug)]
pub(super) struct Due {
    pub(super) wall_ms: u64,
    monotonic: Duration,
    /// The driver sleeps once, if only for no time. A leaser that is slower than its spans would
    /// otherwise hold an event loop for ever.
    pub(super) yields_first: bool,
}

impl Due {
    pub(super) const AT_ONCE: Self =
        Self { wall_ms: 0, monotonic: Duration::ZERO, yields_first: false };

    /// `delay` of real time after `monotonic`, or `wall_ms` if that comes first.
    pub(super) fn after(monotonic: Duration, delay: Duration, wall_ms: u64) -> Self {
        Self { wall_ms, monotonic: monotonic + delay.max(SHORTEST_DELAY), yields_first: false }
    }

    /// Zero once it is reached.
    pub(super) fn remaining(self, now: Now) -> Duration {
        let by_wall = Duration::from_millis(self.wall_ms.saturating_sub(now.wall_ms));
        by_wall.min(self.monotonic.saturating_sub(now.monotonic))
    }
}

/// Delays with jitter, so that a fleet that started together does not call together.
#[derive(Clone, Debug)]
pub(super) struct Backoff {
    random: u64,
    retries: u32,
    /// When an acquisition first found no free worker.
    pub(super) searching_since: Option<Duration>,
}

impl Backoff {
    pub(super) fn new(seed: u64) -> Self {
        Self { random: seed, retries: 0, searching_since: None }
    }

    /// After a success.
    pub(super) fn reset(&mut self) {
        (self.retries, self.searching_since) = (0, None);
    }

    /// A quarter to a third into a span that was asked for at `asked`, which leaves most of it
    /// for riding out an outage.
    pub(super) fn renewal(&mut self, asked: Now, not_after_ms: u64) -> Due {
        let span_ms = not_after_ms.saturating_sub(asked.wall_ms);
        let delay_ms = self.between(span_ms / 4, span_ms / 3).max(1);
        let delay = Duration::from_millis(delay_ms);
        Due { yields_first: true, ..Due::after(asked.monotonic, delay, asked.wall_ms + delay_ms) }
    }

    /// A delay that doubles with each call, up to `longest`.
    pub(super) fn retry(&mut self, longest: Duration) -> Duration {
        let most_ms = (FIRST_RETRY * (1 << self.retries.min(16))).min(longest).as_millis() as u64;
        self.retries = self.retries.saturating_add(1);
        Duration::from_millis(self.between(most_ms / 2, most_ms))
    }

    /// Knuth's linear congruence: jitter needs no secrecy, and a seed should replay it.
    fn between(&mut self, least: u64, most: u64) -> u64 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        least + ((u128::from(self.random) * u128::from(most - least + 1)) >> 64) as u64
    }
}
