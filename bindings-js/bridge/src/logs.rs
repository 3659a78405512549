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
static INBOXES: Mutex<Slab<Inbox>> = Mutex::new(Slab::new());

struct Inbox {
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

/// `notify` is called, on any thread, when the inbox is no longer empty. It must return at once.
pub fn open_inbox(notify: impl Fn() + Send + 'static) -> usize {
    install();
    log::set_max_level(LevelFilter::Debug);
    inboxes().insert(Inbox { has_logger: true, lines: Vec::new(), notify: Box::new(notify) })
}

/// For a thread that runs no more JavaScript.
pub fn close_inbox(inbox: usize) {
    let lines = inboxes().try_remove(inbox).map(|inbox| inbox.lines).unwrap_or_default();
    lines.iter().for_each(|(level, message)| print_if_error(*level, message));
}

/// Empties an inbox, as pairs of a level and a message.
pub(crate) fn take(inbox: usize, wants_more: bool) -> Json {
    let mut inboxes = inboxes();
    let Some(inbox) = inboxes.get_mut(inbox) else { return json!([]) };
    inbox.has_logger = wants_more;
    let describe =
        |(level, message): (Level, _)| json!([level.as_str().to_ascii_lowercase(), message]);
    inbox.lines.drain(..).map(describe).collect()
}

fn inboxes() -> MutexGuard<'static, Slab<Inbox>> {
    INBOXES.lock().unwrap_or_else(PoisonError::into_inner)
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
        for (_, inbox) in inboxes().iter_mut() {
            if inbox.has_logger && inbox.lines.len() < MAX_WAITING {
                inbox.lines.push((level, message.clone()));
                is_kept = true;
                if inbox.lines.len() == 1 {
                    (inbox.notify)();
                }
            }
        }
        if !is_kept {
            print_if_error(level, &message);
        }
    }

    fn flush(&self) {}
}
