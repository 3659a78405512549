//! The form of a line of the log: text for people, or JSON for a collector.

use std::fmt::Display;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{SystemTime, UNIX_EPOCH};

use clap::ValueEnum;
use log::Level;
use serde_json::json;
use snowmint::binding;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

static IS_JSON: AtomicBool = AtomicBool::new(false);

pub fn use_json() {
    IS_JSON.store(true, Relaxed);
}

/// The line with its line feed, or nothing if the log is text.
pub fn as_json(level: Level, kind: impl Display, message: impl Display) -> Option<String> {
    IS_JSON.load(Relaxed).then(|| {
        let level = match level {
            Level::Error => "error",
            Level::Warn => "warning",
            _ => "info",
        };
        let [time, kind, message] =
            [json!(now()), json!(kind.to_string()), json!(message.to_string())];
        format!(r#"{{"time":{time},"level":"{level}","kind":{kind},"message":{message}}}"#) + "\n"
    })
}

/// Nothing if the clock is outside the calendar.
fn now() -> Option<String> {
    let unix_ms = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_millis();
    Some(binding::instant(unix_ms.try_into().ok()?).ok()?.to_string())
}
