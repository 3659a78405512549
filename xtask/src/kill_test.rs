//! Minters of every language fight over too few workers, and are killed and frozen at random.

use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use crate::language::Minting;
use crate::ledger::Ledger;
use crate::minter::{Harvest, Minter, Pool};
use crate::setup::progress;
use crate::table::grouped;

/// Fewer than there are languages, so that every worker changes hands.
pub const WORKERS: &str = "0-1";
const LAST_WORKER: u128 = 1;
const LEASE_TTL_MS: u64 = 300;
const DEADLINE: Duration = Duration::from_secs(240);

/// What has happened to one language while it was minting.
#[derive(Clone, Copy, Debug, Default)]
struct Blows {
    kills: u32,
    pauses: u32,
}

pub fn run(sh: &Shell, languages: &[&dyn Minting]) -> Result<()> {
    let programs = minters(sh, languages)?;
    let scratch = tempfile::tempdir()?;

    progress("control: with a pool for each language, the check must find a repeat");
    let apart = fight(&programs, |name| scratch.path().join(name), Blows { kills: 2, pauses: 0 })?;
    let repeat = check_distinct(&apart).err().context("the check is blind: it found no repeat")?;
    progress(&format!("control: as it should, it found that {repeat}"));

    progress(&format!("killing and freezing minters at random, on workers {WORKERS} of one pool"));
    let shared =
        fight(&programs, |_| scratch.path().join("shared"), Blows { kills: 5, pauses: 2 })?;
    check_distinct(&shared)?;
    let ids = grouped(shared.iter().map(|harvest| harvest.count).sum());
    progress(&format!("no repeat among {ids} IDs from {} processes", shared.len()));
    Ok(())
}

pub fn minters(sh: &Shell, languages: &[&dyn Minting]) -> Result<Vec<(&'static str, Command)>> {
    languages.iter().map(|language| Ok((language.name(), language.minter(sh)?))).collect()
}

fn check_distinct(harvests: &[Harvest]) -> Result<()> {
    Ledger::check_distinct(harvests.iter().map(|harvest| &harvest.ledger))
}

/// Goes on until every language has taken `goal`.
fn fight(
    programs: &[(&str, Command)],
    folder_of: impl Fn(&str) -> PathBuf,
    goal: Blows,
) -> Result<Vec<Harvest>> {
    let mut contenders: Vec<_> = programs
        .iter()
        .map(|(name, program)| Contender::new(name, program, folder_of(name)))
        .collect();
    let is_behind = |blows: Blows| blows.kills < goal.kills || blows.pauses < goal.pauses;
    let started = Instant::now();
    let mut harvests = Vec::new();
    while let Some(Contender { name, blows, .. }) = contenders.iter().find(|c| is_behind(c.blows)) {
        ensure!(started.elapsed() < DEADLINE, "{name} seldom minted: {blows:?} in {DEADLINE:?}");
        contenders.iter_mut().try_for_each(Contender::start_if_ended)?;
        thread::sleep(Duration::from_millis(fastrand::u64(20..200)));
        let victim = fastrand::usize(..contenders.len());
        for (index, contender) in contenders.iter_mut().enumerate() {
            harvests.extend(contender.take_turn(index == victim, goal)?);
        }
    }
    for minter in contenders.into_iter().filter_map(|contender| contender.running) {
        harvests.push(minter.kill()?);
    }
    harvests.iter().try_for_each(check_worker)?;
    Ok(harvests)
}

/// A minter that ignored `workers` would have nobody to collide with.
pub fn check_worker(harvest: &Harvest) -> Result<()> {
    let worker = harvest.last.map_or(0, |id| id >> 12 & 1023);
    ensure!(worker <= LAST_WORKER, "{} used worker {worker}, outside {WORKERS}", harvest.name);
    Ok(())
}

/// One language, whose process is started again whenever it has ended.
struct Contender<'a> {
    name: &'a str,
    program: &'a Command,
    folder: PathBuf,
    running: Option<Minter>,
    paused_until: Option<Instant>,
    blows: Blows,
}

impl<'a> Contender<'a> {
    fn new(name: &'a str, program: &'a Command, folder: PathBuf) -> Self {
        Self { name, program, folder, running: None, paused_until: None, blows: Blows::default() }
    }

    fn start_if_ended(&mut self) -> Result<()> {
        if self.running.is_none() {
            let pool = Pool {
                leaser: "local",
                folder: &self.folder,
                workers: WORKERS,
                lease_ttl_ms: LEASE_TTL_MS,
            };
            // Some runs end before they are killed, so workers also pass by a clean release.
            let run_ms = fastrand::u64(100..2500);
            self.running = Some(Minter::snowflakes(self.name, self.program, &pool, run_ms)?);
        }
        Ok(())
    }

    /// Gives the process's IDs if it has ended, or is killed now.
    fn take_turn(&mut self, is_victim: bool, goal: Blows) -> Result<Option<Harvest>> {
        let Some(minter) = &mut self.running else { return Ok(None) };
        if minter.has_ended()? {
            self.paused_until = None;
            return self.running.take().map(Minter::finish).transpose();
        }
        if self.paused_until.take_if(|until| *until <= Instant::now()).is_some() {
            minter.resume()?;
            return Ok(None);
        }
        if !is_victim || self.paused_until.is_some() {
            return Ok(None);
        }
        let has_minted = minter.has_minted();
        if has_minted && goal.pauses > 0 && fastrand::u8(..3) == 0 {
            // It outsleeps its span, and wakes beside the worker's next holder.
            minter.pause()?;
            self.paused_until = Some(Instant::now() + Duration::from_millis(2 * LEASE_TTL_MS));
            self.blows.pauses += 1;
        } else if has_minted || fastrand::u8(..4) == 0 {
            // One that is starting or waiting is mostly spared, or a slow runtime would never mint.
            self.blows.kills += u32::from(has_minted);
            return self.running.take().map(Minter::kill).transpose();
        }
        Ok(None)
    }
}
