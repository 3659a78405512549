//! Fetches blocks from a counter's stores, which take turns.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;

use crate::error::{Code, Error, Result};
use crate::id::block::Block;
use crate::store::{Counter, CounterSession, Place, Wanted};
use crate::system::{self, entropy};

/// However short its time-out, a fetch loses this many races before it gives up.
const LEAST_TRIES: u32 = 8;
const LONGEST_BACK_OFF_MICROS: u64 = 50_000;

/// A back end checks its server when it connects, and this bounds the age of those checks.
const LONGEST_SESSION: Duration = Duration::from_secs(1);

/// A store that failed loses its turns for this long, and for longer if it was slow to fail.
const LEAST_SKIP: Duration = Duration::from_secs(1);
const SKIP_FOR_EACH_WAIT: u32 = 10;

/// It has only atomics, so a forked child can use its copy.
pub(super) struct Stores {
    counters: Vec<Counter>,
    /// A user's own store may hold a lock or a snapshot for as long as a session lasts.
    may_keep_sessions: bool,
    /// How long a fetch may contend in one store.
    contention_timeout: Duration,
    is_confirmed: AtomicBool,
    set: AtomicU64,
    turn: AtomicUsize,
    /// Above the last block, so that a holder's numbers increase from store to store.
    floor: AtomicU64,
    /// For each store, the monotonic millisecond until which it is skipped, or 0 while it works.
    skipped_until_ms: Vec<AtomicU64>,
}

/// The open session of each store, with the time at which it began.
///
/// They live on the stack of the thread that fetches. A forked child does not have that thread, so
/// it can neither use nor close their connections.
#[derive(Default)]
pub(super) struct Sessions<'a>(Vec<Option<(CounterSession<'a>, Duration)>>);

impl Sessions<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }
}

impl Stores {
    pub(super) fn new(
        counters: Vec<Counter>,
        may_keep_sessions: bool,
        contention_timeout: Duration,
    ) -> Self {
        Self {
            skipped_until_ms: counters.iter().map(|_| 0.into()).collect(),
            counters,
            may_keep_sessions,
            contention_timeout,
            is_confirmed: false.into(),
            set: 0.into(),
            turn: 0.into(),
            floor: 0.into(),
        }
    }

    pub(super) fn describe(&self) -> String {
        let others = self.counters[1..].iter().map(Counter::describe_store);
        others.fold(self.counters[0].describe(), |all, store| format!("{all} and {store}"))
    }

    /// Up to `count` numbers, from the first store that gives any.
    pub(super) fn fetch<'a>(
        &'a self,
        sessions: &mut Sessions<'a>,
        count: u64,
        is_closed: &dyn Fn() -> bool,
    ) -> Result<Block> {
        let stores = self.counters.len();
        if stores > 1 {
            self.confirm()?;
            if count == 0 {
                return Ok(Block::EMPTY);
            }
        }
        let now = system::monotonic();
        sessions.0.resize_with(stores, || None);
        for session in &mut sessions.0 {
            session.take_if(|(_, began)| now - *began > LONGEST_SESSION);
        }
        let mut order: Vec<_> =
            (0..stores).cycle().skip(self.turn.load(Relaxed)).take(stores).collect();
        order.sort_by_key(|index| self.skipped_until_ms[*index].load(Relaxed) > in_ms(now));

        let (mut errors, mut tried) = (Vec::new(), 0);
        while let Some(&index) = order.get(tried) {
            tried += 1;
            let (was_open, began) = (sessions.0[index].is_some(), system::monotonic());
            match self.fetch_from(index, &mut sessions.0[index], count, is_closed) {
                Ok(block) => {
                    self.note_success(index, block);
                    return Ok(block);
                }
                Err(error) if is_closed() => return Err(error),
                // The connection may only have gone stale. If its write was applied, that is a gap.
                Err(_) if was_open && system::monotonic() - began < LEAST_SKIP => tried -= 1,
                Err(error) => {
                    order.extend(was_open.then_some(index));
                    self.note_failure(index, system::monotonic() - began, &error);
                    errors.retain(|(earlier, _)| *earlier != index);
                    errors.push((index, error));
                }
            }
        }
        Err(summary(errors.into_iter().map(|(_, error)| error).collect()))
    }

    fn confirm(&self) -> Result<()> {
        if self.is_confirmed.load(Acquire) {
            return Ok(());
        }
        let began = system::monotonic();
        let confirmation = Counter::confirm(&self.counters)?;
        for (index, record) in confirmation.records.iter().enumerate() {
            if let Err(error) = record {
                self.note_failure(index, system::monotonic() - began, error);
            }
        }
        // So processes that fetch only once take turns too.
        let records = confirmation.records.iter().enumerate();
        let lowest = records.filter_map(|(index, it)| Some((it.as_ref().ok()?.next()?, index)));
        self.turn.store(lowest.min().map_or(0, |(_, index)| index), Relaxed);
        self.set.store(confirmation.set, Relaxed);
        self.is_confirmed.store(true, Release);
        Ok(())
    }

    fn fetch_from<'a>(
        &'a self,
        index: usize,
        open: &mut Option<(CounterSession<'a>, Duration)>,
        count: u64,
        is_closed: &dyn Fn() -> bool,
    ) -> Result<Block> {
        let (stores, start, mut tries) = (self.counters.len(), system::monotonic(), 0);
        let (mut session, began) = match open.take() {
            Some(open) => open,
            None => (self.counters[index].session()?, start),
        };
        let membership = (stores > 1).then(|| (Place::of(index, stores), self.set.load(Relaxed)));
        let wanted = Wanted { count, floor: self.floor.load(Relaxed), membership };
        let block = session.reserve(wanted, || {
            tries += 1;
            let most = (200 << tries.min(LEAST_TRIES)).min(LONGEST_BACK_OFF_MICROS);
            system::sleep(Duration::from_micros(entropy::random_below(most).unwrap_or(most)));
            let has_time = system::monotonic() - start < self.contention_timeout;
            (has_time || tries < LEAST_TRIES) && !is_closed()
        })?;
        *open = self.may_keep_sessions.then_some((session, began));
        Ok(block)
    }

    fn note_success(&self, index: usize, block: Block) {
        self.floor.fetch_max(block.last().map_or(0, |last| last + 1), Relaxed);
        self.turn.store((index + 1) % self.counters.len(), Relaxed);
        if self.skipped_until_ms[index].swap(0, Relaxed) > 0 {
            log::info!("{} gives numbers again", self.counters[index].describe());
        }
    }

    fn note_failure(&self, index: usize, waited: Duration, error: &Error) {
        if self.counters.len() == 1 {
            return;
        }
        let until = system::monotonic() + LEAST_SKIP.max(waited * SKIP_FOR_EACH_WAIT);
        if self.skipped_until_ms[index].swap(in_ms(until), Relaxed) == 0 {
            log::warn!("{} is skipped after {error}", self.counters[index].describe());
        }
    }
}

fn in_ms(time: Duration) -> u64 {
    time.as_millis() as u64
}

/// What each store said. The counter is at its end only if every store is.
fn summary(mut errors: Vec<Error>) -> Error {
    if errors.len() == 1 {
        return errors.remove(0);
    }
    let codes = errors.iter().map(Error::code);
    let code =
        codes.min_by_key(|it| (*it == Code::CounterExhausted, *it == Code::StoreUnavailable));
    let causes: Vec<_> = errors.iter().map(Error::message).collect();
    let message = format!("no store of the counter gave a block: {}", causes.join(". And "));
    Error::new(code.unwrap_or(Code::StoreUnavailable), message)
}
