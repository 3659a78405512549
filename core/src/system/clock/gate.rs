//! Asks the system for the time only when the millisecond may have ended.
//!
//! The cycle counter costs less than half of a clock reading. In a busy millisecond, a real
//! reading sets a deadline in cycles, safely before that millisecond ends; until then the answer
//! cannot have changed. Uniqueness never rests on this: a wrong time is still checked against the span.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::system::sync::AtomicU64;
use crate::system::{self, cycles, fork};

const NS_PER_MS: u64 = 1_000_000;

/// Covers a counter read that the processor moves ahead, and small offsets between cores.
const MARGIN_NS: u64 = 1_000;

const CALIBRATION_MS: u64 = 4;

/// A millisecond with no more real readings than this does not repay the opening of the gate.
const BUSY_READINGS: u64 = 8;

/// From 100 MHz to 10 GHz. Any other rate is a jump of the counter.
const PLAUSIBLE_CYCLES_PER_MS: std::ops::RangeInclusive<u64> = 100_000..=10_000_000;

#[cfg(not(loom))]
static GATE: Gate = Gate::new();

#[cfg(not(loom))]
#[inline]
pub(super) fn now_ms() -> u64 {
    cached_ms().unwrap_or_else(|| GATE.ask_system())
}

#[cfg(not(loom))]
#[inline]
pub(super) fn cached_ms() -> Option<u64> {
    GATE.cached_ms(cycles::now)
}

#[cfg_attr(loom, derive(Default))]
#[repr(align(128))]
struct Gate {
    deadline: AtomicU64,
    unix_ms: AtomicU64,
    /// A lower bound. 0 keeps the gate shut: the plain fallback.
    cycles_per_ms: AtomicU64,
    /// The fork generation of the one thread that may write, so that a child can take over.
    writer: AtomicU64,
    /// The millisecond of the last real reading, and how many it has had. Only a hint.
    asked_ms: AtomicU64,
    readings: AtomicU64,
    calibration: Calibration,
}

/// Touched only by the writer.
#[cfg_attr(loom, derive(Default))]
struct Calibration {
    unix_ms: AtomicU64,
    /// The wall clock and the monotonic one.
    clocks_ns: [AtomicU64; 2],
    cycles: AtomicU64,
    last_rate: AtomicU64,
}

impl Gate {
    #[cfg(not(loom))]
    const fn new() -> Self {
        Self {
            deadline: AtomicU64::new(0),
            unix_ms: AtomicU64::new(0),
            cycles_per_ms: AtomicU64::new(0),
            writer: AtomicU64::new(0),
            asked_ms: AtomicU64::new(0),
            readings: AtomicU64::new(0),
            calibration: Calibration {
                unix_ms: AtomicU64::new(0),
                clocks_ns: [const { AtomicU64::new(0) }; 2],
                cycles: AtomicU64::new(0),
                last_rate: AtomicU64::new(0),
            },
        }
    }

    #[inline]
    fn cached_ms(&self, cycles: impl FnOnce() -> u64) -> Option<u64> {
        let rate = self.cycles_per_ms.load(Relaxed);
        // One comparison catches a deadline that has passed and a counter that jumped back.
        let is_open = rate != 0 && self.deadline.load(Acquire).wrapping_sub(cycles()) < rate;
        is_open.then(|| self.unix_ms.load(Relaxed))
    }

    #[cold]
    fn ask_system(&self) -> u64 {
        let unix_ms = system::wall_ms();
        self.after_reading(unix_ms, cycles::is_steady);
        unix_ms
    }

    fn after_reading(&self, unix_ms: u64, is_steady: impl FnOnce() -> bool) {
        if self.asked_ms.load(Relaxed) != unix_ms {
            self.asked_ms.store(unix_ms, Relaxed);
            self.readings.store(1, Relaxed);
            // A counter that has jumped back would otherwise reach the old deadline again.
            self.deadline.store(0, Relaxed);
        } else if let readings @ ..BUSY_READINGS = self.readings.load(Relaxed) {
            self.readings.store(readings + 1, Relaxed);
        } else if is_steady() {
            self.open();
        }
    }

    #[inline(never)]
    fn open(&self) {
        let generation = fork::generation();
        if self.writer.swap(generation, Acquire) == generation {
            return;
        }
        // The counter is read first, so that a pause between the two only shortens the gate.
        let started = cycles::now();
        let wall = system::wall();
        let unix_ms = wall.as_millis() as u64;
        if unix_ms.abs_diff(self.calibration.unix_ms.load(Relaxed)) >= CALIBRATION_MS {
            self.calibration.unix_ms.store(unix_ms, Relaxed);
            let before = cycles::now();
            let clocks = [system::wall(), system::monotonic()];
            self.calibrate(before, clocks.map(|clock| clock.as_nanos() as u64), cycles::now());
        }
        self.publish(started, unix_ms, u64::from(wall.subsec_nanos()) % NS_PER_MS);
        self.writer.store(0, Release);
    }

