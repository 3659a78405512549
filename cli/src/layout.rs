//! `snowmint bounds` and `snowmint layout`: questions about a layout, which need no lease.

use std::io::Write;

use clap::{Args, ValueEnum};
use snowmint::{Id, Layout, binding};

use crate::options::LayoutOption;
use crate::report::Outcome;

#[derive(Args)]
pub struct Bounds {
    /// An RFC 3339 time with its zone, a date (midnight UTC), or Unix milliseconds
    #[arg(allow_negative_numbers = true)]
    time: String,
    /// The kind of ID
    #[arg(long = "type", value_name = "TYPE", default_value = "sortable", ignore_case = true)]
    kind: Kind,
    #[command(flatten)]
    layout: LayoutOption,
}

/// The kinds of `snowmint new` that have bounds.
#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// A 64-bit Snowflake ID of the layout
    Sortable,
    /// A UUID that sorts by time, and has no layout
    Uuid7,
}

impl Bounds {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        let time = self.time.as_str();
        let [least, greatest] = match self.kind {
            Kind::Sortable => <[_; 2]>::from(self.layout.parse()?.bounds(time)?).map(Id::from),
            Kind::Uuid7 => <[_; 2]>::from(snowmint::uuid7_bounds(time)?).map(Id::from),
        };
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
        let has_shard = layout.shard_bits() > 0;
        let shard = has_shard.then(|| ("shard", field(layout.shard_bits(), layout.max_shard())));
        for (name, value) in rows.into_iter().chain(shard) {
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
