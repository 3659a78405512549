//! `snowmint decode`: the fields of each ID.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};

use clap::Args;
use snowmint::{Decoded, Layout, binding};

use crate::conversion::{Conversion, Refusal};
use crate::inputs::Input;
use crate::options::LayoutOption;
use crate::pasted;
use crate::progress::Progress;
use crate::report::Outcome;

#[derive(Args)]
pub struct Decode {
    /// Snowflake IDs, TSIDs, UUIDs of version 1, 6 or 7, TypeIDs or ULIDs; with none or -, one a line from standard input
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<OsString>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    layout: LayoutOption,
    /// Print a JSON object a line, with the ID as a string
    #[arg(long, conflicts_with = "column")]
    json: bool,
}

impl Decode {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        let decoding = Decoding { layout: self.layout.parse()?, as_json: self.json };
        self.input.convert(&self.ids, decoding, Progress::hidden(), out)
    }
}

struct Decoding {
    layout: Layout,
    as_json: bool,
}

impl Decoding {
    fn has_shard(&self) -> bool {
        self.layout.shard_bits() > 0
    }
}

impl Conversion for Decoding {
    type Value = Decoded;

    fn convert(&self, text: &str) -> Result<Decoded, Refusal> {
        Ok(snowmint::decode(text, &self.layout).map_err(|error| pasted::explain(text, error))?)
    }

    fn write_line(&self, decoded: &Decoded, out: &mut impl Write) -> io::Result<()> {
        if self.as_json { write_json(out, decoded) } else { write_text(out, decoded) }
    }

    fn columns(&self) -> Vec<&'static str> {
        let shard = self.has_shard().then_some("shard");
        ["time", "timestamp_ms", "worker", "sequence"].into_iter().chain(shard).collect()
    }

    fn write_cells(
        &self,
        decoded: &Decoded,
        delimiter: char,
        out: &mut impl Write,
    ) -> io::Result<()> {
        write_cell(calendar_time(decoded), delimiter, out)?;
        let numbers = [Some(decoded.timestamp_ms), decoded.worker, decoded.sequence];
        let shard = self.has_shard().then_some(decoded.shard);
        numbers.into_iter().chain(shard).try_for_each(|number| write_cell(number, delimiter, out))
    }
}

fn write_cell(
    value: Option<impl Display>,
    delimiter: char,
    out: &mut impl Write,
) -> io::Result<()> {
    match value {
        Some(value) => write!(out, "{delimiter}{value}"),
        None => write!(out, "{delimiter}"),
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
pub fn calendar_time(decoded: &Decoded) -> Option<impl Display> {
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
