//! An operator's view of a pool: who holds what, taking a worker back, and raising a counter.

use std::time::Duration;

use super::algorithm::{MAX_CONFLICTS, record_is_busy};
use super::counter::{CounterRecord, MAX_NUMBER, Series};
use super::marker::Marker;
use super::record::Record;
use super::{Name, NamespaceSession, Store};
use crate::Timestamp;
use crate::error::{Code, Result, bail};
use crate::lease::check_name;
use crate::quote::quoted;
use crate::system::{self, entropy};

/// Covers the usual skew between clocks, so that a forced release is safe if the holder has ended.
const FORCED_MARGIN_MS: u64 = 10_000;

/// No sound holder reserves further ahead than this, but for a permanent one.
const FAR_FUTURE_MS: u64 = 24 * 60 * 60 * 1000;

/// How long an operator's write contends with generators for one record.
const CONTENTION_TIMEOUT: Duration = Duration::from_secs(30);
const LONGEST_BACK_OFF_MICROS: u64 = 2000;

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
#[derive(Debug)]
pub struct Released {
    /// The worker is free after this.
    pub reserved_until: Timestamp,
    /// Whether it took force, so that IDs can repeat if the holder lives.
    pub forced: bool,
}

/// One counter that has a record.
#[derive(Debug)]
pub struct CounterEntry {
    /// Its name.
    pub name: String,
    /// Its first number, unless the record cannot be read.
    pub start: Option<u64>,
    /// The distance between its numbers, likewise.
    pub step: Option<u64>,
    /// The greatest number that it has given out, which a holder may still have in hand.
    pub greatest: Option<u64>,
    /// Why the record cannot be read.
    pub problem: Option<String>,
}

/// The outcome of [`Pool::advance`].
#[derive(Debug)]
pub struct Advanced {
    /// The counter's first number.
    pub start: u64,
    /// The distance between its numbers.
    pub step: u64,
    /// The first number of its next block, unless it has none left.
    pub next: Option<u64>,
    /// Whether it had no record before.
    pub created: bool,
}

/// The outcome of [`Pool::relocate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocated {
    /// The database has no pool for this URL.
    NoPool,
    /// The pool was in the schema `snowmint` before.
    InPlace,
    /// The pool's table is in that schema now.
    Moved,
    /// There were two pools, which may have repeated each other's IDs. Now there is one.
    Merged,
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
        let session = &mut self.session();
        let (end_ms, now_ms) = (layout_end_ms(session)?, now_ms(session)?);
        let mut listed = session.list()?;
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
        let session = &mut self.session();
        // A pool of a newer format is not ours to write.
        layout_end_ms(session)?;
        for _ in 0..MAX_CONFLICTS {
            let Some(seen) = session.read(Name::Worker(worker))? else {
                bail!(
                    InvalidArgument,
                    "worker {worker} was never leased in {session}; check with `snowmint leases list`"
                );
            };
            let (record, forced) = released(worker, &seen, now_ms(session)?, force)?;
            if session.swap(Name::Worker(worker), Some(&seen), &record.encode()?)? {
                return Ok(Released {
                    reserved_until: Timestamp(record.reserved_until_ms),
                    forced,
                });
            }
        }
        Err(record_is_busy(worker))
    }

    /// Every counter that has a record, by name. Changes no record.
    pub fn counters(&self) -> Result<Vec<CounterEntry>> {
        let mut listed = self.session().list_counters()?;
        listed.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let entry = |(name, bytes): (String, Result<Vec<u8>>)| {
            let describe = || "the counter".to_owned();
            let record = bytes.and_then(|bytes| CounterRecord::decode(&name, &bytes, describe));
            let problem = record.as_ref().err().map(|error| error.message().to_owned());
            let record = record.ok();
            CounterEntry {
                name,
                start: record.map(|record| record.series.start),
                step: record.map(|record| record.series.step),
                greatest: record.and_then(CounterRecord::greatest),
                problem,
            }
        };
        Ok(listed.into_iter().map(entry).collect())
    }

    /// Puts every later block of a counter above `above`, and never lowers it. A counter without a
    /// record is made with `start` and `step`, or else 1. Any other must have those that are given.
    pub fn advance(
        &self,
        name: &str,
        above: u64,
        start: Option<u64>,
        step: Option<u64>,
    ) -> Result<Advanced> {
        check_name("counter's name", name)?;
        for (option, number, least) in
            [("above", Some(above), 0), ("start", start, 0), ("step", step, 1)]
        {
            if let Some(number) = number.filter(|number| !(least..=MAX_NUMBER).contains(number)) {
                bail!(InvalidArgument, "`{option}` is {number}; use {least} to {MAX_NUMBER}");
            }
        }
        let given_or = |other: Series| Series {
            start: start.unwrap_or(other.start),
            step: step.unwrap_or(other.step),
        };
        let session = &mut self.session();
        let described = format!("counter {} in {session}", quoted(name));
        rewrite(session, Name::Counter(name), |seen| {
            let old = match seen {
                Some(bytes) => CounterRecord::decode(name, bytes, || described.clone())?,
                None => CounterRecord { series: given_or(Series { start: 1, step: 1 }), taken: 0 },
            };
            old.series.check(given_or(old.series), || described.clone())?;
            let (new, Series { start, step }) = (old.above(above), old.series);
            let next = new.greatest().map_or(start, |greatest| greatest + step);
            let next = Some(next).filter(|next| *next <= MAX_NUMBER);
            Ok((Some(new.encode(name)), Advanced { start, step, next, created: seen.is_none() }))
        })
    }

    /// Moves a pool in PostgreSQL, with all its namespaces, into the schema `snowmint`.
    pub fn relocate(&self) -> Result<Relocated> {
        self.store.session().relocate()
    }

    pub(super) fn session(&self) -> NamespaceSession<'_> {
        NamespaceSession::begin(&*self.store, &self.namespace)
    }
}

/// Writes what `change` makes of a record, if anything, and starts again after each lost race.
pub(super) fn rewrite<T>(
    session: &mut NamespaceSession<'_>,
    name: Name<'_>,
    change: impl Fn(Option<&[u8]>) -> Result<(Option<Vec<u8>>, T)>,
) -> Result<T> {
    let started = system::monotonic();
    while system::monotonic() - started < CONTENTION_TIMEOUT {
        let seen = session.read(name)?;
        let (new, outcome) = change(seen.as_deref())?;
        if new.map_or(Ok(true), |new| session.swap(name, seen.as_deref(), &new))? {
            return Ok(outcome);
        }
        system::sleep(Duration::from_micros(entropy::random_below(LONGEST_BACK_OFF_MICROS)?));
    }
    bail!(
        StoreUnavailable,
        "other processes kept the record {name} of {session} busy; try again, or end a process that \
         is stuck in writing it"
    )
}

/// The later of our clock and the store's.
fn now_ms(session: &mut NamespaceSession<'_>) -> Result<u64> {
    Ok(system::wall_ms().max(*session.session.clock_ms()?.start()))
}

fn layout_end_ms(session: &mut NamespaceSession<'_>) -> Result<u64> {
    Ok(Marker::read(session)?.map_or(u64::MAX, |marker| marker.layout.end_ms()))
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
