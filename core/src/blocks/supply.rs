//! One process's share of a counter: its stock, and the thread that refills it.
//!
//! The thread lives only while something is to be fetched. No I/O or logger runs under the lock.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::stock::{Order, Stock};
use crate::error::{Code, Error, Result, bail, error, guard};
use crate::generator::{CLOSE_TIMEOUT, Pause};
use crate::sequencer::Run;
use crate::store::{Block, Counter};
use crate::{entropy, platform};

/// A store that failed is left alone for this long.
const RETRY_AFTER: Duration = Duration::from_millis(100);

/// A failure that is older says little of the store, so a caller waits for a new attempt.
const FAILURE_COUNTS_FOR: Duration = Duration::from_secs(1);

/// Even without patience, a fetch loses this many races before it gives up.
const LEAST_TRIES: u32 = 8;
const LONGEST_BACK_OFF_MICROS: u64 = 50_000;

/// What a forked child inherits.
pub(super) struct Settings {
    pub(super) counter: Counter,
    pub(super) block_size: u64,
    pub(super) acquire_timeout: Duration,
    pub(super) lazy: bool,
}

pub(crate) struct Supply {
    pub(super) settings: Arc<Settings>,
    /// Atomic, so that a forked child can read it.
    is_closed: AtomicBool,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    stock: Stock,
    /// From a caller's decision to fetch until the thread ends.
    is_fetching: bool,
    has_answered: bool,
    /// The last attempt's error, and when it came.
    failure: Option<(Error, Duration)>,
    /// Rises with each attempt's end and with the close, so that a waiter misses neither.
    version: u64,
}

/// What was asked for, or else the version of the state that lacked it.
pub(super) type Found<T> = Result<Result<T, u64>>;

impl Supply {
    pub(super) fn new(settings: Arc<Settings>, is_closed: bool) -> Arc<Self> {
        let stock = Stock::new(settings.block_size, settings.counter.series.step);
        let state =
            State { stock, is_fetching: false, has_answered: false, failure: None, version: 0 };
        Arc::new(Self {
            settings,
            is_closed: is_closed.into(),
            state: Mutex::new(state),
            changed: Condvar::new(),
        })
    }

    /// A supply without numbers. It takes no lock.
    #[cold]
    pub(super) fn for_child(&self) -> Arc<Self> {
        Self::new(Arc::clone(&self.settings), self.is_closed())
    }

    /// One try for 1 to `want` numbers. If there are none, it places `order`.
    pub(super) fn take(self: &Arc<Self>, want: usize, order: &mut Option<Order>) -> Found<Run> {
        assert!(want > 0, "a run is never empty");
        let mut state = self.lock_open()?;
        if let Some(run) = state.stock.take(want, order) {
            self.fetch_if_short(&mut state, (want - run.len()) as u64);
            return Ok(Ok(run));
        }
        self.fetch_if_short(&mut state, 0);
        state.failure.as_ref().map_or(Ok(Err(state.version)), |(error, _)| Err(error.clone()))
    }

    /// One look at whether the store has accepted the counter.
    pub(super) fn find_counter(self: &Arc<Self>) -> Found<()> {
        let mut state = self.lock_open()?;
        match &state.failure {
            _ if state.has_answered => Ok(Ok(())),
            Some((error, _)) => Err(error.clone()),
            None => {
                let count = state.stock.shortfall(0);
                self.start_fetch(&mut state, count);
                Ok(Err(state.version))
            }
        }
    }

    fn fetch_if_short(self: &Arc<Self>, state: &mut State, more: u64) {
        let count = state.stock.shortfall(more);
        if count == 0 || state.is_fetching {
            return;
        }
        match state.failure.as_ref().map(|(_, at)| platform::monotonic().saturating_sub(*at)) {
            Some(age) if age < RETRY_AFTER => return,
            Some(age) if age > FAILURE_COUNTS_FOR => state.failure = None,
            _ => {}
        }
        self.start_fetch(state, count);
    }

    fn start_fetch(self: &Arc<Self>, state: &mut State, count: u64) {
        if state.is_fetching {
            return;
        }
        let supply = Arc::clone(self);
        match platform::spawn_without_signals(move || supply.run(count)) {
            Ok(_detached) => state.is_fetching = true,
            Err(cause) => {
                let error =
                    error!(StoreUnavailable, "cannot start a thread: {cause}; allow one more");
                state.failure = Some((error, platform::monotonic()));
            }
        }
    }

    fn run(&self, mut count: u64) {
        loop {
            let fetched = guard(|| self.fetch(count));
            if let Err(error) = &fetched {
                // Only a logger can panic here, and the callers must still be told.
                let _ = guard(|| self.report(error));
            }
            let mut state = self.lock();
            state.record(fetched);
            count = state.stock.shortfall(0);
            state.is_fetching = count > 0 && state.failure.is_none() && !self.is_closed();
            self.changed.notify_all();
            if !state.is_fetching {
                return;
            }
        }
    }

    fn fetch(&self, count: u64) -> Result<Block> {
        let (start, mut tries) = (platform::monotonic(), 0);
        self.settings.counter.reserve(count, || {
            tries += 1;
            let most = (200 << tries.min(LEAST_TRIES)).min(LONGEST_BACK_OFF_MICROS);
            platform::sleep(Duration::from_micros(entropy::random_below(most).unwrap_or(most)));
            let has_time = platform::monotonic() - start < self.settings.acquire_timeout;
            (has_time || tries < LEAST_TRIES) && !self.is_closed()
        })
    }

    /// A caller hears of a failure only once the stock is used up.
    fn report(&self, error: &Error) -> Result<()> {
        let state = self.lock();
        let left =
            if state.failure.is_none() && !self.is_closed() { state.stock.count() } else { 0 };
        drop(state);
        if left > 0 {
            log::warn!("{left} numbers are left, and a fetch met {error}");
        }
        Ok(())
    }

    /// Blocks for `pause`, or until a fetch ends.
    pub(crate) fn wait(&self, pause: Pause) {
        self.wait_while(pause.duration(), |state| Some(state.version) == pause.version());
    }

    fn wait_while(&self, most: Duration, test: impl Fn(&State) -> bool) {
        drop(self.changed.wait_timeout_while(self.lock(), most, |state| test(state)));
    }

    pub(crate) fn begin_close(&self) {
        let mut state = self.lock();
        self.is_closed.store(true, Release);
        state.version += 1;
        self.changed.notify_all();
    }

    pub(crate) fn is_idle(&self) -> bool {
        !self.lock().is_fetching
    }

    pub(super) fn close(&self) {
        self.begin_close();
        self.wait_while(CLOSE_TIMEOUT, |state| state.is_fetching);
    }

    fn is_closed(&self) -> bool {
        self.is_closed.load(Acquire)
    }

    fn lock_open(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.lock();
        if self.is_closed() {
            bail!(Closed, "the counter is closed; open it again");
        }
        Ok(state)
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        // A panic under the lock can lose numbers, but not repeat them.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn record(&mut self, fetched: Result<Block>) {
        self.version += 1;
        let failure = fetched.map(|block| self.stock.add(block)).err();
        // A counter at its end still opens.
        self.has_answered |= failure.as_ref().is_none_or(|it| it.code() == Code::CounterExhausted);
        self.failure = failure.map(|error| (error, platform::monotonic()));
    }
}
