//! `snowmint counters`: an operator's view of a namespace's counters.

use std::io::Write;

use clap::{Args, Subcommand};
use serde_json::json;
use snowmint::store::{Advanced, CounterEntry, Pool};

use crate::options::{COUNTER_STORE, CounterStores, PoolOptions, whole_number};
use crate::report::{Outcome, printable};

#[derive(Subcommand)]
pub enum Counters {
    /// Show each counter, and the greatest number that it has given out
    List {
        /// Print a JSON object a line
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        pool: PoolOptions,
        #[command(flatten)]
        stores: CounterStores,
    },
    /// Raise a counter, or create it, so that every later block is above a number
    Advance(Advance),
}

#[derive(Args)]
pub struct Advance {
    /// The counter
    name: String,
    /// The number to pass. Running processes still use up the blocks that they have in hand
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = whole_number)]
    above: u64,
    /// The counter's first number, in case it must be created [default: 1]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = whole_number)]
    #[arg(env = "SNOWMINT_START", hide_env_values = true)]
    start: Option<u64>,
    /// The distance between its numbers, in case it must be created [default: 1]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = whole_number)]
    #[arg(env = "SNOWMINT_STEP", hide_env_values = true)]
    step: Option<u64>,
    /// Let an empty --counter-store take the place of one that is lost for good. --above must cover
    /// every number that the lost store gave out
    #[arg(long, requires = COUNTER_STORE)]
    replace_lost: bool,
    #[command(flatten)]
    pool: PoolOptions,
    #[command(flatten)]
    stores: CounterStores,
}

impl Counters {
    pub fn run(&self, out: &mut impl Write) -> Outcome {
        match self {
            Self::List { json, pool, stores } => list(pool, stores, *json, out),
            Self::Advance(advance) => advance.run(out),
        }
    }
}

fn list(
    options: &PoolOptions,
    stores: &CounterStores,
    as_json: bool,
    out: &mut impl Write,
) -> Outcome {
    let mut entries = Vec::new();
    for pool in options.open_each(stores)? {
        let found = pool.counters()?;
        if found.is_empty() {
            options.warn_of_none(&pool, "counters");
        }
        entries.extend(found);
    }
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    if as_json {
        return entries.iter().try_for_each(|entry| Ok(writeln!(out, "{}", object(entry))?));
    }
    let header = ["NAME", "START", "STEP", "GREATEST"].map(String::from);
    let rows: Vec<_> = [header].into_iter().chain(entries.iter().map(cells)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let [a, b, c] = [0, 1, 2].map(|column| width(column).unwrap_or_default());
    for [name, start, step, greatest] in &rows {
        writeln!(out, "{name:<a$}  {start:<b$}  {step:<c$}  {greatest}")?;
    }
    Ok(())
}

/// Numbers are strings, as IDs are, since JSON readers round large ones.
fn object(entry: &CounterEntry) -> serde_json::Value {
    let text = |number: Option<u64>| number.map(|number| number.to_string());
    let mut object = json!({
        "name": entry.name,
        "start": text(entry.start),
        "step": text(entry.step),
        "greatest": text(entry.greatest),
        "problem": entry.problem,
    });
    if let Some(place) = entry.place {
        (object["position"], object["stores"]) = (place.position.into(), place.stores.into());
    }
    object
}

fn cells(entry: &CounterEntry) -> [String; 4] {
    let text = |number: Option<u64>| number.map_or("-".into(), |number| number.to_string());
    let last = entry.problem.as_deref().map_or_else(|| text(entry.greatest), printable);
    let place = entry.place.map(|place| format!(" (store {place})")).unwrap_or_default();
    [printable(&entry.name), text(entry.start), text(entry.step), last + &place]
}

impl Advance {
    fn run(&self, out: &mut impl Write) -> Outcome {
        let Self { name, above, start, step, replace_lost, .. } = self;
        let pools = self.pool.open_each(&self.stores)?;
        let Advanced { start, step, next, created, place, .. } =
            Pool::advance_several(&pools, name, *above, *start, *step, *replace_lost)?;
        if let Some(place) = place {
            log::warn!(
                "only store {place} was raised, and the others may still give lower numbers; name \
                 each with --counter-store"
            );
        }
        write!(out, "counter {:?} ", self.name)?;
        if created {
            // A misspelt name or namespace would otherwise leave the real counter low in silence.
            write!(out, "was created with start {start} and step {step}, and ")?;
        }
        Ok(match next {
            Some(next) => writeln!(out, "goes on at {next}"),
            None => writeln!(out, "has no number left"),
        }?)
    }
}
