//! How long one call may wait. Nothing here sleeps or knows a generator: a poll gives a [`Pause`],
//! and each language takes it in its own way.

use std::sync::Arc;
use std::time::Duration;

use crate::system;

/// No pause is longer, so that an interpreter can look for signals and a test can move its clock.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Lets the store's last try end, so that the caller gets its error and not a time-out.
pub(super) const GRACE: Duration = Duration::from_secs(2);

/// More calls in a row than this means that the leaser's spans end before they can be used.
const MAX_LEASER_CALLS: u8 = 8;

/// The outcome of one try that never blocks.
#[derive(Debug)]
pub enum Poll<T> {
    /// The call is done.
    Ready(T),
    /// Sleep for this pause, and then poll again with the same [`Waiter`].
    Wait(Pause),
}

impl<T> Poll<T> {
    #[inline]
    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Poll<U> {
        match self {
            Self::Ready(value) => Poll::Ready(convert(value)),
            Self::Wait(pause) => Poll::Wait(pause),
        }
    }

    #[inline]
    pub(super) fn ready(self) -> Option<T> {
        match self {
            Self::Ready(value) => Some(value),
            Self::Wait(_) => None,
        }
    }
}

/// A short wait between two polls.
#[derive(Clone, Copy, Debug)]
pub struct Pause(Reason);

#[derive(Clone, Copy, Debug)]
enum Reason {
    Clock(Duration),
    /// The store has not answered since the generator's state had this version.
    Store(u64),
    /// A call on a leaser is due, and only the caller can make it.
    LeaserCall,
}

impl Pause {
    pub(crate) const FOR_LEASER_CALL: Self = Self(Reason::LeaserCall);

    /// How long to sleep. It is at most 50 ms, and it does no harm to poll sooner.
    pub fn duration(self) -> Duration {
        match self.0 {
            Reason::Clock(duration) => duration,
            Reason::Store(_) => LONGEST_PAUSE,
            Reason::LeaserCall => Duration::ZERO,
        }
    }

    pub(crate) fn is_for_leaser_call(self) -> bool {
        matches!(self.0, Reason::LeaserCall)
    }

    /// The version that an answer of the store will change.
    pub(super) fn version(self) -> Option<u64> {
        match self.0 {
            Reason::Store(version) => Some(version),
            Reason::Clock(_) | Reason::LeaserCall => None,
        }
    }
}

/// Remembers how long one call has waited, so that its polls end in an error and never go on for
/// ever. Use one for each call that is under way.
#[derive(Debug)]
pub struct Waiter {
    may_wait_for_store: bool,
    /// Made when a call first has to wait, so that the usual call costs nothing.
    progress: Option<Progress>,
}

/// What one call has waited for so far.
#[derive(Debug, Default)]
pub(super) struct Progress {
    clock: Option<ClockWait>,
    /// The state's version when the wait began, and the time since then.
    store: Option<(u64, Stopwatch)>,
    leaser_calls: u8,
    /// Whether a failure of the store may be that of the attempt which this call waited for.
    pub(super) has_waited_for_store: bool,
    pub(super) has_found_tick_full: bool,
    /// How many numbers the call waits for. Dropping it leaves the counter's queue, with no lock.
    #[cfg_attr(not(feature = "http"), allow(dead_code, reason = "wasm then has no counters"))]
    pub(super) queued: Option<Arc<u64>>,
}

#[derive(Debug)]
struct ClockWait {
    highest_ms: u64,
    /// The furthest that the clock has been behind `highest_ms`.
    behind_ms: u64,
    since_highest: Stopwatch,
}

impl Waiter {
    /// A waiter for a call that has not begun.
    #[inline]
    pub fn new() -> Self {
        Self { may_wait_for_store: true, progress: None }
    }

    /// For a thread that must not wait for a store. It still waits for the next tick.
    #[inline]
    pub(crate) fn for_clock_only() -> Self {
        Self { may_wait_for_store: false, progress: None }
    }

