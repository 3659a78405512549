//! Keeps the core's log lines until JavaScript takes them. Most arise on a thread that renews a
//! lease, which must not wait for an event loop.
//!
//! An error, such as "has lost writes", that no logger will get is written to standard error. That
//! needs no event loop, so it appears even while that is blocked or ending.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use log::{Level, LevelFilter, Log, Metadata, Record};
use serde_json::{Value as Json, json};
use slab::Slab;

/// While this many lines wait for a logger, it gets no newer ones.
const MAX_WAITING: usize = 1000;

/// One for each instance of the package, on any thread, that has had a logger.
static QUEUES: Mutex<Slab<Queue>> = Mutex::new(Slab::new());

struct Queue {
    has_logger: bool,
    lines: Vec<(Level, String)>,
    notify: Box<dyn Fn() + Send>,
}

struct Logger;

/// Each engine has its own copy of `log`, so this is no other library's logger.
pub fn install() {
    // Each worker thread that loads the addon comes here again.
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(LevelFilter::Error);
    }
}

/// `notify` is called, on any thread, when the queue is no longer empty. It must return at once.
pub fn open_queue(notify: impl Fn() + Send + 'static) -> usize {
    install();
    log::set_max_level(LevelFilter::Debug);
    queues().insert(Queue { has_logger: true, lines: Vec::new(), notify: Box::new(notify) })
}

/// For a thread that runs no more JavaScript.
pub fn close_queue(queue: usize) {
    let lines = queues().try_remove(queue).map(|queue| queue.lines).unwrap_or_default();
    lines.iter().for_each(|(level, message)| print_if_error(*level, message));
}

/// Empties a queue, as pairs of a level and a message.
pub(crate) fn take(queue: usize, wants_more: bool) -> Json {
    let mut queues = queues();
    let Some(queue) = queues.get_mut(queue) else { return json!([]) };
    queue.has_logger = wants_more;
    let describe =
        |(level, message): (Level, _)| json!([level.as_str().to_ascii_lowercase(), message]);
    queue.lines.drain(..).map(describe).collect()
}

fn queues() -> MutexGuard<'static, Slab<Queue>> {
    QUEUES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn print_if_error(level: Level, message: &str) {
    if level == Level::Error {
        // One write, so that lines never mix. Nobody can be told if it fails.
        let _ = io::stderr().write_all(format!("snowmint: {message}\n").as_bytes());
    }
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().starts_with("snowmint")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let (level, message) = (record.level(), record.args().to_string());
        let mut is_kept = false;
        for (_, queue) in queues().iter_mut() {
            if queue.has_logger && queue.lines.len() < MAX_WAITING {
                queue.lines.push((level, message.clone()));
                is_kept = true;
                if queue.lines.len() == 1 {
                    (queue.notify)();
                }
            }
        }
        if !is_kept {
            print_if_error(level, &message);
        }
    }

    fn flush(&self) {}
}
