//! A paced minter and the child that it may fork, each with a pipe of its own.

use std::fs::{self, File};
use std::io::{self, PipeReader};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tempfile::NamedTempFile;

use super::Program;
use super::clock::{Faketime, true_ms};
use crate::system::minter::{self, Harvest, Kind};

/// Far longer than a resident lasts. It ends a forked child whose chore was killed.
const LONGEST_RUN_MS: u64 = 20 * 60 * 1000;

/// One more than there are languages, for a forked child.
const WORKERS: &str = "0-4";
pub const LAST_WORKER: u64 = 4;

/// A tick's sequence starts at 0, so two holders of one worker collide in any tick that both use.
/// A few IDs in every millisecond therefore find as much as full speed does.
const IDS_PER_MS: u64 = 300;

/// Lets IDs gather in the pipe, which saves most of the reader's wake-ups.
const READ_PAUSE: Duration = Duration::from_millis(5);

/// Where a forked child writes.
const CHILD_DESCRIPTOR: i32 = 3;

/// How an open may fail while the store is away or the pool is full.
const REFUSALS: [&str; 2] = ["store_unavailable", "no_free_worker"];

/// For a system clock that a time daemon steps a little.
const LEAD_SLACK_MS: i64 = 50;

pub struct Terms<'a> {
    pub leaser: &'a str,
    pub workers: &'a str,
    pub span_ms: u64,
    pub run_ms: u64,
    pub wrong_clock: Option<(&'a Faketime, i64)>,
}

impl<'a> Terms<'a> {
    /// Of one that runs until it is killed.
    pub fn resident(leaser: &'a str, span_ms: u64) -> Self {
        Self { leaser, workers: WORKERS, span_ms, run_ms: LONGEST_RUN_MS, wrong_clock: None }
    }
}

pub struct Family {
    pub name: &'static str,
    /// How far its clock is ahead.
    pub offset_ms: i64,
    group: Group,
    parent: Stream,
    child: Stream,
    has_parent: bool,
    has_child: bool,
    errors: NamedTempFile,
}

impl Family {
    /// It also ends with the thread that started it.
    pub fn start((name, program): &Program, terms: &Terms) -> Result<Self> {
        let mut command = minter::copy(program);
        command.args([terms.leaser, terms.workers]);
        command.args([terms.span_ms, terms.run_ms, IDS_PER_MS].map(|number| number.to_string()));
        let offset_ms = terms.wrong_clock.map_or(0, |(faketime, offset_ms)| {
            faketime.shift(&mut command, offset_ms);
            offset_ms
        });
        let ((parent, parent_end), (child, child_end)) = (io::pipe()?, io::pipe()?);
        let errors = NamedTempFile::new()?;
        command.stdin(Stdio::null()).stdout(parent_end).stderr(File::create(&errors)?);
        // SAFETY: the calls take no pointer, and may be made between a fork and an exec.
        unsafe {
            command.pre_exec(move || {
                // Ctrl-C does not reach its group.
                #[cfg(target_os = "linux")]
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                // `dup2` keeps close-on-exec if the pipe already has this number.
                let is_given = libc::dup2(child_end.as_raw_fd(), CHILD_DESCRIPTOR) != -1
                    && libc::fcntl(CHILD_DESCRIPTOR, libc::F_SETFD, 0) != -1;
                if is_given { Ok(()) } else { Err(io::Error::last_os_error()) }
            })
        };
        let leader = command.process_group(0).spawn();
        let leader = leader.with_context(|| format!("cannot start {command:?}"))?;
        Ok(Self {
            name,
            offset_ms,
            group: Group { leader, status: None, has_faketime: offset_ms != 0 },
            parent: Stream::read(name.to_string(), parent),
            child: Stream::read(format!("the child of {name}"), child),
            has_parent: true,
            has_child: false,
            errors,
        })
    }

    pub fn stop(&self) -> Result<()> {
        self.group.signal_all(libc::SIGSTOP)
    }

    pub fn resume(&self) -> Result<()> {
        self.group.signal_all(libc::SIGCONT)
    }

    /// Node has no `fork`, and there is a pipe for only one child.
    pub fn can_fork(&self) -> bool {
        self.name != "node" && !self.has_child
    }

    /// Only once it has minted, and so has set its handler.
    pub fn fork(&mut self) -> Result<()> {
        self.has_child = true;
        self.group.signal_leader(libc::SIGUSR1)
    }

