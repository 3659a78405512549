//! Lists a pool's workers, and takes one back.

use std::fmt;

use super::Pool;
use crate::error::{Code, Error, Result, bail};
use crate::id::timestamp::MAX_MS;
use crate::quote::quoted;
use crate::store::marker::Marker;
use crate::store::name::Name;
use crate::store::namespace::{Listing, NamespaceSession};
use crate::store::record::{Record, SCHEMA_LABEL};
use crate::store::update::{MAX_CONFLICTS, record_is_busy};
use crate::{Timestamp, system};

/// Covers the usual skew between clocks, so that a forced release is safe if the holder has ended.
const FORCED_MARGIN_MS: u64 = 10_000;

/// No sound holder reserves further ahead than this, but for a permanent one.
const FAR_FUTURE_MS: u64 = 24 * 60 * 60 * 1000;

/// Whether a worker can be leased, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WorkerState {
    /// Its last lease has ended.
    Free,
    /// A generator has leased it.
    Held,
    /// It was given back, and is free once its reserved time has passed.
    Released,
    /// It is leased until the layout's end.
    Permanent,
    /// It is reserved for over a day, or was written by a clock that runs ahead.
    FarFuture,
    /// Its record cannot be read, so it is never leased.
    Corrupt,
}

impl WorkerState {
    /// The name that `snowmint leases list` prints, such as `far_future`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Free => "free",
            Self::Held => "held",
            Self::Released => "released",
            Self::Permanent => "permanent",
            Self::FarFuture => "far_future",
            Self::Corrupt => "corrupt",
        }
    }
}

impl fmt::Display for WorkerState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// One worker that has a record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorkerEntry {
    /// Its number.
    pub worker: u64,
    /// Whether it can be leased.
    pub state: WorkerState,
    /// The random name of the last acquisition or renewal.
    pub holder: Option<String>,
    /// The last holder's host and process.
    pub label: Option<String>,
    /// The last reserved millisecond.
    pub reserved_until: Option<Timestamp>,
    /// Why the record cannot be read.
    pub problem: Option<String>,
}

/// The outcome of [`Pool::release`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Released {
    /// The worker is free after this.
    pub reserved_until: Timestamp,
    /// Whether it took force, so that IDs can repeat if the holder lives.
    pub forced: bool,
}

impl WorkerEntry {
    fn of(record: Record, state: WorkerState) -> Self {
        Self {
            worker: record.worker,
            state,
            holder: record.holder,
            label: Some(record.label),
            reserved_until: Some(Timestamp(record.reserved_until_ms)),
            problem: None,
        }
    }

    fn unreadable(worker: u64, error: &Error) -> Self {
        let (state, problem) = (WorkerState::Corrupt, Some(error.message().to_owned()));
        Self { worker, state, holder: None, label: None, reserved_until: None, problem }
    }
}

impl Pool {
    /// Every worker that was ever leased, sorted by number. It changes no record.
    pub fn list(&self) -> Result<Vec<WorkerEntry>> {
        self.list_at(None)
    }

    /// Given the store's time, it does not ask for that, which in ZooKeeper is a write.
    pub(crate) fn list_at(&self, store_ms: Option<u64>) -> Result<Vec<WorkerEntry>> {
        let session = &mut self.session()?;
        let end_ms = layout_end_ms(session)?;
        let now_ms = store_ms.map_or_else(|| now_ms(session), |ms| Ok(later_of_ours_and(ms)))?;
        let Listing { records, unreadable } = session.list_workers()?;
        let read = records.iter().map(|(&worker, bytes)| match Record::decode(worker, bytes) {
            Ok(record) => {
                let state = state(&record, now_ms, end_ms);
                WorkerEntry::of(record, state)
            }
            Err(error) => WorkerEntry::unreadable(worker, &error),
        });
        let unread = unreadable.iter().map(|(&worker, why)| WorkerEntry::unreadable(worker, why));
        let mut entries: Vec<_> = read.chain(unread).collect();
        entries.sort_unstable_by_key(|entry| entry.worker);
        Ok(entries)
    }

