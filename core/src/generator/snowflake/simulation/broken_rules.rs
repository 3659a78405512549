//! Shows that the simulation can fail. Each rule of `docs/architecture.md` is broken in turn, where
//! the real code meets the simulated store or leaser, and some seed must then repeat an ID.

use std::cell::Cell;

use super::scenario::{Fault, Scenario, runs_ahead};
use super::world::{self, world};
use crate::lease::holder::UnconfirmedHolders;
use crate::lease::{Call, Lease};
use crate::store::record::Record;
use crate::store::{CLAIM_LABEL, Name};

const MOST_SEEDS: u64 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum BrokenRule {
    AcquisitionIsNoCompareAndSwap,
    HolderIsIgnored,
    RenewalLowersReservedUntil,
    NewSpanReachesIntoTheOld,
    UnsyncedWriteCounts,
    ReleaseComesBeforeTheSeal,
    ReleaseForgetsTheLastTick,
    ReleaseForgetsTheSpansStart,
    ReleaseIsNoCompareAndSwap,
    OldTokenStillRenews,
    TickAfterTheSpanIsStamped,
    TickBeforeTheSpanIsStamped,
    BlockIsUsedThoughItsWriteFailed,
    ClaimIsNoCompareAndSwap,
    ClaimReservesNothing,
    BackfillSpillsPastItsClaim,
    ReleaseStopsAtTheClock,
    RecordLeavesOutTheLead,
    ChildBeginsAtTheClock,
}

use BrokenRule::*;

const ALL: [BrokenRule; 16] = [
    AcquisitionIsNoCompareAndSwap,
    HolderIsIgnored,
    RenewalLowersReservedUntil,
    NewSpanReachesIntoTheOld,
    UnsyncedWriteCounts,
    ReleaseComesBeforeTheSeal,
    ReleaseForgetsTheLastTick,
    ReleaseForgetsTheSpansStart,
    ReleaseIsNoCompareAndSwap,
    OldTokenStillRenews,
    TickAfterTheSpanIsStamped,
    TickBeforeTheSpanIsStamped,
    BlockIsUsedThoughItsWriteFailed,
    ClaimIsNoCompareAndSwap,
    ClaimReservesNothing,
    BackfillSpillsPastItsClaim,
];

/// Each would be sound if no ID were ahead of its clock. With it comes the failure to expect.
const OF_RUNNING_AHEAD: [(BrokenRule, &str); 3] = [
    (ReleaseStopsAtTheClock, "duplicate"),
    (RecordLeavesOutTheLead, "duplicate"),
    (ChildBeginsAtTheClock, "did not increase"),
];

thread_local! {
    static BROKEN: Cell<Option<BrokenRule>> = const { Cell::new(None) };
}

pub(super) fn is_broken(rule: BrokenRule) -> bool {
    BROKEN.get() == Some(rule)
}

/// Keeps the clocks right for the rules of running ahead, so that only the lead can expose them.
pub(super) fn on_scenario(scenario: &mut Scenario) {
    if OF_RUNNING_AHEAD.iter().any(|(rule, _)| is_broken(*rule)) {
        use Fault::*;
        scenario.faults.retain(|fault| !matches!(fault, ClockStep | ClockDrift | ClockFreeze));
    }
}

/// A write as the store takes it: the bytes to store, and whether it compares first.
pub(super) fn on_write(name: &str, old: Option<&[u8]>, new: &[u8]) -> (Vec<u8>, bool) {
    let (Some(rule), Some(worker)) = (BROKEN.get(), Name::parse_worker(name)) else {
        return (new.to_vec(), true);
    };
    let mut record = Record::decode(worker, new).unwrap();
    let old_start_ms = old.map(|old| Record::decode(worker, old).unwrap().span_start_ms);
    let (is_release, is_acquisition) =
        (record.holder.is_none(), old_start_ms != Some(record.span_start_ms));
    let is_claim = record.label.starts_with(CLAIM_LABEL);
    match rule {
        ClaimIsNoCompareAndSwap => return (new.to_vec(), !is_claim),
        ClaimReservesNothing if is_claim => record.reserved_until_ms = 0,
        _ if is_claim => return (new.to_vec(), true),
        AcquisitionIsNoCompareAndSwap => return (new.to_vec(), !is_acquisition),
        ReleaseIsNoCompareAndSwap => return (new.to_vec(), !is_release),
        RenewalLowersReservedUntil if !is_release && !is_acquisition => {
            let asked_until_ms = record.written_at_ms + world().scenario.ttl_ms;
            record.reserved_until_ms = record.reserved_until_ms.min(asked_until_ms);
        }
        ReleaseForgetsTheSpansStart
            if is_release && record.reserved_until_ms == record.span_start_ms =>
        {
            record.reserved_until_ms = 0;
        }
        _ => return (new.to_vec(), true),
    }
    (record.encode().unwrap(), true)
}

