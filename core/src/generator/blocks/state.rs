//! What `Blocks` has in one process: the numbers in hand, and the fetches that bring more.

use std::sync::Arc;
use std::time::Duration;

use super::source::Source;
use super::stock::Stock;
#[cfg(not(target_family = "wasm"))]
use super::stores::Sessions;
use crate::error::{Code, Error, Result, bail, guard};
use crate::generator::refill::{Lock, Monitor, Refill};
use crate::generator::wait::{GRACE, Poll, Waiter};
use crate::id::block::Block;
#[cfg(all(feature = "http", not(target_family = "wasm")))]
use crate::node::blocks::CounterTerms;
use crate::sequencer::Run;
use crate::system;

/// A store that failed is left alone for this long.
const RETRY_AFTER: Duration = Duration::from_millis(100);

/// A failure that is older says little of the store, so a caller waits for a new attempt.
const FAILURE_COUNTS_FOR: Duration = Duration::from_secs(1);

/// Fetches that follow each other within this time share a connection. Rarer ones would gain
/// little, and a fleet's would use up the server's connections.
#[cfg(not(target_family = "wasm"))]
const LONGEST_IDLE: Duration = Duration::from_millis(100);

/// What a forked child inherits.
pub(super) struct Settings {
    pub(super) source: Source,
    #[cfg(all(feature = "http", not(target_family = "wasm")))]
    pub(super) terms: CounterTerms,
    pub(super) block_size: u64,
    pub(super) acquire_timeout: Duration,
    pub(super) lazy: bool,
}

pub(super) struct ProcessState {
    pub(super) settings: Arc<Settings>,
    pub(super) blocks: Monitor<BlockState>,
}

pub(super) struct BlockState {
    pub(super) stock: Stock,
    fetch: Fetch,
    /// Whether the store has accepted the counter's name, start and step.
    is_confirmed: bool,
    /// The last fetch's error, and when it came.
    failure: Option<(Error, Duration)>,
    /// When the last fetch ended.
    fetched_at: Option<Duration>,
}

#[derive(PartialEq)]
enum Fetch {
    Idle,
    Due { count: u64 },
    UnderWay,
}

impl ProcessState {
    pub(super) fn new(settings: Arc<Settings>, is_closed: bool) -> Arc<Self> {
        let stock = Stock::new(settings.block_size);
        let blocks = BlockState {
            stock,
            fetch: Fetch::Idle,
            is_confirmed: false,
            failure: None,
            fetched_at: None,
        };
        Arc::new(Self { settings, blocks: Monitor::new(blocks, is_closed) })
    }

    /// The state of a forked child, which has no numbers. It takes no lock.
    #[cold]
    pub(super) fn for_child(&self) -> Arc<Self> {
        Self::new(Arc::clone(&self.settings), self.blocks.is_closed())
    }

    pub(super) fn poll(self: &Arc<Self>, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        assert!(want > 0, "a run is never empty");
        let mut blocks = self.lock_if_open()?;
        let mut queued = waiter.take_queued();
        if let Some(run) = blocks.stock.take(want, &mut queued) {
            self.fetch_if_short(&mut blocks, (want - run.len()) as u64);
            return Ok(Poll::Ready(run));
        }
        waiter.progress().queued = queued;
        self.fetch_if_short(&mut blocks, 0);
        self.wait_for_fetch(&blocks, waiter)
    }

    pub(super) fn poll_open(self: &Arc<Self>, waiter: &mut Waiter) -> Result<Poll<()>> {
        if self.settings.lazy {
            return Ok(Poll::Ready(()));
        }
        let mut blocks = self.lock_if_open()?;
        if blocks.is_confirmed {
            return Ok(Poll::Ready(()));
        }
        if blocks.failure.is_none() && blocks.fetch == Fetch::Idle {
            let count = blocks.stock.shortfall(0);
            self.begin_fetch(&mut blocks, count);
        }
        self.wait_for_fetch(&blocks, waiter)
    }

