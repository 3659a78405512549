//! `snowmint leases`: an operator's view of a pool.

use std::io::Write;

use clap::{Args, Subcommand};
use snowmint::host::{Pool, PoolEntry};

use crate::options::{DEFAULT_LEASER, whole_number};
use crate::report::{Outcome, printable};

#[derive(Subcommand)]
pub enum Leases {
    /// Show each worker that has ever been leased
    List(PoolOptions),
    /// Take a worker back from a holder that is gone
    Release {
        /// The worker's number
        #[arg(allow_negative_numbers = true, value_parser = whole_number)]
        worker: u64,
        /// Release an unexpired or corrupt lease. IDs can repeat if its holder still runs
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        pool: PoolOptions,
    },
}

#[derive(Args)]
pub struct PoolOptions {
    /// The store: local, file:///dir, or an etcd, postgres, redis or zookeeper URL
    #[arg(long, env = "SNOWMINT_LEASER", hide_env_values = true, default_value = DEFAULT_LEASER)]
    leaser: String,
    /// The pool within the store
    #[arg(long, value_name = "NAME", default_value = "default")]
    #[arg(env = "SNOWMINT_NAMESPACE", hide_env_values = true)]
    namespace: String,
}

impl Leases {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        match self {
            Self::List(pool) => list(pool, out),
            Self::Release { worker, force, pool } => release(pool, *worker, *force, out),
        }
    }
}

fn list(options: &PoolOptions, out: &mut impl Write) -> Outcome {
    let pool = Pool::open(&options.leaser, &options.namespace)?;
    let entries = pool.list()?;
    if entries.is_empty() {
        // Most often the user is looking in the wrong place, so say where we looked.
        log::warn!("namespace {:?} of {} has no leases", options.namespace, pool.describe());
    }
    write_row(out, ["WORKER", "STATE", "RESERVED_UNTIL", "HOLDER", "DETAIL"].map(String::from))?;
    entries.iter().try_for_each(|entry| write_row(out, cells(entry)))
}

fn cells(entry: &PoolEntry) -> [String; 5] {
    let stored = |text: Option<&String>| text.map_or("-".into(), |text| printable(text));
    [
        entry.worker.to_string(),
        entry.state.into(),
        entry.reserved_until.map_or("-".into(), |time| time.to_string()),
        stored(entry.holder.as_ref()),
        stored(entry.problem.as_ref().or(entry.label.as_ref())),
    ]
}

fn write_row(out: &mut impl Write, [worker, state, until, holder, detail]: [String; 5]) -> Outcome {
    Ok(writeln!(out, "{worker:<6}  {state:<10}  {until:<24}  {holder:<32}  {detail}")?)
}

fn release(options: &PoolOptions, worker: u64, force: bool, out: &mut impl Write) -> Outcome {
    let released = Pool::open(&options.leaser, &options.namespace)?.release(worker, force)?;
    if released.forced {
        log::warn!(
            "worker {worker} was released by force; IDs can repeat if its holder still runs, \
             or had stamped IDs after {}",
            released.reserved_until
        );
    }
    Ok(writeln!(out, "worker {worker} is free after {}", released.reserved_until)?)
}