    /// Ends a worker's lease. A lease that has not expired, or whose record is damaged, needs
    /// `force`. **Force it only once its holder has ended**, or IDs can repeat.
    pub fn release(&self, worker: u64, force: bool) -> Result<Released> {
        self.end_lease(worker, force, None)
    }

    /// Ends a worker's lease by force, and keeps the worker reserved past `last_id_time`, the time
    /// in its holder's last ID. Use it for a holder that stamped IDs ahead of the clock.
    pub fn release_after(&self, worker: u64, last_id_time: Timestamp) -> Result<Released> {
        self.end_lease(worker, true, Some(last_id_time))
    }

    fn end_lease(&self, worker: u64, force: bool, after: Option<Timestamp>) -> Result<Released> {
        let session = &mut self.session()?;
        // This also keeps us from writing to a pool of a newer format.
        let tick_ms = Marker::read(session)?.map_or(1, |marker| marker.layout.tick_ms());
        let last_used_ms = after.map(|time| time.0.saturating_add(tick_ms - 1).min(MAX_MS));
        for _ in 0..MAX_CONFLICTS {
            let Some(seen) = session.read(Name::Worker(worker))? else {
                bail!(
                    InvalidArgument,
                    "worker {worker} was never leased in {session}; check with `snowmint leases list`"
                );
            };
            let (record, forced) = released(worker, &seen, now_ms(session)?, force, last_used_ms)?;
            if session.swap(Name::Worker(worker), Some(&seen), &record.encode()?)? {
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
fn now_ms(session: &mut NamespaceSession<'_>) -> Result<u64> {
    Ok(later_of_ours_and(*session.clock_ms()?.start()))
}

fn later_of_ours_and(store_ms: u64) -> u64 {
    system::wall_ms().max(store_ms).min(MAX_MS)
}

fn layout_end_ms(session: &mut NamespaceSession<'_>) -> Result<u64> {
    Ok(Marker::read(session)?.map_or(u64::MAX, |marker| marker.layout.end_ms()))
}

fn state(record: &Record, now_ms: u64, end_ms: u64) -> WorkerState {
    let had_fast_clock = record.written_at_ms > now_ms + FORCED_MARGIN_MS;
    match record.reserved_until_ms {
        _ if record.is_free_at(now_ms) => WorkerState::Free,
        until_ms if until_ms >= end_ms => WorkerState::Permanent,
        until_ms if until_ms > now_ms + FAR_FUTURE_MS || had_fast_clock => WorkerState::FarFuture,
        _ if record.holder.is_none() => WorkerState::Released,
        _ => WorkerState::Held,
    }
}

/// The record that replaces `seen`, and whether that took force.
fn released(
    worker: u64,
    seen: &[u8],
    now_ms: u64,
    force: bool,
    last_used_ms: Option<u64>,
) -> Result<(Record, bool)> {
    let old = Record::decode(worker, seen);
    let max_ahead_ms = old.as_ref().map_or(0, |old| old.max_ahead_ms);
    let lowest_ms = now_ms + FORCED_MARGIN_MS + max_ahead_ms;
    let (reserved_until_ms, label, forced) = match old {
        Ok(old) if old.is_free_at(now_ms) => (old.reserved_until_ms, old.label, false),
        // Nothing bounds how far a database's IDs run ahead of the clock.
        Ok(old) if old.label.starts_with(SCHEMA_LABEL) && last_used_ms.is_none() => bail!(
            InvalidArgument,
            "worker {worker} is reserved for {}, whose IDs can be ahead of the clock; run `snowmint \
             sql uninstall` there. If that database is gone, add --force and --after with the time \
             in its last ID",
            quoted(&old.label)
        ),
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
    let reserved_until_ms = reserved_until_ms.max(last_used_ms.unwrap_or(0));
    let (span_start_ms, written_at_ms) = (reserved_until_ms, now_ms);
    let record = Record {
        worker,
        holder: None,
        span_start_ms,
        reserved_until_ms,
        written_at_ms,
        max_ahead_ms,
        label,
    };
    Ok((record, forced))
}
