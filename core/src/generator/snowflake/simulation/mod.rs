//! A deterministic simulation of the real generator, renewal machine, store algorithm, counter and
//! backfill. Only the clocks, the scheduler, the network and the disk are made up, and one seed
//! decides them.
//!
//! `SNOWMINT_SEEDS=N` runs the first N seeds, and `SNOWMINT_SEED=N` replays one, event by event.

mod backfill;
mod broken_rules;
mod clock;
mod executor;
mod network;
mod process;
mod scenario;
mod world;

use std::collections::BTreeSet;
use std::panic::catch_unwind;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, thread};

use self::process::NEW_WORKER;
use self::scenario::Fault;
use self::world::Outcome;

const USUAL_SEEDS: u64 = 10_000;

/// Enough for each fault to befall some process that is ahead of its clock.
const SEEDS_FOR_EVERY_EVENT: u64 = 200;

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

fn check(seed: u64) -> Result<Outcome, String> {
    let mut outcome = catch_unwind(|| world::run(seed))
        .unwrap_or_else(|_| Outcome { failure: Some("a panic".into()), ..Outcome::default() });
    match outcome.failure.take() {
        None => Ok(outcome),
        Some(failure) => Err(format!(
            "seed {seed} failed: {failure}\nreplay it: SNOWMINT_SEED={seed} cargo xtask chaos simulation"
        )),
    }
}

#[test]
fn no_seed_repeats_an_id_or_leaves_a_process_behind() {
    if let Some(seed) = setting("SNOWMINT_SEED") {
        world::IS_TRACED.set(true);
        return drop(check(seed).unwrap_or_else(|failure| panic!("{failure}")));
    }
    let seeds = setting("SNOWMINT_SEEDS").unwrap_or(USUAL_SEEDS);
    let [next, ids, numbers, faults, recovery] = [0; 5].map(AtomicU64::new);
    let while_ahead = Mutex::new(BTreeSet::new());
    let work = || loop {
        let seed = next.fetch_add(1, Relaxed);
        if seed >= seeds {
            return Ok(());
        }
        let outcome = check(seed).inspect_err(|_| next.store(seeds, Relaxed))?;
        ids.fetch_add(outcome.ids.len() as u64, Relaxed);
        numbers.fetch_add(outcome.numbers.len() as u64, Relaxed);
        faults.fetch_add(outcome.faults, Relaxed);
        while_ahead.lock().unwrap().extend(outcome.while_ahead);
        recovery.fetch_max(outcome.recovery / 1000, Relaxed);
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let verdict: Result<(), String> = thread::scope(|scope| {
        let threads: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    });
    verdict.unwrap_or_else(|failure| panic!("{failure}"));

    println!(
        "{seeds} seeds, {faults:?} faults besides those of messages, {ids:?} IDs, {numbers:?} \
         counters' numbers, and no repeat outside a copied span; the slowest recovery took {recovery:?} ms"
    );
    assert!(ids.into_inner() > 100 * seeds, "the faults left too few IDs for a repeat to show");
    let met = while_ahead.into_inner().unwrap();
    let events =
        Fault::ALL.map(|fault| format!("{fault:?}")).into_iter().chain([NEW_WORKER.into()]);
    let missed: Vec<_> = events.filter(|event| !met.contains(event)).collect();
    assert!(seeds < SEEDS_FOR_EVERY_EVENT || missed.is_empty(), "never while ahead: {missed:?}");
}

#[test]
fn a_seed_replays_exactly_and_another_differs() {
    let runs = |seeds: std::ops::Range<u64>| seeds.map(world::run).collect::<Vec<_>>();
    let first = runs(0..50);
    assert!(first == thread::spawn(move || runs(0..50)).join().unwrap());
    assert!(first != runs(1..51));
}
