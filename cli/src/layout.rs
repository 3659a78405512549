//! `snowmint bounds` and `snowmint layout`: questions about a layout, which need no lease.

use std::io::Write;

use clap::Args;
use snowmint::{Layout, binding};

use crate::options::LayoutOption;
use crate::report::Outcome;

#[derive(Args)]
pub struct Bounds {
    /// An RFC 3339 time with its zone, a date (midnight UTC), or Unix milliseconds
    #[arg(allow_negative_numbers = true)]
    time: String,
    #[command(flatten)]
    layout: LayoutOption,
}

impl Bounds {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        let (least, greatest) = self.layout.parse()?.bounds(self.time.as_str())?;
        Ok(writeln!(out, "{least}\n{greatest}")?)
    }
}

#[derive(Args)]
#[command(after_help = presets_help())]
pub struct Describe {
    /// A preset, a spec string such as worker=8,sequence=14, or both: twitter,epoch=2015-01-01
    #[arg(env = "SNOWMINT_LAYOUT", hide_env_values = true, default_value = "default")]
    layout: String,
}

impl Describe {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        let layout: Layout = self.layout.parse()?;
        let rows = [
            ("spec", layout.to_string()),
            ("epoch", time(layout.epoch_ms())),
            ("end", time(layout.end_ms())),
            ("tick", format!("{} ms", layout.tick_ms())),
            ("time", format!("{} bits", layout.time_bits())),
            ("worker", field(layout.worker_bits(), layout.max_worker())),
            ("datacenter", format!("{} bits of the worker", layout.datacenter_bits())),
            ("sequence", field(layout.sequence_bits(), layout.max_sequence())),
            ("order", layout.order().to_string()),
        ];
        for (name, value) in rows {
            writeln!(out, "{name:<11} {value}")?;
        }
        Ok(())
    }
}

fn presets_help() -> String {
    format!("Presets: {}", Layout::presets().collect::<Vec<_>>().join(", "))
}

fn field(bits: u32, greatest: u64) -> String {
    format!("{bits} bits, 0 to {greatest}")
}

/// A wide layout can outlast the calendar.
fn time(ms: u64) -> String {
    binding::instant(ms.into()).map_or_else(|_| format!("Unix ms {ms}"), |time| time.to_string())
}