    fn lock_if_open(&self) -> Result<Lock<'_, BlockState>> {
        let blocks = self.blocks.lock();
        if self.blocks.is_closed() {
            bail!(Closed, "the counter is closed; open it again");
        }
        Ok(blocks)
    }

    fn fetch_if_short(self: &Arc<Self>, blocks: &mut Lock<'_, BlockState>, more: u64) {
        let count = blocks.stock.shortfall(more);
        if count == 0 || blocks.fetch != Fetch::Idle {
            return;
        }
        match blocks.failure.as_ref().map(|(_, at)| system::monotonic().saturating_sub(*at)) {
            Some(age) if age < RETRY_AFTER => return,
            Some(age) if age > FAILURE_COUNTS_FOR => blocks.failure = None,
            _ => {}
        }
        self.begin_fetch(blocks, count);
    }

    fn begin_fetch(self: &Arc<Self>, blocks: &mut Lock<'_, BlockState>, count: u64) {
        let woken =
            if self.settings.source.is_external() { Ok(()) } else { self.wake_thread(blocks) };
        match woken {
            Ok(()) => blocks.fetch = Fetch::Due { count },
            Err(error) => blocks.failure = Some((error, system::monotonic())),
        }
    }

    /// No number is in hand: waits for one fetch, unless fetches are known to fail.
    fn wait_for_fetch<T>(
        &self,
        blocks: &Lock<'_, BlockState>,
        waiter: &mut Waiter,
    ) -> Result<Poll<T>> {
        if let Some((failure, _)) = &blocks.failure {
            return Err(failure.clone());
        }
        if !waiter.may_wait_for_store() {
            bail!(
                LeaseExpired,
                "no fetched number is left, and the next block is on its way; use an asynchronous \
                 call, which waits, or raise `block_size`"
            );
        }
        // The last block went to callers who came earlier, so the store is alive.
        waiter.restart_if_answered(blocks.version());
        let limit = self.settings.acquire_timeout + GRACE;
        match waiter.for_store(blocks.version(), limit) {
            Some(pause) => Ok(Poll::Wait(pause)),
            None => bail!(
                StoreUnavailable,
                "{} gave no answer within {} ms; check the store, or raise `acquire_timeout_ms`",
                self.settings.source.describe(),
                limit.as_millis()
            ),
        }
    }

    #[cfg(not(target_family = "wasm"))]
    fn fetch<'a>(&'a self, sessions: &mut Sessions<'a>, count: u64) -> Result<Block> {
        match &self.settings.source {
            Source::Stores(stores) => stores.fetch(sessions, count, &|| self.blocks.is_closed()),
            #[cfg(feature = "http")]
            Source::Nodes(nodes) => nodes.fetch(count),
            #[cfg(feature = "http")]
            Source::External(_) => unreachable!("a binding makes its fetches"),
        }
    }

    pub(super) fn end_fetch(&self, fetched: Result<Block>) {
        if let Err(error) = &fetched {
            // Only a logger can panic here, and the callers must still be told.
            let _ = guard(|| self.warn_of(error));
        }
        let mut blocks = self.blocks.lock();
        blocks.end_fetch(fetched, self.blocks.is_closed());
        self.blocks.announce(&mut blocks);
    }

    /// A caller hears of a failure only once the numbers in hand are used up.
    fn warn_of(&self, error: &Error) -> Result<()> {
        let blocks = self.blocks.lock();
        let is_news = blocks.failure.is_none() && !self.blocks.is_closed();
        let left = blocks.stock.count();
        drop(blocks);
        if is_news && left > 0 {
            log::warn!("{left} numbers are left, and fetching more failed with {error}");
        }
        Ok(())
    }
}

impl Refill for ProcessState {
    type Guarded = BlockState;

    /// A program may have thousands of counters, each idle for most of its life.
    const JOINS_THREAD: bool = false;

    fn monitor(&self) -> &Monitor<BlockState> {
        &self.blocks
    }

    #[cfg(target_family = "wasm")]
    fn make_due_calls(&self) -> Option<Duration> {
        None
    }

    #[cfg(not(target_family = "wasm"))]
    fn make_due_calls(&self) -> Option<Duration> {
        let mut sessions = Sessions::default();
        loop {
            let mut blocks = self.blocks.lock();
            let (due, fetched_at) = (blocks.take_due_fetch(), blocks.fetched_at);
            drop(blocks);
            if let Some(count) = due {
                let is_busy = fetched_at.is_some_and(|at| system::monotonic() - at < LONGEST_IDLE);
                self.end_fetch(guard(|| self.fetch(&mut sessions, count)));
                if !is_busy {
                    sessions = Sessions::default();
                }
            } else if sessions.is_empty() || !self.blocks.wait_until_woken(LONGEST_IDLE) {
                return None;
            }
        }
    }
}

impl BlockState {
    pub(super) fn take_due_fetch(&mut self) -> Option<u64> {
        let Fetch::Due { count } = self.fetch else { return None };
        self.fetch = Fetch::UnderWay;
        Some(count)
    }

    fn end_fetch(&mut self, fetched: Result<Block>, is_closed: bool) {
        let failure = fetched.map(|block| self.stock.add(block)).err();
        // A counter at its end still opens.
        self.is_confirmed |= failure.as_ref().is_none_or(|it| it.code() == Code::CounterExhausted);
        self.fetch = match self.stock.shortfall(0) {
            count @ 1.. if failure.is_none() && !is_closed => Fetch::Due { count },
            _ => Fetch::Idle,
        };
        let now = *self.fetched_at.insert(system::monotonic());
        self.failure = failure.map(|error| (error, now));
    }
}
