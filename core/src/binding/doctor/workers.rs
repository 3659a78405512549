//! How many of the allowed workers are free.

use crate::error::Code;
use crate::lease::WorkerSet;
use crate::store::finding::{Check, Fact, Finding};
use crate::store::{WorkerEntry, WorkerState};

/// Every state in which a generator passes a worker over.
const TAKEN: [WorkerState; 5] = [
    WorkerState::Held,
    WorkerState::Released,
    WorkerState::Permanent,
    WorkerState::FarFuture,
    WorkerState::Corrupt,
];

const WIDEN: &str = "widen `workers`, or run `snowmint leases list` to see who holds them";

pub(super) fn count(entries: &[WorkerEntry], allowed: &WorkerSet) -> Vec<Finding> {
    let entries = entries.iter().filter(|entry| allowed.contains(entry.worker));
    let count_of = |state| entries.clone().filter(|entry| entry.state == state).count() as u64;
    let counts = TAKEN.map(|state| (state.as_str(), count_of(state)));
    let taken: u64 = counts.iter().map(|(_, count)| count).sum();
    let free = allowed.count() - taken;

    // `held` is shown even if it is 0.
    let shown = counts.iter().enumerate().filter(|(index, (_, count))| *index == 0 || *count > 0);
    let shown: String = shown.map(|(_, (state, count))| format!(", {count} {state}")).collect();
    let message = format!("workers {allowed}: {free} free{shown}");
    let total = match free {
        0 => Check::Workers.fail(message, WIDEN).with_code(Code::NoFreeWorker),
        _ if free < taken => Check::Workers
            .warn(format!("{message}. A rolling deployment needs as many again"), WIDEN),
        _ => Check::Workers.ok(message),
    };
    let facts = [("free", free)].into_iter().chain(counts);
    let total = facts.fold(total, |it, (name, count)| it.with(name, Fact::Number(count.into())));

    let is_stuck =
        |it: &&WorkerEntry| matches!(it.state, WorkerState::FarFuture | WorkerState::Corrupt);
    let stuck: Vec<_> = entries.clone().filter(is_stuck).map(|it| (it.worker, it.worker)).collect();
    let stuck = (!stuck.is_empty()).then(|| {
        Check::Workers.warn(
            format!(
                "generators skip the workers {}, whose records are damaged or reach far ahead",
                WorkerSet::new(stuck)
            ),
            "see `snowmint leases list`, and once a worker's holder has ended, run `snowmint leases \
             release WORKER --force`",
        )
    });
    [total].into_iter().chain(stuck).collect()
}
