//! A named counter in a [`Store`]. Its record only rises, by compare-and-swap, and a block is used
//! only once its write is acknowledged. A write that failed may leave a gap, never a repeat.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use super::Store;
use super::document::{self, DecodeError, Document};
use super::name::Name;
use super::namespace::NamespaceSession;
use crate::error::{Result, bail};
use crate::quote::quoted;

const KIND: &str = "counter";

/// Every number fits a signed 64-bit column.
pub(crate) const MAX_NUMBER: u64 = i64::MAX as u64;

/// A counter's numbers: `start`, `start + step`, and so on. Neither is above [`MAX_NUMBER`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Series {
    pub(crate) start: u64,
    pub(crate) step: u64,
}

impl Series {
    fn length(self) -> u64 {
        (MAX_NUMBER - self.start) / self.step + 1
    }

    /// Refuses a caller who expects another series of the counter that `describe` names.
    pub(super) fn check(self, expected: Self, describe: impl Fn() -> String) -> Result<()> {
        if self != expected {
            bail!(
                InvalidArgument,
                "{} has `start` {} and `step` {}, not {} and {}; pass those, or use another counter",
                describe(),
                self.start,
                self.step,
                expected.start,
                expected.step
            );
        }
        Ok(())
    }
}

/// What a store holds of a counter: it has given out the first `taken` numbers of its series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct CounterRecord {
    pub(super) series: Series,
    pub(super) taken: u64,
}

impl CounterRecord {
    pub(super) fn greatest(self) -> Option<u64> {
        Some(self.series.start + self.taken.checked_sub(1)? * self.series.step)
    }

    /// The least record, from this one up, whose later numbers are all above `number`.
    pub(super) fn above(self, number: u64) -> Self {
        let Series { start, step } = self.series;
        let covering = number.min(MAX_NUMBER).checked_sub(start).map_or(0, |past| past / step + 1);
        Self { taken: self.taken.max(covering), ..self }
    }

    pub(super) fn encode(self, name: &str) -> Vec<u8> {
        let Self { series: Series { start, step }, taken } = &self;
        document::encode(
            KIND,
            &[("name", &name), ("start", start), ("step", step), ("taken", taken)],
        )
    }

    pub(super) fn decode(name: &str, bytes: &[u8], describe: impl Fn() -> String) -> Result<Self> {
        Self::parse(name, bytes).map_err(|problem| {
            let remedy = "use a new counter whose `start` is above every number that it gave out";
            problem.into_error(&describe(), remedy)
        })
    }

    pub(super) fn parse(name: &str, bytes: &[u8]) -> Result<Self, DecodeError> {
        let document = Document::parse(KIND, bytes)?;
        if document.text("name")? != name {
            return Err(DecodeError::Corrupt("it belongs to another counter"));
        }
        let series = Series {
            start: document.number_in("start", 0..=MAX_NUMBER)?,
            step: document.number_in("step", 1..=MAX_NUMBER)?,
        };
        Ok(Self { series, taken: document.number_in("taken", 0..=series.length())? })
    }
}

/// `count` numbers of a series, from `first` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub(crate) first: u64,
    pub(crate) count: u64,
}

/// It holds no number that is still to be used, so a forked child can use its copy.
pub(crate) struct Counter {
    store: Box<dyn Store>,
    namespace: String,
    name: String,
    pub(crate) series: Series,
    /// The most that the record was ever seen to have given out.
    seen_taken: AtomicU64,
}

impl Counter {
    pub(crate) fn new(store: Box<dyn Store>, namespace: &str, name: &str, series: Series) -> Self {
        let (namespace, name) = (namespace.to_owned(), name.to_owned());
        Self { store, namespace, name, series, seen_taken: AtomicU64::new(0) }
    }

    pub(crate) fn describe(&self) -> String {
        let (name, namespace) = (quoted(&self.name), quoted(&self.namespace));
        format!("counter {name} in namespace {namespace} of {}", self.store.describe())
    }

    /// The next `count` numbers, or as many as are left. With 0, it only makes or checks the record.
    /// After each race that it loses, it asks whether to `try_again`.
    pub(crate) fn reserve(&self, count: u64, mut try_again: impl FnMut() -> bool) -> Result<Block> {
        let session = &mut NamespaceSession::begin(&*self.store, &self.namespace)?;
        loop {
            if let Some(block) = self.try_reserve(session, count)? {
                return Ok(block);
            }
            if !try_again() {
                bail!(
                    StoreUnavailable,
                    "other processes kept {} busy; raise `block_size`, or end a process that is \
                     stuck in writing it",
                    self.describe()
                );
            }
        }
    }

    fn try_reserve(&self, session: &mut NamespaceSession<'_>, count: u64) -> Result<Option<Block>> {
        let seen_taken = self.seen_taken.load(Acquire);
        let old = session.read(Name::Counter(&self.name))?;
        let stored = old.as_deref().map_or(Ok(0), |bytes| self.taken_in(bytes))?;
        let taken = stored.max(seen_taken);
        let left = self.series.length() - taken;
        if left == 0 && count > 0 {
            bail!(
                CounterExhausted,
                "{} has given out its last number below 2^63; use another counter for another column",
                self.describe()
            );
        }
        let count = count.min(left);
        let new = CounterRecord { series: self.series, taken: taken + count }.encode(&self.name);
        let is_unchanged = count == 0 && stored == taken && old.is_some();
        if !is_unchanged && !session.swap(Name::Counter(&self.name), old.as_deref(), &new)? {
            return Ok(None);
        }
        if stored < taken {
            let counter = self.describe();
            log::error!(
                "{counter} has lost writes: it was rolled back, so its numbers may have repeated. This process has \
                 raised it again; check that the store keeps every write"
            );
        }
        // Only our own write is known to be durable.
        self.seen_taken.fetch_max(if is_unchanged { 0 } else { taken + count }, AcqRel);
        Ok(Some(Block { first: self.series.start + taken * self.series.step, count }))
    }

    fn taken_in(&self, bytes: &[u8]) -> Result<u64> {
        let record = CounterRecord::decode(&self.name, bytes, || self.describe())?;
        record.series.check(self.series, || self.describe())?;
        Ok(record.taken)
    }
}