    pub(super) fn may_wait_for_store(&self) -> bool {
        self.may_wait_for_store
    }

    pub(super) fn progress(&mut self) -> &mut Progress {
        self.progress.get_or_insert_default()
    }

    /// Passes on the outcome of a poll. Unless that is a pause, the next poll begins a new call.
    #[inline]
    pub(super) fn note<T>(&mut self, outcome: crate::Result<Poll<T>>) -> crate::Result<Poll<T>> {
        if !matches!(outcome, Ok(Poll::Wait(_))) {
            self.progress = None;
        }
        outcome
    }

    /// Whether this call may make one more call on the leaser before it pauses, and counts it.
    pub(super) fn begin_leaser_call(&mut self) -> bool {
        let progress = self.progress();
        let may_call = progress.leaser_calls < MAX_LEASER_CALLS;
        progress.leaser_calls += u8::from(may_call);
        progress.has_waited_for_store |= may_call;
        may_call
    }

    /// A pause of up to `duration`, or nothing once the clock has stood at `now_ms` for `limit`.
    pub(super) fn for_clock(
        &mut self,
        now_ms: u64,
        duration: Duration,
        limit: Duration,
    ) -> Option<Pause> {
        let progress = self.progress();
        progress.leaser_calls = 0;
        let behind_ms = progress.clock.as_ref().map_or(0, |clock| clock.behind_ms);
        progress.clock.take_if(|clock| now_ms > clock.highest_ms);
        let clock = progress.clock.get_or_insert_with(|| ClockWait {
            highest_ms: now_ms,
            behind_ms,
            since_highest: Stopwatch::start(),
        });
        // A clock that stepped back needs that long to show anything new.
        clock.behind_ms = behind_ms.max(clock.highest_ms - now_ms);
        let (limit, duration) =
            (limit + Duration::from_millis(clock.behind_ms), duration.min(LONGEST_PAUSE));
        (!clock.since_highest.is_past(limit, duration)).then_some(Pause(Reason::Clock(duration)))
    }

    /// A pause until the state leaves `version`, or nothing once this call has waited for `limit`.
    pub(super) fn for_store(&mut self, version: u64, limit: Duration) -> Option<Pause> {
        let progress = self.progress();
        let (_, stopwatch) = progress.store.get_or_insert_with(|| (version, Stopwatch::start()));
        if stopwatch.is_past(limit, LONGEST_PAUSE) {
            return None;
        }
        (progress.leaser_calls, progress.has_waited_for_store) = (0, true);
        Some(Pause(Reason::Store(version)))
    }

    #[cfg(any(feature = "http", not(target_family = "wasm")))]
    pub(super) fn take_queued(&mut self) -> Option<Arc<u64>> {
        self.progress.as_mut()?.queued.take()
    }

    /// Gives the call its whole limit again if the store has answered since the wait began.
    #[cfg(any(feature = "http", not(target_family = "wasm")))]
    pub(super) fn restart_if_answered(&mut self, version: u64) {
        self.progress().store.take_if(|(seen, _)| *seen != version);
    }
}

impl Default for Waiter {
    fn default() -> Self {
        Self::new()
    }
}

/// Real time spent waiting.
#[derive(Debug)]
struct Stopwatch {
    read_at: Duration,
    elapsed: Duration,
    last_pause: Duration,
}

impl Stopwatch {
    fn start() -> Self {
        Self { read_at: system::monotonic(), elapsed: Duration::ZERO, last_pause: Duration::ZERO }
    }

    /// Whether `limit` had passed before the last try began, so that a process which was paused
    /// gets one more. The caller then pauses for `pause`.
    fn is_past(&mut self, limit: Duration, pause: Duration) -> bool {
        let (is_past, now) = (self.elapsed > limit, system::monotonic());
        // Some runtimes freeze every clock while code runs. Then the pauses are all that we know.
        self.elapsed += if now > self.read_at { now - self.read_at } else { self.last_pause };
        (self.read_at, self.last_pause) = (now, pause);
        is_past
    }
}
