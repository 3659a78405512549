//! Runs steps side by side, so that builds use the cores while suites sleep.
//!
//! Each step is a process of its own. That keeps its output in one piece, and gives it a priority
//! and a CPU time.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io, mem};

use anyhow::{Context, Result, anyhow, ensure};
use tempfile::TempDir;
use xshell::Shell;
use xtask::setup::{self, progress};

use crate::tally::Tally;

/// The argument that makes this program run one step.
pub const RUN_STEP: &str = "step";

pub struct Step {
    pub name: &'static str,
    pub lane: Lane,
    /// The steps that should end first. It runs even if they fail, since it does its own set-up.
    pub after: &'static [&'static str],
    pub run: fn(&Shell, &mut Tally) -> Result<()>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    /// Cargo's work in `target/release`, a folder that it locks.
    Release,
    /// The same in `target/debug`.
    Debug,
    /// The same in `target/wasm`.
    Wasm,
    /// Other compilers, and linters.
    Tools,
    /// Suites and downloads, which spend much of their time waiting.
    Tests,
}

impl Lane {
    fn width(self) -> usize {
        if self == Self::Tests { 2 } else { 1 }
    }

    /// Suites hold short leases, so no build may keep them waiting.
    fn niceness(self) -> &'static str {
        match self {
            Self::Tests => "0",
            Self::Release | Self::Wasm | Self::Debug => "10",
            Self::Tools => "15",
        }
    }
}

/// Runs `steps`. Of those that could start, the first in the list does.
pub fn run(steps: &[&Step]) -> Result<Tally> {
    let (program, in_memory) = (env::current_exe()?, folder_in_memory());
    let (mut waiting, mut running) = (steps.to_vec(), Vec::<Running>::new());
    let (mut tally, mut ended) = (Tally::default(), 0);
    while ended < steps.len() {
        while let Some(at) = next(&waiting, &running.iter().map(|it| it.step).collect::<Vec<_>>()) {
            running.push(Running::start(waiting.remove(at), &program, in_memory.as_ref())?);
        }
        let (process, cpu) = wait_for_any_child()?;
        let at = running.iter().position(|it| it.process == process).context("a strange child")?;
        ended += 1;
        tally.add(running.remove(at).report(cpu, &format!("{ended}/{}", steps.len()))?);
    }
    Ok(tally)
}

/// The first of `waiting` that can start.
fn next(waiting: &[&Step], running: &[&Step]) -> Option<usize> {
    waiting.iter().position(|step| {
        let has_room = running.iter().filter(|it| it.lane == step.lane).count() < step.lane.width();
        has_room && !waiting.iter().chain(running).any(|it| step.after.contains(&it.name))
    })
}

/// Runs `step` in this process, and leaves its counts for the parent.
pub fn run_here(sh: &Shell, step: &Step) -> Result<()> {
    let mut tally = Tally::default();
    if let Err(error) = (step.run)(sh, &mut tally) {
        tally.check(step.name, Err(error));
    }
    Ok(fs::write(file(step, "json"), serde_json::to_vec(&tally)?)?)
}

fn file(step: &Step, extension: &str) -> PathBuf {
    setup::target().join("logs").join(step.name).with_extension(extension)
}

struct Running<'a> {
    step: &'a Step,
    process: u32,
    started: Instant,
}

impl<'a> Running<'a> {
    fn start(step: &'a Step, program: &Path, in_memory: Option<&TempDir>) -> Result<Self> {
        progress(&format!("starting {}", step.name));
        fs::create_dir_all(setup::target().join("logs"))?;
        // Emptied, so that an earlier run's counts cannot stand in for a step that crashes.
        File::create(file(step, "json"))?;
        let log = File::create(file(step, "log"))?;
        let mut command = Command::new("nice");
        command.args(["-n", step.lane.niceness()]).arg(program).args([RUN_STEP, step.name]);
        if let (Lane::Tests, Some(folder)) = (step.lane, in_memory) {
            command.env("TMPDIR", folder.path());
        }
        let child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?;
        Ok(Self { step, process: child.id(), started: Instant::now() })
    }

    /// Shows all the output of a step that failed, and only the counts of another.
    fn report(self, cpu: Duration, place: &str) -> Result<Tally> {
        let counts = serde_json::from_slice(&fs::read(file(self.step, "json"))?);
        let tally = counts.unwrap_or_else(|_| {
            let mut crashed = Tally::default();
            crashed.check(self.step.name, Err(anyhow!("the step ended without its counts")));
            crashed
        });
        let (name, wall, cpu) = (self.step.name, self.started.elapsed().as_secs(), cpu.as_secs());
        let verdict = if tally.has_failures() { "FAILED" } else { "finished" };
        progress(&format!("{place} {verdict} {name} in {wall} s, with {cpu} s of CPU"));
        for line in String::from_utf8_lossy(&fs::read(file(self.step, "log"))?).lines() {
            let is_count = line.starts_with("==> ") && !line.starts_with("==> [");
            if is_count || tally.has_failures() {
                eprintln!("    {line}");
            }
        }
        Ok(tally)
    }
}

/// The child's number, and the CPU time that it and its own children used.
fn wait_for_any_child() -> Result<(u32, Duration)> {
    // SAFETY: the record holds only integers, and the call gets a valid pointer to it.
    let (process, usage) = unsafe {
        let mut usage = mem::zeroed();
        (libc::wait4(-1, std::ptr::null_mut(), 0, &mut usage), usage)
    };
    ensure!(process > 0, "cannot wait for a step: {}", io::Error::last_os_error());
    Ok((process.try_into()?, setup::cpu_time(&usage)))
}

/// A place for the suites' temporary files. On a disk that a build is writing to, one `fsync` can
/// outlast a short lease. There is none where `/dev/shm` is small or bars programs, as in Docker.
fn folder_in_memory() -> Option<TempDir> {
    const NEEDED_BYTES: u64 = 4 << 30;
    // SAFETY: the record holds only integers, and the call gets valid pointers.
    let free_bytes = unsafe {
        let mut disk: libc::statvfs = mem::zeroed();
        libc::statvfs(c"/dev/shm".as_ptr(), &mut disk);
        disk.f_bavail as u64 * disk.f_frsize as u64
    };
    let folder = tempfile::tempdir_in("/dev/shm").ok().filter(|_| free_bytes >= NEEDED_BYTES)?;
    // As /tmp is, since some servers run as another user.
    fs::set_permissions(&folder, Permissions::from_mode(0o1777)).ok()?;
    let probe = folder.path().join("true");
    fs::copy("/bin/true", &probe).ok()?;
    Command::new(probe).status().ok().map(|_| folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(name: &'static str, lane: Lane, after: &'static [&'static str]) -> Step {
        Step { name, lane, after, run: |_, _| Ok(()) }
    }

    #[test]
    fn a_step_waits_for_those_that_it_names() {
        let (build, test) = (step("a", Lane::Release, &[]), step("b", Lane::Tests, &["a"]));
        assert_eq!(next(&[&test, &build], &[]), Some(1));
        assert_eq!(next(&[&test], &[&build]), None);
        assert_eq!(next(&[&test], &[]), Some(0));
    }

    #[test]
    fn a_full_lane_holds_up_only_its_own_steps() {
        let (build, test) = (step("a", Lane::Debug, &[]), step("b", Lane::Tests, &[]));
        assert_eq!(next(&[&build, &test], &[&build, &test]), Some(1));
        assert_eq!(next(&[&build, &test], &[&build, &test, &test]), None);
    }
}
