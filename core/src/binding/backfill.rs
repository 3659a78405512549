//! [`Backfill`], for a binding that waits in its own way and reads a column a part at a time.

use super::options::{self, Given, Naming};
use super::value::Value;
use crate::error::{Result, bail};
pub use crate::generator::at_index;
use crate::{Backfill, BackfillBuilder, Pause, Poll, SnowflakeId, Timestamp, Waiter};

/// Every option, in snake case.
pub const OPTIONS: &[&str] = &[
    "layout",
    "namespace",
    "workers",
    "datacenter",
    "acquire_timeout_ms",
    "max_clock_skew_ms",
    "lazy",
];

/// Sets one option. Numbers and flags may come as text, as from a command line.
pub fn set_option(target: &mut BackfillBuilder, name: &str, value: Value) -> Result<()> {
    match Naming::Snake.find(name, OPTIONS)? {
        "lazy" => *target = target.clone().lazy(Given { name, value }.flag()?),
        _ => options::set_option(&mut target.shared, name, value, Naming::Snake)?,
    }
    Ok(())
}

/// Checks the arguments without waiting for anything. [`poll_open`] does the rest.
pub fn start(builder: BackfillBuilder, leaser: Value) -> Result<Backfill> {
    match leaser {
        Value::Text(store) => builder.begin(store),
        other => bail!(
            InvalidArgument,
            "a backfill needs a store, which knows the workers that were never leased, and {other} \
             is not one; pass \"local\", \"file:///dir\" or a store's URL. Beside a leaser of your \
             own, also set `workers` to numbers that it never grants"
        ),
    }
}

/// One try to finish opening.
pub fn poll_open(backfill: &Backfill, waiter: &mut Waiter) -> Result<Poll<()>> {
    if backfill.is_lazy { Ok(Poll::Ready(())) } else { backfill.poll_claim(waiter) }
}

/// One try to have a claim. Once there is one, no other call waits for the store.
pub fn poll_claim(backfill: &Backfill, waiter: &mut Waiter) -> Result<Poll<()>> {
    backfill.poll_claim(waiter)
}

/// Blocks for `pause`, or for less if the store answers.
pub fn wait(backfill: &Backfill, pause: Pause) {
    backfill.wait(pause);
}

/// One ID, in `shard` if the layout has one.
pub fn at(backfill: &Backfill, shard: Option<u64>, time: Timestamp) -> Result<SnowflakeId> {
    backfill.mint(shard, time)
}

/// Checks a fill's shard, and the lengths of its two columns.
pub fn check_column(
    backfill: &Backfill,
    shard: Option<u64>,
    times: usize,
    ids: usize,
) -> Result<()> {
    backfill.check_column(shard, times, ids)
}

/// Checks the times of a column from the index `start` on, and mints nothing.
pub fn check_part(backfill: &Backfill, start: usize, times: &[Timestamp]) -> Result<()> {
    backfill.check_part(start, times)
}

/// Mints for times that [`check_part`] has passed.
pub fn fill_part(
    backfill: &Backfill,
    shard: Option<u64>,
    start: usize,
    times: &[Timestamp],
) -> Result<Vec<u64>> {
    let mut ids = vec![0; times.len()];
    backfill.fill_part(shard, start, times, &mut ids)?;
    Ok(ids)
}
