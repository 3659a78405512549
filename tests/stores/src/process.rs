//! Child processes that do not outlive their test.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(10);

/// The account that Linux keeps for programs with no rights.
const NOBODY: u32 = 65_534;

/// A server's process. It also ends with the thread that started it, however that ends.
pub struct Process {
    child: Child,
    log: PathBuf,
    last_signal: i32,
}

impl Process {
    /// `last_signal` must end it at once.
    pub fn start(mut command: Command, log: &Path, last_signal: i32) -> Result<Self> {
        let output = File::create(log)?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        #[cfg(target_os = "linux")]
        // SAFETY: `prctl` takes no pointer here, and may be called between a fork and an exec.
        unsafe {
            command.pre_exec(move || match libc::prctl(libc::PR_SET_PDEATHSIG, last_signal) {
                0 => Ok(()),
                _ => Err(io::Error::last_os_error()),
            })
        };
        let child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        Ok(Self { child, log: log.to_owned(), last_signal })
    }

    /// Waits until its log holds `phrase`.
    pub fn wait_for(&mut self, phrase: &str) -> Result<()> {
        let started = Instant::now();
        loop {
            let ended = self.child.try_wait()?;
            let log = String::from_utf8_lossy(&fs::read(&self.log)?).into_owned();
            match ended {
                Some(status) => bail!("the server ended with {status}:\n{log}"),
                None if log.contains(phrase) => return Ok(()),
                None => ensure!(started.elapsed() < PATIENCE, "it never said {phrase:?}:\n{log}"),
            }
            thread::sleep(POLL);
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub(crate) fn signal(&mut self, signal: i32) -> Result<()> {
        // Until we have seen it end, its number cannot pass to another process.
        ensure!(self.child.try_wait()?.is_none(), "the server has ended by itself");
        // SAFETY: `kill` takes no pointer.
        let result = unsafe { libc::kill(self.child.id().try_into()?, signal) };
        ensure!(result == 0, "cannot signal the server: {}", io::Error::last_os_error());
        Ok(())
    }

    /// Asks it to end, and waits until it has.
    pub fn terminate(&mut self) -> Result<ExitStatus> {
        self.signal(libc::SIGTERM)?;
        Ok(self.child.wait()?)
    }

    /// Gives it no chance to save anything.
    pub fn kill(mut self) -> Result<()> {
        self.signal(libc::SIGKILL)?;
        self.child.wait()?;
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.signal(self.last_signal);
        let _ = self.signal(libc::SIGCONT);
        let _ = self.child.wait();
    }
}

/// Repeats `action` until it succeeds.
pub(crate) fn retry<T>(mut action: impl FnMut() -> Result<T>) -> Result<()> {
    let started = Instant::now();
    loop {
        match action() {
            Err(_) if started.elapsed() < PATIENCE => thread::sleep(20 * POLL),
            outcome => return outcome.map(drop),
        }
    }
}

/// Runs a client to its end, and gives what it printed.
pub(crate) fn run(command: &mut Command, input: &str) -> Result<String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
    child.stdin.take().context("the input is piped")?.write_all(input.as_bytes())?;
    let ran = child.wait_with_output()?;
    let (output, errors) = (String::from_utf8(ran.stdout)?, String::from_utf8_lossy(&ran.stderr));
    ensure!(ran.status.success(), "{command:?} ended with {}:\n{output}{errors}", ran.status);
    Ok(output)
}

/// PostgreSQL and PgBouncer refuse to run as root. This gives them `folder` and another user.
pub(crate) fn leave_root(command: &mut Command, folder: &Path) -> Result<()> {
    // SAFETY: `geteuid` takes nothing, and cannot fail.
    if unsafe { libc::geteuid() } == 0 {
        let files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
        for path in files.chain([folder.to_owned()]) {
            std::os::unix::fs::lchown(path, Some(NOBODY), Some(NOBODY))?;
        }
        command.uid(NOBODY).gid(NOBODY);
    }
    Ok(())
}
