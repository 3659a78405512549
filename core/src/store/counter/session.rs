//! Reserves blocks in one store.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use super::record::{CounterRecord, Member, Place, Series, Stage};
use super::set::{self, Confirmation};
use crate::error::{Result, bail};
use crate::id::block::Block;
use crate::quote::quoted;
use crate::store::Store;
use crate::store::name::Name;
use crate::store::namespace::NamespaceSession;

/// It holds no number that is still to be used, so a forked child can use its copy.
pub(crate) struct Counter {
    store: Box<dyn Store>,
    namespace: String,
    name: String,
    series: Series,
    /// The most that the record was ever seen to have given out.
    seen_taken: AtomicU64,
}

/// What a fetch asks of a store.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    /// With 0, the record is only made or checked.
    pub(crate) count: u64,
    /// The least number that will do.
    pub(crate) floor: u64,
    /// For one of several stores: its place, and their confirmed set.
    pub(crate) membership: Option<(Place, u64)>,
}

impl Counter {
    pub(crate) fn new(store: Box<dyn Store>, namespace: &str, name: &str, series: Series) -> Self {
        let (namespace, name) = (namespace.to_owned(), name.to_owned());
        Self { store, namespace, name, series, seen_taken: AtomicU64::new(0) }
    }

    pub(crate) fn describe(&self) -> String {
        let (name, namespace) = (quoted(&self.name), quoted(&self.namespace));
        format!("counter {name} in namespace {namespace} of {}", self.describe_store())
    }

    pub(crate) fn describe_store(&self) -> String {
        self.store.describe()
    }

    pub(crate) fn session(&self) -> Result<CounterSession<'_>> {
        let session = NamespaceSession::begin(&*self.store, &self.namespace)?;
        Ok(CounterSession { counter: self, session, written: None, has_rivals: false })
    }

    /// Confirms that `all`, which differ only in their stores, are one set in this order.
    pub(crate) fn confirm(all: &[Self]) -> Result<Confirmation> {
        let mut sessions: Vec<_> = all.iter().map(|it| Ok(it.session()?.session)).collect();
        set::confirm(&mut sessions, &all[0].name, all[0].series)
    }

    /// One reservation in a session of its own.
    #[cfg(test)]
    pub(crate) fn reserve(&self, count: u64, try_again: impl FnMut() -> bool) -> Result<Block> {
        self.session()?.reserve(Wanted { count, floor: 0, membership: None }, try_again)
    }

    /// The record to build on, unless `stored` belongs to another series or list of stores.
    fn accept(&self, stored: Option<CounterRecord>, wanted: Wanted) -> Result<CounterRecord> {
        if let Some((place, set)) = wanted.membership {
            set::check_member(stored, self.series, place, Some(set), || self.describe())?;
            return Ok(stored.expect("it has joined").at_stage(Stage::Confirmed(set)));
        }
        match stored {
            // A list that was refused has left the second, and nobody got a number from it.
            None
            | Some(CounterRecord {
                taken: 0,
                member: Some(Member { stage: Stage::Proposed, floor: 0, .. }),
                ..
            }) => Ok(CounterRecord::unused(self.series)),
            Some(CounterRecord { member: Some(Member { place, .. }), .. }) => bail!(
                InvalidArgument,
                "{} is store {place} of a counter over several stores; list them all",
                self.describe()
            ),
            Some(record) => record.series.check(self.series, || self.describe()).map(|()| record),
        }
    }
}

/// Reservations that share a connection. After an error, drop it.
pub(crate) struct CounterSession<'a> {
    counter: &'a Counter,
    session: NamespaceSession<'a>,
    /// Our last write. While nobody else writes, the next needs no read.
    written: Option<Vec<u8>>,
    has_rivals: bool,
}

impl CounterSession<'_> {
    /// The next numbers, or as many as are left. After each race that it loses, it asks whether to
    /// `try_again`.
    pub(crate) fn reserve(
        &mut self,
        wanted: Wanted,
        mut try_again: impl FnMut() -> bool,
    ) -> Result<Block> {
        if let Some(written) = self.written.clone().filter(|_| !self.has_rivals)
            && let Some(block) = self.replace(Some(&written), wanted)?
        {
            return Ok(block);
        }
        loop {
            let old = self.session.read(Name::Counter(&self.counter.name))?;
            self.has_rivals = self.written.is_some() && old != self.written;
            if let Some(block) = self.replace(old.as_deref(), wanted)? {
                return Ok(block);
            }
            if !try_again() {
                bail!(
                    StoreUnavailable,
                    "other processes kept {} busy; raise `block_size`, or end a process that is \
                     stuck in writing it",
                    self.counter.describe()
                );
            }
        }
    }

    /// `None` if the store no longer holds `old`.
    fn replace(&mut self, old: Option<&[u8]>, wanted: Wanted) -> Result<Option<Block>> {
        let counter @ Counter { name, seen_taken, .. } = self.counter;
        let decode = |bytes| CounterRecord::decode(name, bytes, || counter.describe());
        let stored = old.map(decode).transpose()?;
        let record = counter.accept(stored, wanted)?;
        let seen = seen_taken.load(Acquire);
        let taken = record.not_below(wanted.floor).taken.max(seen);
        let own @ Series { start, step } = record.own_series();
        let left = own.length() - taken;
        if left == 0 && wanted.count > 0 {
            bail!(
                CounterExhausted,
                "{} has given out its last number below 2^63; use another counter for another column",
                counter.describe()
            );
        }
        let count = wanted.count.min(left);
        let new = CounterRecord { taken: taken + count, ..record };
        if stored != Some(new) {
            let bytes = new.encode(name);
            if !self.session.swap(Name::Counter(name), old, &bytes)? {
                return Ok(None);
            }
            // Only our own write is known to be durable.
            seen_taken.fetch_max(new.taken, AcqRel);
            self.written = Some(bytes);
        }
        if record.taken < seen {
            let counter = counter.describe();
            log::error!(
                "{counter} has lost writes: it was rolled back, so its numbers may have repeated. This process has \
                 raised it again; check that the store keeps every write"
            );
        }
        Ok(Some(Block { first: start + taken * step, step, count }))
    }
}
