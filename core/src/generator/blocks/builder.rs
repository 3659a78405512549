//! A counter's options, and the checks on them.

use std::fmt;
use std::time::Duration;

use super::Blocks;
use super::source::Source;
use super::state::{ProcessState, Settings};
use crate::error::Result;
use crate::generator::options::{DEFAULT_ACQUIRE_TIMEOUT_MS, check_ranges};
use crate::id::block::MAX_NUMBER;
use crate::id::timestamp::MAX_MS;
use crate::lease::{check_name, check_namespace};
#[cfg(feature = "http")]
use crate::node::Nodes;
#[cfg(feature = "http")]
use crate::node::blocks::{BlockClient, CounterTerms, MAX_BLOCK_SIZE};
use crate::system::fork::PerProcess;

/// The options of [`Blocks`]. Opening checks them.
#[derive(Clone, Debug)]
#[must_use]
pub struct BlocksBuilder {
    block_size: u64,
    // These three have no default on a node, which knows its own.
    start: Option<u64>,
    step: Option<u64>,
    namespace: Option<String>,
    acquire_timeout_ms: u64,
    lazy: bool,
    #[cfg_attr(not(feature = "http"), allow(dead_code, reason = "only a node takes it"))]
    token: Secret,
}

#[derive(Clone)]
struct Secret(#[cfg_attr(not(feature = "http"), allow(dead_code))] Option<String>);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("…")
    }
}

impl Default for BlocksBuilder {
    fn default() -> Self {
        Self {
            block_size: 1000,
            start: None,
            step: None,
            namespace: None,
            acquire_timeout_ms: DEFAULT_ACQUIRE_TIMEOUT_MS,
            lazy: false,
            token: Secret(None),
        }
    }
}

impl Blocks {
    /// The options, to be set before opening.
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
        Self { start: Some(start), ..self }
    }

    /// The distance between numbers (1). A counter remembers it, and refuses another.
    pub fn step(self, step: u64) -> Self {
        Self { step: Some(step), ..self }
    }

    /// The group of counters within the store (`default`).
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }

    /// How long a fetch may contend with other processes for the counter (30,000).
    pub fn acquire_timeout_ms(self, ms: u64) -> Self {
        Self { acquire_timeout_ms: ms, ..self }
    }

    /// Touches the store on first use, and not when it opens.
    pub fn lazy(self, lazy: bool) -> Self {
        Self { lazy, ..self }
    }

    /// The secret of `http(s)://` nodes. Stores ignore it: a store's password goes into its URL.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Secret(Some(token.into())), ..self }
    }

    /// A holder whose binding fetches from the nodes at `url`, with what it needs for that.
    #[cfg(feature = "http")]
    pub(crate) fn begin_external(self, url: &str, name: &str) -> Result<(Blocks, BlockClient)> {
        self.check(name, MAX_BLOCK_SIZE)?;
        let (url, token) = (Nodes::parse_url(url)?, self.token.0.as_deref());
        let nodes = Nodes::new(url, token, self.acquire_timeout(), Duration::MAX)?;
        let client = BlockClient::new(nodes, self.terms(name));
        Ok((self.holder(Source::External(client.describe()), name), client))
    }

    fn check(&self, name: &str, largest_block: u64) -> Result<()> {
        check_name("counter's name", name)?;
        self.namespace.as_deref().map_or(Ok(()), check_namespace)?;
        check_ranges([
            ("block_size", self.block_size, 1..=largest_block),
            ("start", self.start.unwrap_or(1), 0..=MAX_NUMBER),
            ("step", self.step.unwrap_or(1), 1..=MAX_NUMBER),
            ("acquire_timeout_ms", self.acquire_timeout_ms, 0..=MAX_MS),
        ])
    }

    fn acquire_timeout(&self) -> Duration {
        Duration::from_millis(self.acquire_timeout_ms)
    }

    #[cfg(feature = "http")]
    fn terms(&self, name: &str) -> CounterTerms {
        let Self { namespace, start, step, .. } = self.clone();
        CounterTerms { name: name.to_owned(), namespace, start, step }
    }

    /// A holder that has fetched nothing yet.
    #[cfg_attr(any(not(feature = "http"), target_family = "wasm"), expect(unused_variables))]
    fn holder(&self, source: Source, name: &str) -> Blocks {
        let settings = Settings {
            source,
            #[cfg(all(feature = "http", not(target_family = "wasm")))]
            terms: self.terms(name),
            block_size: self.block_size,
            acquire_timeout: self.acquire_timeout(),
            lazy: self.lazy,
        };
        Blocks { state: PerProcess::new(ProcessState::new(settings.into(), false)) }
    }
}

