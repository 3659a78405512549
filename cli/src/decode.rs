//! `snowmint decode`: one line of fields for each ID.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};

use clap::Args;
use snowmint::{Decoded, binding};

use crate::options::LayoutOption;
use crate::report::Outcome;
use crate::{inputs, pasted};

#[derive(Args)]
pub struct Decode {
    /// Snowflake IDs or UUIDv7s; with none or -, one a line from standard input
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<OsString>,
    #[command(flatten)]
    layout: LayoutOption,
    /// Print a JSON object a line, with the ID as a string
    #[arg(long)]
    json: bool,
}

impl Decode {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        let layout = self.layout.parse()?;
        inputs::answer_each(&self.ids, out, |text, out| {
            let decoded = snowmint::decode(text, &layout).map_err(|e| pasted::explain(text, e))?;
            Ok(if self.json { write_json(out, &decoded) } else { write_text(out, &decoded) }?)
        })
    }
}

fn write_text(out: &mut impl Write, decoded: &Decoded) -> io::Result<()> {
    write!(out, "{}", decoded.id)?;
    if let Some(time) = calendar_time(decoded) {
        write!(out, " time={time}")?;
    }
    for (name, number) in numbers(decoded) {
        if let Some(number) = number {
            write!(out, " {name}={number}")?;
        }
    }
    writeln!(out)
}

/// No ID or time holds a character that JSON escapes.
pub fn write_json(out: &mut impl Write, decoded: &Decoded) -> io::Result<()> {
    write!(out, r#"{{"id":"{}""#, decoded.id)?;
    match calendar_time(decoded) {
        Some(time) => write!(out, r#","time":"{time}""#)?,
        None => write!(out, r#","time":null"#)?,
    }
    for (name, number) in numbers(decoded) {
        match number {
            Some(number) => write!(out, r#","{name}":{number}"#)?,
            None => write!(out, r#","{name}":null"#)?,
        }
    }
    writeln!(out, "}}")
}

/// Nothing for a time beyond the calendar.
fn calendar_time(decoded: &Decoded) -> Option<impl Display> {
    binding::instant(decoded.timestamp_ms.into()).ok()
}

fn numbers(decoded: &Decoded) -> impl Iterator<Item = (&'static str, Option<u64>)> {
    [
        ("timestamp_ms", Some(decoded.timestamp_ms)),
        ("worker", decoded.worker),
        ("sequence", decoded.sequence),
        ("datacenter", decoded.datacenter),
        ("machine", decoded.machine),
    ]
    .into_iter()
    .chain(decoded.shard.map(|shard| ("shard", Some(shard))))
}
