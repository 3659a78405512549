//! Skew: how far this machine's clock is ahead of another's. It is negative if ours is behind.

#![cfg_attr(target_family = "wasm", allow(dead_code, reason = "wasm has no store to ask"))]

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use crate::system;

/// What another machine said of its clock.
#[derive(Clone, Copy)]
pub(crate) struct ClockReading {
    pub(crate) least_ms: u64,
    /// `u64::MAX` if all that is known is a time that has passed there.
    pub(crate) most_ms: u64,
    /// When we asked, by the monotonic clock.
    asked_ms: u64,
    took_ms: u64,
}

impl ClockReading {
    pub(crate) fn take<E>(ask: impl FnOnce() -> Result<RangeInclusive<u64>, E>) -> Result<Self, E> {
        let asked_ms = monotonic_ms();
        let (least_ms, most_ms) = ask()?.into_inner();
        Ok(Self { least_ms, most_ms, asked_ms, took_ms: monotonic_ms() - asked_ms })
    }

    /// The skew of a clock that read `own_ms` when we asked. It is the least that fits the answer,
    /// since neither a slow answer nor a coarse clock is skew.
    pub(crate) fn skew_of(&self, own_ms: u64) -> i64 {
        let ahead_ms = own_ms.saturating_sub(self.most_ms);
        let behind_ms = self.least_ms.saturating_sub(own_ms + self.took_ms);
        signed(ahead_ms) - signed(behind_ms)
    }

    /// How much skew could go unnoticed.
    pub(crate) fn uncertainty_ms(&self) -> u64 {
        self.most_ms.saturating_sub(self.least_ms).saturating_add(self.took_ms + 1)
    }

    /// What the system's clock read when we asked.
    pub(crate) fn own_ms(&self) -> u64 {
        system::wall_ms().saturating_sub(monotonic_ms() - self.asked_ms)
    }
}

const UNREAD: i64 = i64::MIN;

/// The system clock's skew between readings. It keeps the other clock as an offset from the
/// monotonic one, so a step of our own shows at once.
pub(crate) struct SkewGauge {
    offset_ms: AtomicI64,
}

impl Default for SkewGauge {
    fn default() -> Self {
        Self { offset_ms: UNREAD.into() }
    }
}

impl SkewGauge {
    pub(crate) fn set(&self, reading: &ClockReading) {
        let own_ms = reading.own_ms();
        let other_ms = signed(own_ms) - reading.skew_of(own_ms);
        self.offset_ms.store(other_ms - signed(reading.asked_ms), Relaxed);
    }

    /// `None` before the first reading.
    pub(crate) fn skew_ms(&self) -> Option<i64> {
        let offset_ms = Some(self.offset_ms.load(Relaxed)).filter(|ms| *ms != UNREAD)?;
        Some(signed(system::wall_ms()) - (signed(monotonic_ms()) + offset_ms))
    }
}

fn monotonic_ms() -> u64 {
    system::monotonic().as_millis() as u64
}

/// Small enough that no sum here overflows, whatever a server said.
fn signed(ms: u64) -> i64 {
    ms.min(1 << 60) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_slow_answer_nor_a_coarse_clock_is_skew() {
        let reading = ClockReading { least_ms: 5000, most_ms: 5999, asked_ms: 0, took_ms: 300 };
        let skews = [4000, 4700, 5999, 6100].map(|own_ms| reading.skew_of(own_ms));
        assert_eq!(skews, [-700, 0, 0, 101]);
    }

    #[test]
    fn an_absurd_answer_is_far_ahead_of_us() {
        let gauge = SkewGauge::default();
        assert_eq!(gauge.skew_ms(), None);
        gauge.set(&ClockReading::take(|| Ok::<_, ()>(u64::MAX..=u64::MAX)).unwrap());
        assert!(gauge.skew_ms().unwrap() < -(1 << 59));
    }
}
