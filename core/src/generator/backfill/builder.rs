//! A backfill's options. They are some of a generator's, and have the same checks.

use super::Backfill;
use super::state::{ProcessState, Settings};
use crate::endpoint::{Timeouts, split_scheme};
use crate::error::{Result, bail};
use crate::open::open_store;
use crate::store::{CustomStore, Store};
use crate::system::fork::PerProcess;
use crate::{Builder, Layout};

/// The options of a [`Backfill`]. [`Self::open`] checks them.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct BackfillBuilder {
    pub(crate) shared: Builder,
    lazy: bool,
}

impl Backfill {
    /// A backfill with the default options, on a worker from `store`: `"local"`, `"file:///dir"`,
    /// or the URL of one whose cargo feature is on. It must be the store of the column's generators.
    pub fn open(store: &str) -> Result<Self> {
        Self::builder().open(store)
    }

    /// The options, to be set before [`BackfillBuilder::open`].
    pub fn builder() -> BackfillBuilder {
        BackfillBuilder::default()
    }
}

impl BackfillBuilder {
    /// The shape of the IDs. Its epoch must lie before the oldest row.
    pub fn layout(self, layout: Layout) -> Self {
        Self { shared: self.shared.layout(layout), ..self }
    }

    /// The pool within the store (`default`). IDs are unique within one pool only.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { shared: self.shared.namespace(namespace), ..self }
    }

    /// The workers that may be claimed, such as `992-1023`. By default, all. Leave out any that
    /// were used without a lease from this pool, as by `fixed:` or another library.
    pub fn workers(self, set: impl Into<String>) -> Self {
        Self { shared: self.shared.workers(set), ..self }
    }

    /// In place of [`Self::workers`]: those of one datacenter.
    pub fn datacenter(self, datacenter: u64) -> Self {
        Self { shared: self.shared.datacenter(datacenter), ..self }
    }

    /// How long to wait for the store (30,000).
    pub fn acquire_timeout_ms(self, ms: u64) -> Self {
        Self { shared: self.shared.acquire_timeout_ms(ms), ..self }
    }

    /// How far the clock may be from the store's (10,000). 0 turns the check off.
    pub fn max_clock_skew_ms(self, ms: u64) -> Self {
        Self { shared: self.shared.max_clock_skew_ms(ms), ..self }
    }

    /// Claims a worker on first use, so that a run without a row uses none up.
    pub fn lazy(self, lazy: bool) -> Self {
        Self { lazy, ..self }
    }

    /// Checks the options and, unless [`Self::lazy`], claims a worker from `store`.
    pub fn open(self, store: &str) -> Result<Backfill> {
        wait_until_open(self.begin(store)?)
    }

    /// As [`Self::open`], with a worker from your own [`Store`].
    pub fn open_store(self, store: impl Store) -> Result<Backfill> {
        wait_until_open(self.begin_with(|_| Ok(CustomStore::boxed(store)))?)
    }

    /// A backfill that has claimed nothing yet.
    pub(crate) fn begin(self, store: &str) -> Result<Backfill> {
        if split_scheme(store)?.0 == "fixed" {
            bail!(
                InvalidArgument,
                "`fixed:` keeps no record of a worker's past, so a second backfill would repeat \
                 the IDs of the first; name a store, such as \"local\" or a database's URL, and \
                 set `workers` to numbers that no `fixed:` generator has had or will have"
            );
        }
        self.begin_with(|timeouts| open_store(store, timeouts))
    }

    fn begin_with(self, open: impl FnOnce(Timeouts) -> Result<Box<dyn Store>>) -> Result<Backfill> {
        let terms = self.shared.terms()?;
        let store = open(Timeouts { acquire_timeout: terms.acquire_timeout, ..Timeouts::FULL })?;
        let state = ProcessState::new(Settings { store, terms }.into(), false);
        Ok(Backfill { state: PerProcess::new(state), is_lazy: self.lazy })
    }
}

fn wait_until_open(backfill: Backfill) -> Result<Backfill> {
    if !backfill.is_lazy {
        backfill.wait_for_claim()?;
    }
    Ok(backfill)
}
