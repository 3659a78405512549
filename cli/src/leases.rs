//! `snowmint leases`: an operator's view of a pool.

use std::io::Write;

use clap::Subcommand;
use serde_json::json;
use snowmint::store::WorkerEntry;

use crate::options::{PoolOptions, whole_number};
use crate::report::{Outcome, printable};

#[derive(Subcommand)]
pub enum Leases {
    /// Show each worker that has ever been leased
    List {
        /// Print a JSON object a line
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        pool: PoolOptions,
    },
    /// Take a worker back from a holder that is gone
    Release {
        /// The worker's number
        #[arg(allow_negative_numbers = true, value_parser = whole_number)]
        worker: u64,
        /// Release an unexpired or corrupt lease. IDs can repeat if its holder still runs
        #[arg(long)]
        force: bool,
        /// The time in the holder's last ID, if that can be ahead of the clock, as a database's can
        #[arg(long, value_name = "TIME", requires = "force")]
        after: Option<String>,
        #[command(flatten)]
        pool: PoolOptions,
    },
}

impl Leases {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        match self {
            Self::List { json, pool } => list(pool, *json, out),
            Self::Release { worker, force, after, pool } => {
                release(pool, *worker, *force, after.as_deref(), out)
            }
        }
    }
}

fn list(options: &PoolOptions, as_json: bool, out: &mut impl Write) -> Outcome {
    let pool = options.open()?;
    let entries = pool.list()?;
    if entries.is_empty() {
        options.warn_of_none(&pool, "leases");
    }
    if as_json {
        return entries.iter().try_for_each(|entry| Ok(writeln!(out, "{}", object(entry))?));
    }
    write_row(out, ["WORKER", "STATE", "RESERVED_UNTIL", "HOLDER", "DETAIL"].map(String::from))?;
    entries.iter().try_for_each(|entry| write_row(out, cells(entry)))
}

fn object(entry: &WorkerEntry) -> serde_json::Value {
    json!({
        "worker": entry.worker,
        "state": entry.state.as_str(),
        "reserved_until": entry.reserved_until.map(|time| time.to_string()),
        "reserved_until_ms": entry.reserved_until.map(|time| time.as_ms()),
        "holder": entry.holder,
        "label": entry.label,
        "problem": entry.problem,
    })
}

fn cells(entry: &WorkerEntry) -> [String; 5] {
    let stored = |text: Option<&String>| text.map_or("-".into(), |text| printable(text));
    [
        entry.worker.to_string(),
        entry.state.to_string(),
        entry.reserved_until.map_or("-".into(), |time| time.to_string()),
        stored(entry.holder.as_ref()),
        stored(entry.problem.as_ref().or(entry.label.as_ref())),
    ]
}

fn write_row(out: &mut impl Write, [worker, state, until, holder, detail]: [String; 5]) -> Outcome {
    Ok(writeln!(out, "{worker:<6}  {state:<10}  {until:<24}  {holder:<32}  {detail}")?)
}

fn release(
    options: &PoolOptions,
    worker: u64,
    force: bool,
    after: Option<&str>,
    out: &mut impl Write,
) -> Outcome {
    let pool = options.open()?;
    let released = match after {
        Some(time) => pool.release_after(worker, time.parse()?)?,
        None => pool.release(worker, force)?,
    };
    if released.forced {
        log::warn!(
            "worker {worker} was released by force; IDs can repeat if its holder still runs, \
             or had stamped IDs after {}",
            released.reserved_until
        );
    }
    Ok(writeln!(out, "worker {worker} is free after {}", released.reserved_until)?)
}
