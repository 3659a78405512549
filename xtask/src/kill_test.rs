//! Minters of every language fight over too few workers, and are killed at random.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use xshell::Shell;

use crate::language::Language;
use crate::ledger::Ledger;
use crate::minter::{Harvest, Minter, Pool};
use crate::setup;

/// Fewer than there are languages, so that every worker changes hands.
const WORKERS: &str = "0-1";
const LEASE_TTL_MS: u64 = 300;
/// The test goes on until each language has been killed this often while it was minting.
const KILLS_EACH: u32 = 5;
const DEADLINE: Duration = Duration::from_secs(180);

struct Contender {
    name: &'static str,
    program: Command,
    running: Option<Minter>,
    kills_while_minting: u32,
}

pub fn run(sh: &Shell, languages: &[&dyn Language]) -> Result<()> {
    let mut contenders = Vec::new();
    for language in languages {
        let (name, program) = (language.name(), language.minter(sh)?);
        contenders.push(Contender { name, program, running: None, kills_while_minting: 0 });
    }
    setup::progress(&format!("killing minters at random on workers {WORKERS}"));
    let folder = tempfile::tempdir()?;
    let pool = Pool { folder: folder.path(), workers: WORKERS, lease_ttl_ms: LEASE_TTL_MS };
    let harvests = fight(contenders, &pool)?;

    Ledger::check_distinct(harvests.iter().map(|harvest| &harvest.ledger))?;
    let ids: u64 = harvests.iter().map(|harvest| harvest.count).sum();
    setup::progress(&format!("no repeat among {ids} IDs from {} processes", harvests.len()));
    Ok(())
}

fn fight(mut contenders: Vec<Contender>, pool: &Pool) -> Result<Vec<Harvest>> {
    let started = Instant::now();
    let mut harvests = Vec::new();
    while let Some(behind) = contenders.iter().find(|c| c.kills_while_minting < KILLS_EACH) {
        ensure!(
            started.elapsed() < DEADLINE,
            "{} was found minting only {} times in {DEADLINE:?}",
            behind.name,
            behind.kills_while_minting
        );
        for Contender { name, program, running, .. } in &mut contenders {
            if running.is_none() {
                // Some runs end before they are killed, so workers also pass by a clean release.
                let run_ms = fastrand::u64(100..1000);
                *running = Some(Minter::snowflakes(name, program, pool, run_ms)?);
            }
        }
        thread::sleep(Duration::from_millis(fastrand::u64(20..200)));
        let victim = fastrand::usize(..contenders.len());
        for (index, contender) in contenders.iter_mut().enumerate() {
            harvests.extend(contender.take_turn(index == victim)?);
        }
    }
    for minter in contenders.into_iter().filter_map(|contender| contender.running) {
        harvests.push(minter.kill()?);
    }
    Ok(harvests)
}

impl Contender {
    /// Gives the process's IDs if it has ended, or is killed now.
    fn take_turn(&mut self, is_victim: bool) -> Result<Option<Harvest>> {
        let Some(minter) = &mut self.running else { return Ok(None) };
        if minter.has_ended()? {
            return self.running.take().map(Minter::finish).transpose();
        }
        // One that is starting or waiting is mostly spared, or a slow runtime would never mint.
        if is_victim && (minter.has_minted() || fastrand::u8(..4) == 0) {
            self.kills_while_minting += u32::from(minter.has_minted());
            return self.running.take().map(Minter::kill).transpose();
        }
        Ok(None)
    }
}