/// Changes a call on its way to the store algorithm. `clock_ms` is the caller's highest reading.
pub(super) fn on_call(call: &mut Call, clock_ms: u64, max_ahead_ms: u64) {
    let (Call::Renew(lease, _) | Call::Release(lease, _)) = call else { return };
    let tick_ms = world().scenario.layout.tick_ms();
    let stored = || {
        let world = world();
        let disk = world.disk.borrow();
        Record::decode(lease.worker, disk.read(&Name::Worker(lease.worker).to_string())?).ok()
    };
    let borrowed = match BROKEN.get() {
        Some(HolderIsIgnored) => stored(),
        Some(OldTokenStillRenews) => stored().filter(|it| it.span_start_ms == lease.not_before_ms),
        _ => None,
    };
    if let Some(holder) = borrowed.and_then(|record| record.holder) {
        lease.unconfirmed = UnconfirmedHolders::new(vec![holder]);
    }
    lease.not_after_ms -= overreach_ms(max_ahead_ms);
    let Call::Release(_, last_used_ms) = call else { return };
    let layout = world().scenario.layout;
    match BROKEN.get() {
        Some(ReleaseForgetsTheLastTick) => *last_used_ms -= tick_ms,
        Some(ReleaseStopsAtTheClock) => {
            *last_used_ms = layout.last_ms(layout.tick_at(clock_ms)).min(*last_used_ms);
        }
        _ => {}
    }
}

/// Changes a lease on its way to the generator.
pub(super) fn on_grant(lease: &mut Lease, max_ahead_ms: u64) {
    let tick_ms = world().scenario.layout.tick_ms();
    match BROKEN.get() {
        Some(NewSpanReachesIntoTheOld) => lease.not_before_ms -= 50,
        Some(TickBeforeTheSpanIsStamped) => lease.not_before_ms -= tick_ms,
        _ => lease.not_after_ms += overreach_ms(max_ahead_ms),
    }
}

/// How much later than its record the generator takes a span to end.
fn overreach_ms(max_ahead_ms: u64) -> u64 {
    let scenario = &world().scenario;
    match BROKEN.get() {
        Some(TickAfterTheSpanIsStamped) => scenario.layout.tick_ms(),
        Some(RecordLeavesOutTheLead) => max_ahead_ms.min(scenario.ttl_ms / 2),
        _ => 0,
    }
}

/// Changes a claim on its way to the backfill.
pub(super) fn on_claim(claim: &mut Lease) {
    if is_broken(BackfillSpillsPastItsClaim) {
        claim.not_after_ms += world().scenario.layout.tick_ms();
    }
}

/// Breaks `rule`, and looks for a seed that ends in `failure`.
fn assert_noticed(rule: BrokenRule, failure: &str, mut seeds: impl Iterator<Item = u64>) {
    BROKEN.set(Some(rule));
    let seed = seeds.find(|seed| world::run(*seed).failure.is_some_and(|it| it.contains(failure)));
    println!("{rule:?}: seed {}", seed.unwrap_or_else(|| panic!("{rule:?} went unnoticed")));
}

#[test]
fn each_broken_rule_repeats_an_id() {
    for rule in ALL {
        assert_noticed(rule, "duplicate", 0..MOST_SEEDS);
    }
}

#[test]
fn each_broken_rule_of_running_ahead_is_noticed_and_harmless_without_a_lead() {
    for (rule, failure) in OF_RUNNING_AHEAD {
        assert_noticed(rule, failure, (0..MOST_SEEDS).filter(|seed| runs_ahead(*seed)));
        for seed in (0..30).filter(|seed| !runs_ahead(*seed)) {
            assert_eq!(world::run(seed).failure, None, "{rule:?}, seed {seed}");
        }
    }
}
