//! `snowmint decode`: one line of fields for each ID. A bad ID is reported, and the rest go on.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};

use clap::Args;
use snowmint::{Code, Decoded, Error, Layout, host};

use crate::lines::{Line, Lines, MAX_LINE_BYTES};
use crate::options::LayoutOption;
use crate::pasted;
use crate::report::{self, Failure, Outcome};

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
        let mut printer = Printer { out, json: self.json, any_bad: false };
        if self.ids.is_empty() || self.ids == ["-"] {
            decode_input(&layout, &mut printer)?;
        } else {
            for (id, number) in self.ids.iter().zip(1_u64..) {
                let decoded = pasted::decode(pasted::unwrap(&id.to_string_lossy()), &layout);
                printer.print(format_args!("ID {number}"), decoded)?;
            }
        }
        if printer.any_bad { Err(Failure::Reported) } else { Ok(()) }
    }
}

fn decode_input(layout: &Layout, printer: &mut Printer<impl Write>) -> Outcome {
    let mut lines = Lines::new(io::stdin().lock()).map_err(Failure::Input)?;
    for number in 1_u64.. {
        // Answer before blocking, for a terminal or `tail -f`.
        if !lines.has_line_ready() {
            printer.out.flush()?;
        }
        let decoded = match lines.next_line().map_err(Failure::Input)? {
            None => break,
            Some(Line::Text(text)) => match pasted::unwrap(&text) {
                "" => continue,
                id => pasted::decode(id, layout),
            },
            Some(Line::TooLong) => Err(Error::new(
                Code::InvalidId,
                format!("the line is over {MAX_LINE_BYTES} bytes long; give one ID a line"),
            )),
        };
        printer.print(format_args!("line {number}"), decoded)?;
    }
    Ok(())
}

struct Printer<W> {
    out: W,
    json: bool,
    any_bad: bool,
}

impl<W: Write> Printer<W> {
    fn print(&mut self, place: impl Display, decoded: snowmint::Result<Decoded>) -> Outcome {
        match decoded {
            Ok(decoded) if self.json => Ok(write_json(&mut self.out, &decoded)?),
            Ok(decoded) => Ok(write_text(&mut self.out, &decoded)?),
            Err(error) => {
                self.any_bad = true;
                // Keeps the order of lines where both streams go to one place.
                self.out.flush()?;
                report::say(error.code(), format_args!("{place}: {}", error.message()))
                    .map_err(|_| Failure::Reported)
            }
        }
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
fn write_json(out: &mut impl Write, decoded: &Decoded) -> io::Result<()> {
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
    host::instant(decoded.timestamp_ms.into()).ok()
}

fn numbers(decoded: &Decoded) -> [(&'static str, Option<u64>); 5] {
    [
        ("timestamp_ms", Some(decoded.timestamp_ms)),
        ("worker", decoded.worker),
        ("sequence", decoded.sequence),
        ("datacenter", decoded.datacenter),
        ("machine", decoded.machine),
    ]
}
