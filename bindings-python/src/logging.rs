//! Carries the core's log lines to the logger "snowmint".
//!
//! The thread that logs is usually the one that renews a lease. It must not wait for a handler,
//! which may be slow, or be locked by a caller who is waiting for that very lease. So it only
//! queues the line, and a second thread, which lives while lines wait, takes it to Python.

use std::collections::VecDeque;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use log::{Level, LevelFilter, Log, Metadata, Record};
use pyo3::prelude::*;
use snowmint::binding::{self, PerProcess};

use crate::imports::{LOG, LOGS_DEBUG};
use crate::lifecycle;

/// While this many lines wait for a handler, newer ones are dropped.
const MAX_WAITING: usize = 1000;

/// A handler that is stuck must not hold up a close or the exit.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// Called for each new generator, since importing does nothing.
pub fn connect(py: Python<'_>) -> PyResult<()> {
    // Asked here, because the thread that logs cannot ask, and most lines are of this level.
    let wants_debug = LOGS_DEBUG.call(py, ())?.is_truthy()?;
    // Made while attached, so that `os.fork` cannot copy it half made.
    queue();
    // It fails when it has been done before.
    let _ = log::set_logger(&QueueingLogger);
    log::set_max_level(if wants_debug { LevelFilter::Debug } else { LevelFilter::Info });
    Ok(())
}

/// Waits, without the GIL, until the handlers have had every line.
pub fn flush(py: Python<'_>) {
    py.detach(|| QueueingLogger.flush());
}

#[derive(Default)]
struct LogQueue {
    pending: Mutex<Pending>,
    emptied: Condvar,
}

#[derive(Default)]
struct Pending {
    lines: VecDeque<(Level, String)>,
    has_thread: bool,
}

/// A forked child starts with an empty one: the parent delivers its own lines.
fn queue() -> &'static LogQueue {
    static QUEUE: LazyLock<PerProcess<LogQueue>> =
        LazyLock::new(|| PerProcess::new(LogQueue::default()));
    QUEUE.get(|_| LogQueue::default())
}

impl LogQueue {
    fn lock(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The next line to deliver. Without one, the thread must end.
    fn take(&self) -> Option<(Level, String)> {
        let mut pending = self.lock();
        let line = pending.lines.pop_front();
        if line.is_none() {
            pending.has_thread = false;
            self.emptied.notify_all();
        }
        line
    }
}

struct QueueingLogger;

impl Log for QueueingLogger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("snowmint") && lifecycle::allows_callbacks()
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let line = (record.level(), record.args().to_string());
        let mut pending = queue().lock();
        if pending.lines.len() < MAX_WAITING {
            pending.lines.push_back(line);
        }
        // If no thread can start, the next line tries again.
        pending.has_thread =
            pending.has_thread || binding::spawn_without_signals(deliver_lines).is_ok();
    }

    fn flush(&self) {
        let queue = queue();
        let is_busy = |pending: &mut Pending| pending.has_thread;
        drop(queue.emptied.wait_timeout_while(queue.lock(), FLUSH_TIMEOUT, is_busy));
    }
}

fn deliver_lines() {
    while let Some((level, message)) = queue().take() {
        lifecycle::attach(|py| {
            if let Err(error) = LOG.call(py, (python_level(level), message)) {
                error.write_unraisable(py, None);
            }
        });
    }
}

fn python_level(level: Level) -> u8 {
    match level {
        Level::Error => 40,
        Level::Warn => 30,
        Level::Info => 20,
        Level::Debug | Level::Trace => 10,
    }
}