    /// If there is a child, it goes on alone, as a daemon does.
    pub fn orphan_child(&mut self) -> Result<()> {
        if self.has_child && std::mem::take(&mut self.has_parent) {
            self.group.signal_leader(libc::SIGKILL)?;
        }
        Ok(())
    }

    fn living(&self) -> impl Iterator<Item = &Stream> {
        let parent = self.has_parent.then_some(&self.parent);
        parent.into_iter().chain(self.has_child.then_some(&self.child))
    }

    pub fn has_minted(&self) -> bool {
        self.parent.seen.last_ms.load(Relaxed) > 0
    }

    /// Whether each of its processes has minted an ID after that true time.
    pub fn has_minted_after(&self, true_ms: i64) -> bool {
        self.living().all(|stream| stream.seen.last_ms.load(Relaxed) - self.offset_ms > true_ms)
    }

    /// An ID from the future proves a clock that is ahead. [`Self::end`] proves one that is behind.
    pub fn has_shown_its_clock(&self) -> bool {
        self.offset_ms <= 0 || self.living().all(|stream| stream.seen.lead_ms.load(Relaxed) > 0)
    }

    pub fn has_lost_a_process(&self) -> bool {
        self.living().any(|stream| stream.reader.is_finished())
    }

    pub fn errors(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.errors).unwrap_or_default()).into_owned()
    }

    /// Kills all its processes. One may have ended by itself, or have been refused at its open.
    pub fn end(mut self) -> Result<Vec<Harvest>> {
        let (status, errors) = (self.group.end()?, self.errors());
        let harvests = [self.parent.finish(self.offset_ms)?, self.child.finish(self.offset_ms)?];
        let was_refused = status.code() == Some(1)
            && harvests[0].count == 0
            && REFUSALS.iter().any(|code| errors.contains(code));
        let is_expected = status.success() || status.signal() == Some(libc::SIGKILL) || was_refused;
        ensure!(is_expected, "{} failed with {status}:\n{errors}", self.name);
        Ok(harvests.into_iter().filter(|harvest| harvest.count > 0).collect())
    }
}

/// A process group. Until its leader is reaped, its number cannot pass to another process.
struct Group {
    leader: Child,
    status: Option<ExitStatus>,
    has_faketime: bool,
}

impl Group {
    fn signal_leader(&self, signal: i32) -> Result<()> {
        kill(self.leader.id().try_into()?, signal)
    }

    fn signal_all(&self, signal: i32) -> Result<()> {
        kill(-i32::try_from(self.leader.id())?, signal)
    }

    fn end(&mut self) -> Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        self.signal_all(libc::SIGKILL)?;
        let status = *self.status.insert(self.leader.wait()?);
        if self.has_faketime {
            snowmint_store_tests::tidy_after_faketime(self.leader.id());
        }
        Ok(status)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

fn kill(target: i32, signal: i32) -> Result<()> {
    // SAFETY: `kill` takes no pointer.
    let result = unsafe { libc::kill(target, signal) };
    ensure!(result == 0, "cannot signal a minter: {}", io::Error::last_os_error());
    Ok(())
}

/// The output of one process.
struct Stream {
    seen: Arc<Seen>,
    reader: JoinHandle<Result<Harvest>>,
}

struct Seen {
    /// The time in the latest ID, or 0.
    last_ms: AtomicI64,
    /// The most by which an ID's time was ahead of the true time at which it was read.
    lead_ms: AtomicI64,
}

impl Stream {
    fn read(name: String, pipe: PipeReader) -> Self {
        let seen = Arc::new(Seen { last_ms: 0.into(), lead_ms: i64::MIN.into() });
        let on_read = {
            let seen = seen.clone();
            move |id| {
                let id_ms = minter::time_of(id);
                seen.lead_ms.fetch_max(id_ms - true_ms(), Relaxed);
                seen.last_ms.store(id_ms, Relaxed);
                thread::sleep(READ_PAUSE);
            }
        };
        let reader = thread::spawn(move || {
            let harvest = minter::collect(name.clone(), Kind::Snowflake, pipe, on_read);
            harvest.with_context(|| format!("in the output of {name}"))
        });
        Self { seen, reader }
    }

    fn finish(self, offset_ms: i64) -> Result<Harvest> {
        let harvest = self.reader.join().map_err(|_| anyhow!("the reader panicked"))??;
        let (name, lead_ms) = (&harvest.name, self.seen.lead_ms.load(Relaxed));
        ensure!(
            lead_ms <= offset_ms + LEAD_SLACK_MS,
            "the clock of {name} was to be {offset_ms} ms off, and an ID of it was {lead_ms} ms off"
        );
        Ok(harvest)
    }
}
