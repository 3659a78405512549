//! What one seed's world is like. Each fault is absent from many worlds, so that it cannot hide another.

use super::broken_rules;
use super::executor::{chance, pick, roll};
use crate::Layout;

pub(super) const MS: u64 = 1000;

/// The true time at which each run begins.
pub(super) const START_MS: u64 = 1_718_150_400_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    ClockStep,
    ClockDrift,
    ClockFreeze,
    Pause,
    Crash,
    Close,
    Fork,
    /// A snapshot of the whole process is restored while the original goes on.
    Copy,
    StoreOutage,
    StoreCrash,
}

impl Fault {
    pub(super) const ALL: [Self; 10] = {
        use Fault::*;
        [
            ClockStep,
            ClockDrift,
            ClockFreeze,
            Pause,
            Crash,
            Close,
            Fork,
            Copy,
            StoreOutage,
            StoreCrash,
        ]
    };
}

/// How often, in percent, each fault befalls a message or a thread.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FaultRates {
    pub(super) lost: u64,
    pub(super) late: u64,
    pub(super) repeated: u64,
    /// A write can be read, but its sync fails.
    pub(super) unsynced: u64,
    /// A thread stops just after it has read the clock.
    pub(super) stalled: u64,
}

#[derive(Debug)]
pub(super) struct Scenario {
    pub(super) layout: Layout,
    pub(super) workers: u64,
    pub(super) processes: u64,
    pub(super) backfills: usize,
    pub(super) ttl_ms: u64,
    /// Whether most processes have `max_ahead_ms`, and mint in bursts.
    pub(super) runs_ahead: bool,
    pub(super) faults: Vec<Fault>,
    /// The mean time between two faults.
    pub(super) between_faults: u64,
    pub(super) fault_rates: FaultRates,
}

pub(super) fn runs_ahead(seed: u64) -> bool {
    seed % 3 == 2
}

impl Scenario {
    pub(super) fn roll(seed: u64) -> Self {
        let mut scenario = Self { runs_ahead: runs_ahead(seed), ..Self::roll_rest() };
        broken_rules::on_scenario(&mut scenario);
        scenario
    }

    fn roll_rest() -> Self {
        let (tick_ms, workers) = (pick(&[1, 10]), roll(1..=4));
        // So short a sequence fills, and any tick that two holders share shows as a repeat.
        let layout = format!("tick={tick_ms},worker=2,sequence={}", roll(1..=4));
        let ttl_ms = roll(10..=60).max(4 * tick_ms);
        let rate = || pick(&[0, 0, 1, 5, 20]);
        Self {
            layout: layout.parse().expect("it is a layout"),
            workers,
            processes: workers + roll(0..=2),
            backfills: pick(&[0, 0, 0, 1, 3]),
            ttl_ms,
            runs_ahead: false,
            faults: Fault::ALL.into_iter().filter(|_| chance(60)).collect(),
            between_faults: pick(&[4, 15, 50]) * MS,
            fault_rates: FaultRates {
                lost: rate(),
                late: rate(),
                repeated: rate(),
                unsynced: rate(),
                stalled: pick(&[0, 1, 5]),
            },
        }
    }

    /// For one process. Some keep to the clock, beside the others.
    pub(super) fn max_ahead_ms(&self) -> u64 {
        let tick_ms = self.layout.tick_ms();
        match self.runs_ahead {
            true => pick(&[0, tick_ms, 3 * tick_ms + 1, self.ttl_ms / 2, 1000]),
            false => 0,
        }
    }

    /// From nothing to three spans, with each order of magnitude as likely as the next.
    pub(super) fn a_while(&self) -> u64 {
        roll(..=(3 * self.ttl_ms * MS) >> roll(0..6))
    }
}
