//! Everything that goes to standard error, and the exit status.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use log::{Level, Log, Metadata, Record};
use snowmint::Code;
use snowmint::binding::doctor;

use crate::log_line;

const USAGE_STATUS: u8 = 2;

pub type Outcome = Result<(), Failure>;

pub enum Failure {
    Core(snowmint::Error),
    Input(io::Error),
    Output(io::Error),
    /// The system refused something else. The text has the cause and the remedy.
    System(String),
    /// The errors have been shown, and only the status is left to give.
    Reported,
}

impl From<snowmint::Error> for Failure {
    fn from(error: snowmint::Error) -> Self {
        Self::Core(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

/// `variables` are named after an error that one of them may have caused.
pub fn finish(outcome: Outcome, variables: &[String]) -> ExitCode {
    // When standard error fails as well, the status is all that we can give.
    let _ = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        // The reader has all that it wants, as in `snowmint new -n 1000000 | head`.
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => {
            return ExitCode::SUCCESS;
        }
        Err(Failure::Output(error)) => {
            say("io_error", format_args!("cannot write output: {error}"))
        }
        Err(Failure::Input(error)) => say("io_error", format_args!("cannot read input: {error}")),
        Err(Failure::System(message)) => say("io_error", message),
        Err(Failure::Core(error)) if is_about_options(error.code()) && !variables.is_empty() => {
            let (message, variables) = (error.message(), variables.join(", "));
            say(error.code(), format_args!("{message} (set in the environment: {variables})"))
        }
        Err(Failure::Core(error)) => say(error.code(), error.message()),
        Err(Failure::Reported) => Ok(()),
    };
    ExitCode::FAILURE
}

fn is_about_options(code: Code) -> bool {
    matches!(
        code,
        Code::InvalidArgument | Code::InvalidId | Code::LayoutMismatch | Code::Unsupported
    )
}

/// Shows help or the version, or a mistake in the arguments in the form of our other errors.
pub fn usage(error: &clap::Error) -> ExitCode {
    let _ = match error.to_string().strip_prefix("error: ") {
        Some(mistake) => {
            let lines: Vec<_> = without_urls(mistake).lines().map(printable).collect();
            writeln!(io::stderr(), "snowmint: {}: {}", Code::InvalidArgument, lines.join("\n"))
        }
        None => error.print(),
    };
    if error.use_stderr() { USAGE_STATUS.into() } else { ExitCode::SUCCESS }
}

/// The parser quotes a stray argument, and a URL may hold a password.
fn without_urls(message: &str) -> String {
    std::env::args_os().fold(message.to_owned(), |message, argument| {
        match argument.to_string_lossy().split_once("://") {
            Some((_, rest)) => message.replace(&format!("://{rest}"), "://…"),
            None => message,
        }
    })
}

/// Writes `snowmint: kind: message` as one line.
pub fn say(kind: impl Display, message: impl Display) -> io::Result<()> {
    write_line(Level::Error, kind, message)
}

/// As [`say`], for news that is no trouble.
pub fn inform(kind: &str, message: impl Display) {
    let _ = write_line(Level::Info, kind, message);
}

fn write_line(level: Level, kind: impl Display, message: impl Display) -> io::Result<()> {
    let line = log_line::as_json(level, &kind, &message)
        .unwrap_or_else(|| format!("snowmint: {kind}: {}\n", printable(&message.to_string())));
    io::stderr().write_all(line.as_bytes())
}

/// From now on every line is a JSON object, even that of a panic.
pub fn log_as_json() {
    log_line::use_json();
    std::panic::set_hook(Box::new(|panic| drop(say(Code::Internal, panic))));
}

/// Escapes what could drive a terminal or forge a line, for text from a store or an input file.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

/// Sends the warnings of the `log` facade to standard error.
pub fn show_warnings() {
    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(Level::Warn.to_level_filter());
    }
}

struct Warnings;

impl Log for Warnings {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= Level::Warn
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) && !doctor::takes_log_record(record) {
            let _ = write_line(record.level(), "warning", record.args());
        }
    }

    fn flush(&self) {}
}
