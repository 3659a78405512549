//! An operator's view of a pool: who holds what, and taking a worker back.

use super::algorithm::{MAX_CONFLICTS, record_is_busy};
use super::marker::Marker;
use super::record::Record;
use super::{Name, Store, Visit};
use crate::error::{Code, Result, bail};
use crate::text::quoted;
use crate::{Timestamp, platform};

/// Covers the usual skew between clocks, so that a forced release is safe if the holder has ended.
const FORCED_MARGIN_MS: u64 = 10_000;

/// No sound holder reserves further ahead than this, but for a permanent one.
const FAR_FUTURE_MS: u64 = 24 * 60 * 60 * 1000;

/// One namespace of a store.
pub struct Pool {
    store: Box<dyn Store>,
    namespace: String,
}

/// One worker that has a record.
#[derive(Debug)]
pub struct PoolEntry {
    /// Its number.
    pub worker: u64,
    /// `free`, `held`, `released`, `permanent`, `far_future` or `corrupt`.
    pub state: &'static str,
    /// The random name of the acquisition.
    pub holder: Option<String>,
    /// The last holder's host and process.
    pub label: Option<String>,
    /// The last reserved millisecond.
    pub reserved_until: Option<Timestamp>,
    /// Why the record cannot be read.
    pub problem: Option<String>,
}

/// The outcome of [`Pool::release`].
#[derive(Debug)]
pub struct Released {
    /// The worker is free after this.
    pub reserved_until: Timestamp,
    /// Whether it took force, so that IDs can repeat if the holder lives.
    pub forced: bool,
}

impl Pool {
    pub(crate) fn new(store: Box<dyn Store>, namespace: &str) -> Self {
        Self { store, namespace: namespace.to_owned() }
    }

    /// The store's leaser string, without secrets.
    pub fn describe(&self) -> String {
        self.store.describe()
    }

    /// Every worker that has a record, in order. Changes no record.
    pub fn list(&self) -> Result<Vec<PoolEntry>> {
        let visit = &mut Visit::begin(&*self.store, &self.namespace);
        let (end_ms, now_ms) = (layout_end_ms(visit)?, now_ms(visit)?);
        let mut listed = visit.list()?;
        listed.sort_unstable_by_key(|(worker, _)| *worker);
        let entry = |(worker, bytes): (u64, Result<Vec<u8>>)| {
            let record = bytes.and_then(|bytes| Record::decode(worker, &bytes));
            let problem = record.as_ref().err().map(|error| error.message().to_owned());
            let record = record.ok();
            PoolEntry {
                worker,
                state: record.as_ref().map_or("corrupt", |record| state(record, now_ms, end_ms)),
                holder: record.as_ref().and_then(|record| record.holder.clone()),
                reserved_until: record.as_ref().map(|record| Timestamp(record.reserved_until_ms)),
                label: record.map(|record| record.label),
                problem,
            }
        };
        Ok(listed.into_iter().map(entry).collect())
    }

    /// Ends a worker's lease. One that is unexpired or damaged takes `force`.
    pub fn release(&self, worker: u64, force: bool) -> Result<Released> {
        let visit = &mut Visit::begin(&*self.store, &self.namespace);
        // A pool of a newer format is not ours to write.
        layout_end_ms(visit)?;
        for _ in 0..MAX_CONFLICTS {
            let Some(seen) = visit.read(Name::Worker(worker))? else {
                bail!(
                    InvalidArgument,
                    "worker {worker} was never leased in {visit}; check with `snowmint leases list`"
                );
            };
            let (record, forced) = released(worker, &seen, now_ms(visit)?, force)?;
            if visit.swap(Name::Worker(worker), Some(&seen), &record.encode()?)? {
                return Ok(Released {
                    reserved_until: Timestamp(record.reserved_until_ms),
                    forced,
                });
            }
        }
        Err(record_is_busy(worker))
    }
}

/// The later of our clock and the store's.
fn now_ms(visit: &mut Visit<'_>) -> Result<u64> {
    Ok(platform::wall_ms().max(*visit.session.clock_ms()?.start()))
}

fn layout_end_ms(visit: &mut Visit<'_>) -> Result<u64> {
    Ok(Marker::read(visit)?.map_or(u64::MAX, |marker| marker.layout.end_ms()))
}

fn state(record: &Record, now_ms: u64, end_ms: u64) -> &'static str {
    let had_fast_clock = record.written_at_ms > now_ms + FORCED_MARGIN_MS;
    match record.reserved_until_ms {
        _ if record.is_free_at(now_ms) => "free",
        until_ms if until_ms >= end_ms => "permanent",
        until_ms if until_ms > now_ms + FAR_FUTURE_MS || had_fast_clock => "far_future",
        _ if record.holder.is_none() => "released",
        _ => "held",
    }
}

/// The record that replaces `seen`, and whether that took force.
fn released(worker: u64, seen: &[u8], now_ms: u64, force: bool) -> Result<(Record, bool)> {
    let lowest_ms = now_ms + FORCED_MARGIN_MS;
    let (reserved_until_ms, label, forced) = match Record::decode(worker, seen) {
        Ok(old) if old.is_free_at(now_ms) => (old.reserved_until_ms, old.label, false),
        Ok(old) if force => (old.reserved_until_ms.min(lowest_ms), old.label, true),
        Ok(old) => bail!(
            InvalidArgument,
            "worker {worker} is reserved until {} for {}; if that process has ended, add --force",
            Timestamp(old.reserved_until_ms),
            quoted(&old.label)
        ),
        Err(error) if force && error.code() == Code::StoreCorrupt => {
            (lowest_ms, Record::label_of_this_process(), true)
        }
        Err(error) => return Err(error),
    };
    let (span_start_ms, written_at_ms) = (reserved_until_ms, now_ms);
    let record =
        Record { worker, holder: None, span_start_ms, reserved_until_ms, written_at_ms, label };
    Ok((record, forced))
}
