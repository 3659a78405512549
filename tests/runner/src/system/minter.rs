//! Runs one program of `examples/shared-pool`, and collects the IDs that it writes.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use xshell::Shell;
use xtask::MINTING;

use crate::system::ledger::{Ascent, Ledger};

/// Far longer than any minter is asked to run; it only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(5);

const EPOCH_MS: i64 = 1_704_067_200_000;

/// Each language's name, and the command of its program.
pub fn programs(sh: &Shell) -> Result<Vec<(&'static str, Command)>> {
    let mut languages = MINTING.to_vec();
    if cfg!(windows) {
        eprintln!("==> SKIPPED the C program: on Windows the chores drive no C compiler");
        languages.retain(|language| language.name() != "c");
    }
    languages.iter().map(|language| Ok((language.name(), language.minter(sh)?))).collect()
}

/// The Unix milliseconds in an ID of the default layout.
pub fn time_of(id: u128) -> i64 {
    EPOCH_MS + (id >> 22) as i64
}

pub fn wait_until(what: &str, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !is_done()? {
        ensure!(started.elapsed() < PATIENCE, "waited {PATIENCE:?} in vain for {what}");
        thread::sleep(POLL);
    }
    Ok(())
}

/// The pool that minters share.
pub struct Pool<'a> {
    pub leaser: &'a str,
    /// Where `local` is.
    pub folder: &'a Path,
    pub workers: &'a str,
    pub lease_ttl_ms: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Snowflake,
    Uuid,
}

/// What one process minted.
pub struct Harvest {
    pub name: String,
    pub kind: Kind,
    pub count: u64,
    pub last: Option<u128>,
    /// Empty for UUIDs, which come from one process and were seen to increase.
    pub ledger: Ledger,
    pub ids_per_second: f64,
}

impl Harvest {
    /// The worker of its last ID.
    pub fn worker(&self) -> u128 {
        self.last.map_or(0, |id| id >> 12 & 1023)
    }

    /// A minter that ignored `workers` would have nobody to collide with.
    pub fn check_worker(&self, last_allowed: u64) -> Result<()> {
        let (name, worker) = (&self.name, self.worker());
        ensure!(worker <= last_allowed.into(), "{name} used worker {worker}, above {last_allowed}");
        Ok(())
    }
}

pub struct Minter {
    name: String,
    process: Process,
    has_minted: Arc<AtomicBool>,
    reader: JoinHandle<Result<Harvest>>,
}

impl Minter {
    pub fn snowflakes(name: &str, program: &Command, pool: &Pool, run_ms: u64) -> Result<Self> {
        let mut command = copy(program);
        command.env("SNOWMINT_STATE_DIR", pool.folder).args([pool.leaser, pool.workers]);
        command.arg(pool.lease_ttl_ms.to_string()).arg(run_ms.to_string());
        Self::start(name, command, Kind::Snowflake)
    }

    pub fn uuids(name: &str, program: &Command, run_ms: u64) -> Result<Self> {
        let mut command = copy(program);
        command.arg(run_ms.to_string());
        Self::start(name, command, Kind::Uuid)
    }

    fn start(name: &str, mut command: Command, kind: Kind) -> Result<Self> {
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn();
        let mut process = Process(child.with_context(|| format!("cannot start {command:?}"))?);
        let output = process.0.stdout.take().context("the output is piped")?;
        let has_minted = Arc::new(AtomicBool::new(false));
        let reader = thread::spawn({
            let (name, has_minted) = (name.to_owned(), has_minted.clone());
            move || collect(name, kind, output, |_| has_minted.store(true, Ordering::Relaxed))
        });
        Ok(Self { name: name.to_owned(), process, has_minted, reader })
    }

    fn has_minted(&self) -> bool {
        self.has_minted.load(Ordering::Relaxed)
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.process.0.try_wait()?.is_some())
    }

    pub fn wait_until_minting(&mut self) -> Result<()> {
        self.wait_until("mint", |minter| Ok(minter.has_minted() || minter.reader.is_finished()))?;
        ensure!(self.has_minted(), "{} ended without minting", self.name);
        Ok(())
    }

    /// Waits for a clean exit.
    pub fn finish(mut self) -> Result<Harvest> {
        self.wait_until("end", Self::has_ended)?;
        self.harvest(false)
    }

    /// Ends it with SIGKILL. It may have ended cleanly just before, but in no other way.
    pub fn kill(mut self) -> Result<Harvest> {
        self.process.0.kill()?;
        self.harvest(true)
    }

    fn harvest(mut self, was_sent_kill: bool) -> Result<Harvest> {
        let status = self.process.0.wait()?;
        let harvest = self.reader.join().map_err(|_| anyhow!("the reader panicked"))?;
        // First, because a reader that gives up breaks the minter's pipe.
        let harvest = harvest.with_context(|| format!("in the output of {}", self.name))?;
        let killed = was_sent_kill && is_from_kill(status);
        ensure!(status.success() || killed, "{} failed with {status}", self.name);
        Ok(harvest)
    }

    fn wait_until(&mut self, act: &str, done: impl Fn(&mut Self) -> Result<bool>) -> Result<()> {
        wait_until(&format!("{} to {act}", self.name), || done(self))
    }
}

