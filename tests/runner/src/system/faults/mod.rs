//! Minters of every language share a small pool on each real store, under real faults.

mod clock;
mod family;
mod route;
mod trial;

use std::process::Command;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use snowmint_store_tests::Kind;
use xshell::Shell;
use xtask::setup::progress;
use xtask::table::{self, grouped};

use self::clock::Faketime;
use self::family::{Family, Terms};
use self::trial::{Fault, Goal, Outcome};
use crate::system::ledger::Ledger;
use crate::system::minter::{self, Harvest};
use crate::system::stores;
use crate::tally::Tally;

const FULL: Goal = Goal { faults: 1000, ids: 100_000_000 };

/// One round on each store, in which every language meets every fault.
const SHORT: Goal = Goal { faults: 0, ids: 0 };

type Program = (&'static str, Command);

pub fn run(sh: &Shell) -> Result<()> {
    stores::install(sh)?;
    run_on(sh, &Kind::ALL, &Faketime::find(sh)?, FULL)
}

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    // A store that is still missing is skipped below.
    let _ = stores::install(sh);
    let Some(faketime) = tally.or_skip("faults", Faketime::find(sh)) else { return Ok(()) };
    let mut kinds = Kind::ALL.to_vec();
    kinds.retain(|kind| {
        let found = kind.programs().iter().try_for_each(|program| program.find().map(drop));
        tally.or_skip(&format!("faults on {kind}"), found).is_some()
    });
    tally.check("faults", run_on(sh, &kinds, &faketime, SHORT));
    Ok(())
}

fn run_on(sh: &Shell, kinds: &[Kind], faketime: &Faketime, goal: Goal) -> Result<()> {
    let programs = &minter::programs(sh)?;
    control(programs)?;
    progress("minting under faults, on all stores at once");
    let goal = &Mutex::new(goal);
    let outcomes = thread::scope(|scope| {
        let start = |&kind| {
            scope.spawn(move || {
                let outcome = trial::run(kind, programs, faketime, goal);
                if outcome.is_err() {
                    // The others end with their present round.
                    *goal.lock().expect("nothing panics under this lock") = SHORT;
                }
                outcome.with_context(|| format!("on {kind}"))
            })
        };
        let trials: Vec<_> = kinds.iter().map(start).collect();
        let ended = trials.into_iter().map(|it| it.join().map_err(|_| anyhow!("it panicked"))?);
        ended.collect::<Result<Vec<_>>>()
    })?;
    report(kinds, &outcomes);
    Ok(())
}

/// Shows that the minters and the check, as the trials use them, can find a repeat.
fn control(programs: &[Program]) -> Result<()> {
    progress("control: with a pool for each language, the check must find a repeat");
    let scratch = tempfile::tempdir()?;
    let start = |program: &Program| {
        let leaser = &format!("file://{}", scratch.path().join(program.0).display());
        Family::start(
            program,
            &Terms { workers: "0", ..Terms::resident(leaser, trial::span_ms(Kind::Files)) },
        )
    };
    let families = programs.iter().map(start).collect::<Result<Vec<_>>>()?;
    minter::wait_until("the control to mint", || Ok(families.iter().all(Family::has_minted)))?;
    // Two of them need to share only one of these milliseconds.
    thread::sleep(Duration::from_millis(1000));
    let harvests = families.into_iter().map(Family::end).collect::<Result<Vec<_>>>()?;
    let repeat = check_distinct(harvests.iter().flatten()).err();
    let repeat = repeat.context("the check is blind: it found no repeat")?;
    progress(&format!("control: as it should, it found that {repeat}"));
    Ok(())
}

fn check_distinct<'a>(harvests: impl IntoIterator<Item = &'a Harvest>) -> Result<()> {
    Ledger::check_distinct(harvests.into_iter().map(|harvest| &harvest.ledger))
}

fn report(kinds: &[Kind], outcomes: &[Outcome]) {
    let row = |(kind, outcome): (&Kind, &Outcome)| {
        let [killed, stopped, forked, wrong_clock, cut_off] =
            Fault::ALL.map(|fault| outcome.count(fault).to_string());
        let (median, longest) = outcome.recovery();
        [
            kind.to_string(),
            grouped(trial::span_ms(*kind)),
            grouped(outcome.ids),
            outcome.processes.to_string(),
            killed,
            stopped,
            forked,
            wrong_clock,
            cut_off,
            outcome.store_kills.to_string(),
            format!("{:.1}", median.as_secs_f64()),
            format!("{:.1}", longest.as_secs_f64()),
        ]
    };
    let header = [
        "store",
        "span (ms)",
        "IDs",
        "processes",
        "killed",
        "stopped",
        "forked",
        "wrong clock",
        "cut off",
        "store killed",
        "recovery, median (s)",
        "longest (s)",
    ];
    let rows: Vec<_> = kinds.iter().zip(outcomes).map(row).collect();
    println!("\n{}", table::markdown(header, &rows));
    let ids = grouped(outcomes.iter().map(|outcome| outcome.ids).sum());
    let faults = grouped(outcomes.iter().map(Outcome::fault_count).sum());
    println!("No repeat among {ids} IDs under {faults} faults, and every survivor recovered.");
    println!(
        "Recovery runs from the end of a storm until every survivor has minted again.\n\
         Clocks are up to {} ms off, either way.",
        trial::OFFSETS_MS.end()
    );
}
