//! Prints the core's errors, such as "has lost writes", which no call can report.
//!
//! They arise on the core's threads. Written from there, a line needs no handle on the event loop,
//! and appears even while that is blocked or ending.

use std::io::{self, Write};

use log::{Level, LevelFilter, Log, Metadata, Record};

struct Stderr;

/// The addon has its own copy of `log`, so this is no other library's logger.
pub fn install() {
    // Each worker thread that loads the addon comes here again.
    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(LevelFilter::Error);
    }
}

impl Log for Stderr {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() == Level::Error && metadata.target().starts_with("snowmint")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            // One write, so that lines never mix. Nobody can be told if it fails.
            let _ = io::stderr().write_all(format!("snowmint: {}\n", record.args()).as_bytes());
        }
    }

    fn flush(&self) {}
}
