//! What snowmint's own bindings build on, so that they hold no rule themselves.
//!
//! **Not for other programs**: anything here may change in any release.

#[cfg(not(target_family = "wasm"))]
pub mod backfill;
#[cfg(all(feature = "http", not(target_family = "wasm")))]
mod block_server;
#[cfg(any(feature = "http", not(target_family = "wasm")))]
pub mod blocks;
#[cfg(not(target_family = "wasm"))]
pub mod doctor;
pub mod instances;
#[cfg(all(feature = "http", not(target_family = "wasm")))]
mod lease_server;
mod options;
#[cfg(feature = "http")]
pub mod remote;
#[cfg(all(test, feature = "http", not(target_family = "wasm")))]
mod tests;
pub mod timers;
mod value;

pub use self::options::{Naming, OPTIONS, set_option};
pub use self::value::{
    Value, count, decode, decode_snowflake, id, id_text, instant, layout, not_a_key, not_a_leaser,
    prefix, snowflake_id, timestamp, uuid, uuid_timestamp_ms, whole,
};
pub use crate::error::guard;
pub use crate::generator::{Generator, InShard};
pub use crate::id::TypeIdText;
pub use crate::lease::{Call, Step};
use crate::open::LeaserChoice;
pub use crate::sequencer::Run;
#[cfg(not(target_family = "wasm"))]
pub use crate::system::fork::PerProcess;
#[cfg(not(target_family = "wasm"))]
pub use crate::system::spawn_without_signals;
pub use crate::uuids::{UuidError, hyphenated, uuid4_bits, uuid7_bits};
use crate::{
    BoxError, Builder, IntoLeaser, Layout, Lease, Pause, Poll, Result, Snowflake, SnowflakeId,
    Timestamp, Waiter,
};

/// Checks the options without waiting for anything. [`Generator::poll_open`] does the rest.
pub fn start(builder: Builder, leaser: impl IntoLeaser) -> Result<Snowflake> {
    builder.start(leaser.into_choice())
}

/// As [`start`], for a leaser that the binding calls itself, through [`step`] and [`reply`].
pub fn start_with_external_leaser(builder: Builder) -> Result<Snowflake> {
    builder.start(LeaserChoice::ExternalCustom)
}

/// A waiter for a thread that must not wait for a store. It still waits for the next tick.
#[inline]
pub fn waiter_for_clock_only() -> Waiter {
    Waiter::for_clock_only()
}

/// Whether the binding must run [`step`] before it polls again, in place of sleeping.
pub fn is_for_leaser_call(pause: Pause) -> bool {
    pause.is_for_leaser_call()
}

/// The next ID of a millisecond that has passed every check. It takes no lock, and runs no user's
/// code. Where it gives nothing, [`Generator::poll`] does the rest.
#[inline(always)]
pub fn next_in_tick(ids: &Snowflake) -> Option<u64> {
    ids.next_in_tick()
}

/// As [`next_in_tick`], for 1 to `want` IDs, and even if the system must be asked for the time.
#[inline]
pub fn run_in_tick(ids: &Snowflake, want: usize) -> Option<Run> {
    ids.run_in_tick(want)
}

/// [`Generator::poll`] of `ids`, or of its [`InShard`] if there is a `shard`.
#[inline]
pub fn poll(
    ids: &Snowflake,
    shard: Option<u64>,
    want: usize,
    waiter: &mut Waiter,
) -> Result<Poll<Run>> {
    match shard {
        Some(shard) => InShard::new(ids, shard)?.poll(want, waiter),
        None => ids.poll(want, waiter),
    }
}

/// Refuses a shard that does not fit `layout`, and none where `layout` has one. Minting checks
/// this too; a caller asks first if it would otherwise lease for nothing.
pub fn check_shard(layout: &Layout, shard: Option<u64>) -> Result<()> {
    layout.check_shard(shard).map(drop)
}

/// [`Layout::compose`], or [`Layout::compose_in_shard`] if there is a `shard`.
pub fn compose(
    layout: &Layout,
    time: Timestamp,
    worker: u64,
    sequence: u64,
    shard: Option<u64>,
) -> Result<SnowflakeId> {
    layout.compose_with(time, worker, sequence, shard)
}

/// Replaces each ID in a copy of the caller's column by its Unix time. In a column that
/// `is_signed`, a negative number is refused. After an error, discard the copy.
pub fn timestamps_ms(layout: &Layout, column: &mut [u64], is_signed: bool) -> Result<()> {
    layout.replace_by_timestamps(column, is_signed)
}

/// How far the system's clock is ahead of the store's, by the reading of the last attempt to lease
/// or renew. `None` before that, and for a generator that does not keep checking a store's clock.
pub fn clock_skew_ms(ids: &Snowflake) -> Option<i64> {
    ids.clock_skew_ms()
}

/// What a binding that calls the leaser itself is to do next.
pub fn step(ids: &Snowflake) -> Step {
    ids.step()
}

/// The outcome of the last [`Step::Call`].
pub fn reply(ids: &Snowflake, reply: Result<Option<Lease>, BoxError>) {
    ids.reply(reply);
}