#[cfg(unix)]
fn is_from_kill(status: ExitStatus) -> bool {
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(libc::SIGKILL)
}

/// Windows has no signals, and `Child::kill` gives the process this status.
#[cfg(not(unix))]
fn is_from_kill(status: ExitStatus) -> bool {
    status.code() == Some(1)
}

/// A child that does not outlive a chore that fails.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn copy(program: &Command) -> Command {
    let mut command = Command::new(program.get_program());
    command.args(program.get_args());
    for (name, value) in program.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    if let Some(folder) = program.get_current_dir() {
        command.current_dir(folder);
    }
    command
}

/// Reads to the end. An ID that a kill cut in two is left out. `on_read` gets the
/// latest ID after each read.
pub fn collect(
    name: String,
    kind: Kind,
    mut output: impl Read,
    on_read: impl Fn(u128),
) -> Result<Harvest> {
    let (mut ledger, mut ascent) = (Ledger::default(), Ascent::default());
    let mut buffer = vec![0; 1 << 16];
    let (mut unused, mut count, mut ids_per_second) = (0, 0, 0.0);
    let mut first_read = None;
    loop {
        let filled = match output.read(&mut buffer[unused..])? {
            0 => break,
            read => unused + read,
        };
        let (ids, rest) = match kind {
            Kind::Snowflake => {
                let (ids, rest) = buffer[..filled].as_chunks();
                for id in ids.iter().copied().map(u64::from_ne_bytes) {
                    ascent.add(id.into())?;
                    ledger.add(id);
                }
                (ids.len(), rest.len())
            }
            Kind::Uuid => {
                let (ids, rest) = buffer[..filled].as_chunks();
                ids.iter().try_for_each(|&id| ascent.add(u128::from_be_bytes(id)))?;
                (ids.len(), rest.len())
            }
        };
        buffer.copy_within(filled - rest..filled, 0);
        unused = rest;
        count += ids as u64;
        ascent.last().into_iter().for_each(&on_read);
        // Counted from the first output, which leaves out the time that a runtime takes to start.
        match first_read {
            None => first_read = Some((Instant::now(), count)),
            Some((at, before)) => {
                ids_per_second = (count - before) as f64 / at.elapsed().as_secs_f64()
            }
        }
    }
    Ok(Harvest { name, kind, count, last: ascent.last(), ledger, ids_per_second })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(kind: Kind, output: impl Read) -> Result<Harvest> {
        collect("test".into(), kind, output, drop)
    }

    fn shell(script: &str) -> Minter {
        let mut program = Command::new("sh");
        program.args(["-c", script]);
        Minter::uuids("script", &program, 0).unwrap()
    }

    #[test]
    fn an_id_that_spans_two_reads_is_whole_and_one_cut_short_is_dropped() {
        let bytes = [1_u64, 1 << 40, 1 << 50].map(u64::to_ne_bytes).concat();
        let harvest = read(Kind::Snowflake, bytes[..11].chain(&bytes[11..23])).unwrap();
        assert_eq!((harvest.count, harvest.last), (2, Some(1 << 40)));
    }

    #[test]
    fn a_repeated_uuid_is_a_failure() {
        assert!(read(Kind::Uuid, &[7; 32][..]).is_err());
    }

    #[test]
    fn processes_that_write_the_same_snowflake_id_are_caught() {
        let twins = [(); 2].map(|()| read(Kind::Snowflake, &[7; 8][..]).unwrap().ledger);
        assert!(Ledger::check_distinct(&twins).is_err());
    }

    #[test]
    fn a_minter_that_fails_is_not_taken_for_a_killed_one() {
        let mut failed = shell("exit 1");
        failed.wait_until("end", Minter::has_ended).unwrap();
        assert!(failed.kill().is_err());
        assert!(shell("exec sleep 60").kill().is_ok());
    }
}
