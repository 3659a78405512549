//! Lists a pool's counters, and raises one.

use super::Pool;
use super::rewrite::rewrite;
use crate::error::{Error, Result, bail};
use crate::id::block::MAX_NUMBER;
use crate::lease::check_name;
use crate::quote::quoted;
use crate::store::counter::{CounterRecord, Place, Series};
use crate::store::name::Name;
use crate::store::namespace::Listing;

/// One counter that has a record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CounterEntry {
    /// Its name.
    pub name: String,
    /// Its first number, unless the record cannot be read.
    pub start: Option<u64>,
    /// The distance between its numbers, unless the record cannot be read.
    pub step: Option<u64>,
    /// The greatest number that it has given out, which a process may not have used yet.
    pub greatest: Option<u64>,
    /// Why the record cannot be read.
    pub problem: Option<String>,
    /// For a counter over several stores, which of them this is. `greatest` is this store's alone.
    pub place: Option<Place>,
}

/// The outcome of [`Pool::advance`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advanced {
    /// The counter's first number.
    pub start: u64,
    /// The distance between its numbers.
    pub step: u64,
    /// The first number of its next block, unless it has none left.
    pub next: Option<u64>,
    /// Whether it had no record before.
    pub created: bool,
    /// Set if only one of the counter's several stores was raised: which one.
    pub place: Option<Place>,
}

impl CounterEntry {
    fn of(name: String, bytes: &[u8]) -> Self {
        match CounterRecord::decode(&name, bytes, || "the counter".to_owned()) {
            Ok(record) => Self {
                name,
                start: Some(record.series.start),
                step: Some(record.series.step),
                greatest: record.greatest(),
                problem: None,
                place: record.place(),
            },
            Err(error) => Self::unreadable(name, &error),
        }
    }

    fn unreadable(name: String, error: &Error) -> Self {
        let problem = Some(error.message().to_owned());
        Self { name, start: None, step: None, greatest: None, problem, place: None }
    }
}

impl Pool {
    /// Every counter, sorted by name. It changes no record.
    pub fn counters(&self) -> Result<Vec<CounterEntry>> {
        let Listing { records, unreadable } = self.session()?.list_counters()?;
        let read = records.into_iter().map(|(name, bytes)| CounterEntry::of(name, &bytes));
        let unread = unreadable.into_iter().map(|(name, why)| CounterEntry::unreadable(name, &why));
        let mut entries: Vec<_> = read.chain(unread).collect();
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    /// Raises a counter so that every later block is above `above`. It never lowers one. Running
    /// processes still use up the blocks that they already have.
    ///
    /// A counter that does not exist is created with `start` and `step`, which are 1 by default. For
    /// one that exists, a `start` or `step` that you give must match its own.
    ///
    /// Of a counter over several stores it raises only this one. See [`Self::advance_several`].
    pub fn advance(
        &self,
        name: &str,
        above: u64,
        start: Option<u64>,
        step: Option<u64>,
    ) -> Result<Advanced> {
        check_advance(name, above, start, step)?;
        let given_or = |other: Series| Series {
            start: start.unwrap_or(other.start),
            step: step.unwrap_or(other.step),
        };
        let session = &mut self.session()?;
        let described = format!("counter {} in {session}", quoted(name));
        rewrite(session, Name::Counter(name), |seen| {
            let old = match seen {
                Some(bytes) => CounterRecord::decode(name, bytes, || described.clone())?,
                None => CounterRecord::unused(given_or(Series { start: 1, step: 1 })),
            };
            old.series.check(given_or(old.series), || described.clone())?;
            let (new, Series { start, step }) = (old.above(above), old.series);
            let (next, created, place) = (new.next(), seen.is_none(), new.place());
            Ok((Some(new.encode(name)), Advanced { start, step, next, created, place }))
        })
    }
}

pub(super) fn check_advance(
    name: &str,
    above: u64,
    start: Option<u64>,
    step: Option<u64>,
) -> Result<()> {
    check_name("counter's name", name)?;
    for (option, number, least) in
        [("above", Some(above), 0), ("start", start, 0), ("step", step, 1)]
    {
        if let Some(number) = number.filter(|number| !(least..=MAX_NUMBER).contains(number)) {
            bail!(InvalidArgument, "`{option}` is {number}; use {least} to {MAX_NUMBER}");
        }
    }
    Ok(())
}
