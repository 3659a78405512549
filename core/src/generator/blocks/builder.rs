//! A counter's options, and the checks on them.

use std::time::Duration;

use super::Blocks;
use super::state::{ProcessState, Settings};
use crate::endpoint::Timeouts;
use crate::error::Result;
use crate::generator::interface::{Generator, block_on};
use crate::generator::options::{DEFAULT_ACQUIRE_TIMEOUT_MS, DEFAULT_NAMESPACE, check_ranges};
use crate::id::timestamp::MAX_MS;
use crate::lease::{check_name, check_namespace};
use crate::open::open_store;
use crate::store::{Counter, CustomStore, MAX_NUMBER, Series, Store};
use crate::system::fork::PerProcess;

/// The options of [`Blocks`]. [`Self::open`] checks them.
#[derive(Clone, Debug)]
#[must_use]
pub struct BlocksBuilder {
    block_size: u64,
    start: u64,
    step: u64,
    namespace: String,
    acquire_timeout_ms: u64,
    lazy: bool,
}

impl Default for BlocksBuilder {
    fn default() -> Self {
        Self {
            block_size: 1000,
            start: 1,
            step: 1,
            namespace: DEFAULT_NAMESPACE.to_owned(),
            acquire_timeout_ms: DEFAULT_ACQUIRE_TIMEOUT_MS,
            lazy: false,
        }
    }
}

impl Blocks {
    /// The counter `name` of `store`, with the default options. The store is `"local"`,
    /// `"file:///dir"`, or the URL of one whose cargo feature is on.
    pub fn open(store: &str, name: &str) -> Result<Self> {
        Self::builder().open(store, name)
    }

    /// The options, to be set before [`BlocksBuilder::open`].
    pub fn builder() -> BlocksBuilder {
        BlocksBuilder::default()
    }
}

impl BlocksBuilder {
    /// How many numbers one write reserves (1,000). With 1, nothing is fetched ahead.
    pub fn block_size(self, block_size: u64) -> Self {
        Self { block_size, ..self }
    }

    /// The counter's first number (1). A counter remembers it, and refuses another.
    pub fn start(self, start: u64) -> Self {
        Self { start, ..self }
    }

    /// The distance between numbers (1). A counter remembers it, and refuses another.
    pub fn step(self, step: u64) -> Self {
        Self { step, ..self }
    }

    /// The group of counters within the store (`default`).
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), ..self }
    }

    /// How long a fetch may contend with other processes for the counter (30,000).
    pub fn acquire_timeout_ms(self, ms: u64) -> Self {
        Self { acquire_timeout_ms: ms, ..self }
    }

    /// Touches the store on first use, and not in [`Self::open`].
    pub fn lazy(self, lazy: bool) -> Self {
        Self { lazy, ..self }
    }

    /// Checks the options and, unless [`Self::lazy`], makes or checks the counter `name` and
    /// fetches a block ahead.
    pub fn open(self, store: &str, name: &str) -> Result<Blocks> {
        wait_until_open(self.begin(store, name)?)
    }

    /// As [`Self::open`], for a counter in your own [`Store`].
    pub fn open_store(self, store: impl Store, name: &str) -> Result<Blocks> {
        wait_until_open(self.begin_with(|_| Ok(CustomStore::boxed(store)), name)?)
    }

    /// A holder that has fetched nothing yet.
    pub(crate) fn begin(self, store: &str, name: &str) -> Result<Blocks> {
        self.begin_with(|timeouts| open_store(store, timeouts), name)
    }

    fn begin_with(
        self,
        open: impl FnOnce(Timeouts) -> Result<Box<dyn Store>>,
        name: &str,
    ) -> Result<Blocks> {
        check_name("counter's name", name)?;
        check_namespace(&self.namespace)?;
        check_ranges([
            ("block_size", self.block_size, 1..=MAX_NUMBER),
            ("start", self.start, 0..=MAX_NUMBER),
            ("step", self.step, 1..=MAX_NUMBER),
            ("acquire_timeout_ms", self.acquire_timeout_ms, 0..=MAX_MS),
        ])?;
        let acquire_timeout = Duration::from_millis(self.acquire_timeout_ms);
        let store = open(Timeouts { acquire_timeout, ..Timeouts::FULL })?;
        let series = Series { start: self.start, step: self.step };
        let settings = Settings {
            counter: Counter::new(store, &self.namespace, name, series),
            block_size: self.block_size,
            acquire_timeout,
            lazy: self.lazy,
        };
        Ok(Blocks { state: PerProcess::new(ProcessState::new(settings.into(), false)) })
    }
}

fn wait_until_open(blocks: Blocks) -> Result<Blocks> {
    block_on(&blocks, |waiter| blocks.poll_open(waiter))?;
    Ok(blocks)
}