    fn publish(&self, started: u64, unix_ms: u64, ns_into_ms: u64) {
        // An eighth is held back: chrony may run the clock up to a twelfth fast while it slews.
        let safe_ns = ((NS_PER_MS - ns_into_ms) / 8 * 7).saturating_sub(MARGIN_NS);
        let safe_cycles = safe_ns * self.cycles_per_ms.load(Relaxed) / NS_PER_MS;
        self.unix_ms.store(unix_ms, Relaxed);
        self.deadline.store(started.wrapping_add(safe_cycles), Release);
    }

    fn calibrate(&self, cycles_before: u64, clocks_ns: [u64; 2], cycles_after: u64) {
        let last = &self.calibration;
        let cycles = cycles_before.wrapping_sub(last.cycles.swap(cycles_after, Relaxed));
        let passed =
            |at: usize| clocks_ns[at].wrapping_sub(last.clocks_ns[at].swap(clocks_ns[at], Relaxed));
        // The faster of the two, because a faked wall clock may run at any speed.
        let ns = passed(0).max(passed(1));
        let rate = (u128::from(cycles) * u128::from(NS_PER_MS)).checked_div(ns.into());
        let rate = rate.and_then(|rate| u64::try_from(rate).ok());
        let rate = rate.filter(|rate| PLAUSIBLE_CYCLES_PER_MS.contains(rate)).unwrap_or(0);
        // The lesser of two, because one interval may hold a suspend or a migration.
        self.cycles_per_ms.store(rate.min(last.last_rate.swap(rate, Relaxed)), Relaxed);
    }
}

#[cfg(all(test, loom))]
mod interleavings {
    use super::*;

    #[test]
    fn a_new_deadline_never_comes_with_the_old_millisecond() {
        loom::model(|| {
            let gate = std::sync::Arc::new(Gate::default());
            gate.cycles_per_ms.store(NS_PER_MS, Relaxed);
            gate.publish(7 * NS_PER_MS, 7, 0);
            let reader = loom::thread::spawn({
                let gate = gate.clone();
                move || gate.cached_ms(|| 8 * NS_PER_MS)
            });
            gate.publish(8 * NS_PER_MS, 8, 0);
            assert_ne!(reader.join().unwrap(), Some(7));
        });
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    /// At 1 GHz, so that a cycle is a nanosecond.
    fn calibrated() -> Gate {
        let gate = Gate::new();
        for ns in [5 * NS_PER_MS, 10 * NS_PER_MS] {
            gate.calibrate(ns, [ns; 2], ns);
        }
        gate
    }

    #[test]
    fn the_gate_shuts_before_its_millisecond_ends() {
        let gate = calibrated();
        gate.publish(50_000_000, 7, 600_000);
        assert_eq!(gate.cached_ms(|| 50_300_000), Some(7));
        assert_eq!(gate.cached_ms(|| 50_360_000), None);
    }

    #[test]
    fn a_counter_that_jumps_back_forces_a_real_reading() {
        let gate = calibrated();
        gate.publish(50_000_000, 7, 0);
        assert_eq!(gate.cached_ms(|| 49_000_000), None);
    }

    #[test]
    fn one_interval_with_a_jump_does_not_lengthen_the_gate() {
        let gate = calibrated();
        gate.calibrate(30 * NS_PER_MS, [15 * NS_PER_MS; 2], 30 * NS_PER_MS);
        assert_eq!(gate.cycles_per_ms.load(Relaxed), NS_PER_MS);
    }

    #[test]
    fn the_faster_clock_sets_the_rate_and_a_step_back_shuts_the_gate() {
        for (clocks_ms, rate) in [([20, 15], 500_000), ([15, 20], 500_000), ([9, 15], 0)] {
            let gate = calibrated();
            gate.calibrate(15 * NS_PER_MS, clocks_ms.map(|ms| ms * NS_PER_MS), 15 * NS_PER_MS);
            assert_eq!(gate.cycles_per_ms.load(Relaxed), rate);
        }
    }

    #[test]
    fn only_a_busy_millisecond_on_a_steady_counter_opens_the_gate() {
        let is_opened = |readings, is_steady| {
            let gate = Gate::new();
            (0..BUSY_READINGS).for_each(|_| gate.after_reading(6, || is_steady));
            (0..readings).for_each(|_| gate.after_reading(7, || is_steady));
            gate.unix_ms.load(Relaxed) != 0
        };
        assert!(is_opened(BUSY_READINGS + 1, true));
        assert!(!is_opened(BUSY_READINGS, true) && !is_opened(BUSY_READINGS + 1, false));
    }

    #[test]
    fn one_reading_of_another_millisecond_shuts_the_gate_for_good() {
        let gate = calibrated();
        gate.publish(50_000_000, 7, 0);
        gate.after_reading(9, || true);
        assert_eq!(gate.cached_ms(|| 50_300_000), None);
    }

    #[test]
    fn without_a_rate_every_reading_is_real() {
        let gate = Gate::new();
        gate.publish(100, 7, 0);
        assert_eq!(gate.cached_ms(|| 100), None);
    }

    #[test]
    fn a_reading_lies_between_two_real_ones() {
        for _ in 0..2_000_000 {
            let (before, gated, after) = (system::wall_ms(), now_ms(), system::wall_ms());
            assert!((before..=after).contains(&gated), "{before} <= {gated} <= {after}");
        }
    }
}