#[cfg(not(target_family = "wasm"))]
mod native {
    use super::{Blocks, BlocksBuilder, MAX_NUMBER, Result, Source};
    use crate::endpoint::Timeouts;
    use crate::generator::blocks::stores::Stores;
    use crate::generator::interface::{Generator, block_on};
    use crate::generator::options::DEFAULT_NAMESPACE;
    use crate::open::open_store;
    use crate::store::{Counter, CustomStore, Series, Store};

    impl Blocks {
        /// The counter `name` of `store`, with the default options. The store is `"local"`,
        /// `"file:///dir"`, or the URL of a store or of nodes, if its cargo feature is on.
        pub fn open(store: &str, name: &str) -> Result<Self> {
            Self::builder().open(store, name)
        }
    }

    impl BlocksBuilder {
        /// Checks the options and, unless [`Self::lazy`], makes or checks the counter `name` and
        /// fetches a block ahead.
        pub fn open(self, store: &str, name: &str) -> Result<Blocks> {
            self.open_several(&[store], name)
        }

        /// As [`Self::open`], for a counter over up to 16 independent stores. Of n stores, each gives
        /// every n-th number. Fetches take turns, and skip a store that is down.
        ///
        /// Every process must list the same stores in the same order, or it gets an error. All of
        /// them must answer the first time.
        ///
        /// ```
        /// # let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
        /// # let [odd, even] = folders.each_ref().map(|it| format!("file://{}", it.path().display()));
        /// let photos = snowmint::Blocks::builder().open_several(&[odd, even], "photos")?;
        /// assert_eq!((photos.next_id()?, photos.next_id()?), (1, 3));
        /// # Ok::<(), snowmint::Error>(())
        /// ```
        pub fn open_several(self, stores: &[impl AsRef<str>], name: &str) -> Result<Blocks> {
            wait_until_open(self.begin(stores, name)?)
        }

        /// As [`Self::open`], for a counter in your own [`Store`].
        pub fn open_store(self, store: impl Store, name: &str) -> Result<Blocks> {
            self.check(name, MAX_NUMBER)?;
            wait_until_open(self.on_stores(vec![CustomStore::boxed(store)], false, name))
        }

        /// A holder that has fetched nothing yet.
        pub(crate) fn begin(self, stores: &[impl AsRef<str>], name: &str) -> Result<Blocks> {
            #[cfg(feature = "http")]
            if let [url] = stores
                && crate::node::is_url(url.as_ref())
            {
                self.check(name, super::MAX_BLOCK_SIZE)?;
                let (token, timeout) = (self.token.0.as_deref(), self.acquire_timeout());
                let terms = self.terms(name);
                let nodes = crate::backends::NodeCounter::new(url.as_ref(), token, timeout, terms)?;
                return Ok(self.holder(Source::Nodes(nodes.into()), name));
            }
            self.check(name, MAX_NUMBER)?;
            self.series().check_stores(stores.len() as u64)?;
            // A share for each, so that a silent store leaves time for the next.
            let acquire_timeout = self.acquire_timeout() / stores.len() as u32;
            let timeouts = Timeouts { acquire_timeout, ..Timeouts::FULL };
            let stores = stores.iter().map(|store| open_store(store.as_ref(), timeouts));
            Ok(self.on_stores(stores.collect::<Result<_>>()?, true, name))
        }

        fn series(&self) -> Series {
            Series { start: self.start.unwrap_or(1), step: self.step.unwrap_or(1) }
        }

        fn on_stores(self, stores: Vec<Box<dyn Store>>, are_built_in: bool, name: &str) -> Blocks {
            let namespace = self.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE).to_owned();
            let (series, share) = (self.series(), self.acquire_timeout() / stores.len() as u32);
            let counter = |store| Counter::new(store, &namespace, name, series);
            let stores =
                Stores::new(stores.into_iter().map(counter).collect(), are_built_in, share);
            let complete = self.namespace(namespace).start(series.start).step(series.step);
            complete.holder(Source::Stores(stores), name)
        }
    }

    fn wait_until_open(blocks: Blocks) -> Result<Blocks> {
        block_on(&blocks, |waiter| blocks.poll_open(waiter))?;
        Ok(blocks)
    }
}
