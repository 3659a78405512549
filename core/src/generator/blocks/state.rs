//! What `Blocks` has in one process: the numbers in hand, and the fetches that bring more.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use super::stock::Stock;
use crate::error::{Code, Error, Result, bail, guard};
use crate::generator::refill::{Lock, Monitor, Refill};
use crate::generator::wait::{GRACE, Poll, Waiter};
use crate::sequencer::Run;
use crate::store::{Block, Counter};
use crate::system::{self, entropy};

/// A store that failed is left alone for this long.
const RETRY_AFTER: Duration = Duration::from_millis(100);

/// A failure that is older says little of the store, so a caller waits for a new attempt.
const FAILURE_COUNTS_FOR: Duration = Duration::from_secs(1);

/// However short its time-out, a fetch loses this many races before it gives up.
const LEAST_TRIES: u32 = 8;
const LONGEST_BACK_OFF_MICROS: u64 = 50_000;

/// What a forked child inherits.
pub(super) struct Settings {
    pub(super) counter: Counter,
    pub(super) block_size: u64,
    pub(super) acquire_timeout: Duration,
    pub(super) lazy: bool,
}

pub(super) struct ProcessState {
    pub(super) settings: Arc<Settings>,
    pub(super) blocks: Monitor<BlockState>,
}

pub(super) struct BlockState {
    stock: Stock,
    fetch: Fetch,
    /// Whether the store has accepted the counter's name, start and step.
    is_confirmed: bool,
    /// The last fetch's error, and when it came.
    failure: Option<(Error, Duration)>,
}

#[derive(PartialEq)]
enum Fetch {
    Idle,
    Due { count: u64 },
    UnderWay,
}

impl ProcessState {
    pub(super) fn new(settings: Arc<Settings>, is_closed: bool) -> Arc<Self> {
        let stock = Stock::new(settings.block_size, settings.counter.series.step);
        let blocks = BlockState { stock, fetch: Fetch::Idle, is_confirmed: false, failure: None };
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
        match self.wake_thread(blocks) {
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
                self.settings.counter.describe(),
                limit.as_millis()
            ),
        }
    }

    fn fetch(&self, count: u64) -> Result<Block> {
        let (start, mut tries) = (system::monotonic(), 0);
        self.settings.counter.reserve(count, || {
            tries += 1;
            let most = (200 << tries.min(LEAST_TRIES)).min(LONGEST_BACK_OFF_MICROS);
            system::sleep(Duration::from_micros(entropy::random_below(most).unwrap_or(most)));
            let has_time = system::monotonic() - start < self.settings.acquire_timeout;
            (has_time || tries < LEAST_TRIES) && !self.blocks.is_closed()
        })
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

    fn make_due_calls(&self) -> Option<Duration> {
        loop {
            let count = self.blocks.lock().take_due_fetch()?;
            let fetched = guard(|| self.fetch(count));
            if let Err(error) = &fetched {
                // Only a logger can panic here, and the callers must still be told.
                let _ = guard(|| self.warn_of(error));
            }
            let mut blocks = self.blocks.lock();
            blocks.end_fetch(fetched, self.blocks.is_closed());
            self.blocks.announce(&mut blocks);
        }
    }
}

impl BlockState {
    fn take_due_fetch(&mut self) -> Option<u64> {
        let Fetch::Due { count } = mem::replace(&mut self.fetch, Fetch::Idle) else { return None };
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
        self.failure = failure.map(|error| (error, system::monotonic()));
    }
}
