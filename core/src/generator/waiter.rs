//! How long a call may wait, and with what error it gives up. It never sleeps: each host takes a
//! [`Pause`] in its own way.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::keeper::{Attempt, Keeper, Obstacle, Vacuum};
use crate::error::{Code, Error, Result, bail, error};
use crate::platform;
use crate::sequencer::Run;

/// No pause is longer, so that a host can look for signals and a clock can be moved.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// A clock that shows nothing new for this long stands still.
const STANDSTILL: Duration = Duration::from_millis(500);

/// Some hosts stop their clock while modules load. An open need not outwait that.
const STANDSTILL_AT_OPEN: Duration = Duration::from_millis(20);

/// Lets the last try of a search end, so that the caller gets its error and not a time-out.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// More calls in a row than this means that the leaser's spans end before they can be used.
const MAX_CALLS: u8 = 8;

/// The outcome of one try.
#[derive(Debug)]
pub enum Poll<T> {
    /// Done.
    Ready(T),
    /// Pause, then poll again with the same waiter.
    Wait(Pause),
    /// Run the hosted leaser's steps, then poll again with the same waiter.
    Drive,
}

/// A short wait.
#[derive(Clone, Copy, Debug)]
pub struct Pause {
    duration: Duration,
    /// The state that was seen, if news of the store should end the pause.
    version: Option<u64>,
}

impl Pause {
    pub(crate) fn for_news(version: u64) -> Self {
        Self { duration: LONGEST_PAUSE, version: Some(version) }
    }

    pub(crate) fn version(self) -> Option<u64> {
        self.version
    }

    /// At most 50 ms.
    pub fn duration(self) -> Duration {
        self.duration
    }
}

/// The state of one call between its polls.
#[derive(Debug)]
pub struct Waiter {
    waits_for_lease: bool,
    stall: Option<Stall>,
}

#[derive(Debug, Default)]
struct Stall {
    /// The highest reading of the clock, and the time since it was first seen.
    standstill: Option<(u64, Stopwatch)>,
    behind_ms: u64,
    without_span: Option<Stopwatch>,
    calls: u8,
    /// Whether a failure may be that of the attempt which this call waited for.
    has_waited: bool,
    is_counted: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Open,
    Mint,
}

impl Waiter {
    /// Waits for the next tick, and for one attempt to lease.
    #[inline]
    pub fn patient() -> Self {
        Self { waits_for_lease: true, stall: None }
    }

    /// For an event loop: waits for the next tick, but never for a store.
    #[inline]
    pub fn brief() -> Self {
        Self { waits_for_lease: false, stall: None }
    }

    #[inline]
    pub(crate) fn poll(&mut self, keeper: &Arc<Keeper>, want: usize) -> Result<Poll<Run>> {
        let Some(run) = keeper.continue_tick(want) else { return self.poll_slowly(keeper, want) };
        self.stall = None;
        Ok(Poll::Ready(run))
    }

    #[cold]
    pub(super) fn poll_slowly(&mut self, keeper: &Arc<Keeper>, want: usize) -> Result<Poll<Run>> {
        self.try_to(Purpose::Mint, keeper, |may_call| keeper.mint(want, may_call))
    }

    pub(crate) fn poll_open(&mut self, keeper: &Arc<Keeper>) -> Result<Poll<()>> {
        if keeper.settings.lazy {
            return Ok(Poll::Ready(()));
        }
        match self.try_to(Purpose::Open, keeper, |may_call| keeper.find_span(may_call)) {
            Err(_) if self.stood_still() => Ok(Poll::Ready(())),
            polled => polled,
        }
    }

    fn stood_still(&self) -> bool {
        let standstill = self.stall.as_ref().and_then(|stall| stall.standstill.as_ref());
        standstill.is_some_and(|(_, stopwatch)| stopwatch.has_given_verdict)
    }

    fn try_to<T>(
        &mut self,
        purpose: Purpose,
        keeper: &Keeper,
        attempt: impl Fn(bool) -> Attempt<T>,
    ) -> Result<Poll<T>> {
        loop {
            let stall = self.stall.get_or_insert_default();
            let pause = match attempt(stall.calls < MAX_CALLS)? {
                Ok(value) => {
                    self.stall = None;
                    return Ok(Poll::Ready(value));
                }
                Err(Obstacle::CallDue) => {
                    (stall.calls, stall.has_waited) = (stall.calls + 1, true);
                    if keeper.drive_inline() {
                        continue;
                    }
                    return Ok(Poll::Drive);
                }
                Err(Obstacle::Full { now_ms, until_ms }) => {
                    if !std::mem::replace(&mut stall.is_counted, true) {
                        keeper.sequence_waits.fetch_add(1, Relaxed);
                    }
                    stall.until(keeper, purpose, now_ms, until_ms)?
                }
                Err(Obstacle::Early { until_ms, asked_ms }) => {
                    // Read anew: the attempt's reading may be older than the lease.
                    let now_ms = keeper.settings.clock.exact_ms()?;
                    keeper.watch.check_step(&keeper.settings, now_ms, asked_ms)?;
                    check_start(keeper, self.waits_for_lease, until_ms.saturating_sub(now_ms))?;
                    stall.until(keeper, purpose, now_ms, until_ms)?
                }
                Err(Obstacle::NoSpan(vacuum)) => {
                    stall.has_waited |= purpose == Purpose::Open;
                    stall.for_lease(keeper, self.waits_for_lease, vacuum)?
                }
            };
            stall.calls = 0;
            return Ok(Poll::Wait(pause));
        }
    }
}

impl Stall {
    fn until(
        &mut self,
        keeper: &Keeper,
        purpose: Purpose,
        now_ms: u64,
        until_ms: u64,
    ) -> Result<Pause> {
        self.standstill.take_if(|(seen_ms, _)| now_ms > *seen_ms);
        let (seen_ms, stopwatch) =
            self.standstill.get_or_insert_with(|| (now_ms, Stopwatch::start()));
        let limit = if purpose == Purpose::Open { STANDSTILL_AT_OPEN } else { STANDSTILL };
        let duration = keeper.settings.clock.time_until(now_ms, until_ms).min(LONGEST_PAUSE);
        // A clock that stepped back needs that long to show anything new.
        self.behind_ms = self.behind_ms.max(*seen_ms - now_ms);
        if stopwatch.is_past(limit + Duration::from_millis(self.behind_ms), duration) {
            bail!(
                SequenceExhausted,
                "no ID is left before {until_ms}, and the clock has stood at {now_ms} for {} ms; \
                 let the clock run, or give the layout more sequence bits",
                limit.as_millis()
            );
        }
        Ok(Pause { duration, version: None })
    }

    fn for_lease(&mut self, keeper: &Keeper, may_wait: bool, vacuum: Vacuum) -> Result<Pause> {
        // A first lease that failed has not expired: its own error says more.
        let is_first = !vacuum.has_held && self.has_waited;
        if let Some(failure) = vacuum.failure {
            let is_mistake = matches!(
                failure.code(),
                Code::InvalidArgument | Code::LayoutMismatch | Code::Unsupported | Code::Forked
            );
            let is_own = is_first || (is_mistake && !vacuum.has_held);
            return Err(if is_own { failure } else { lease_expired(failure) });
        }
        if !may_wait {
            bail!(
                LeaseExpired,
                "there is no lease at present, and one is being asked for; try again soon, or use \
                 an asynchronous call, which waits"
            );
        }
        let patience = keeper.settings.terms.acquire_timeout + GRACE;
        let stopwatch = self.without_span.get_or_insert_with(Stopwatch::start);
        // Another call has already waited in vain, so this one need not.
        let is_hopeless = vacuum.lasted > patience && !self.has_waited;
        let is_over = is_hopeless || stopwatch.is_past(patience, LONGEST_PAUSE);
        if is_over && !vacuum.is_becoming_permanent {
            let silence = error!(
                StoreUnavailable,
                "the leaser granted no span within {} ms; check its store, or raise \
                 `acquire_timeout_ms`",
                patience.as_millis()
            );
            return Err(if is_first { silence } else { lease_expired(silence) });
        }
        self.has_waited = true;
        Ok(Pause::for_news(vacuum.version))
    }
}

fn check_start(keeper: &Keeper, may_wait: bool, wait_ms: u64) -> Result<()> {
    let timeout_ms = keeper.settings.terms.acquire_timeout.as_millis() as u64;
    if wait_ms > keeper.settings.start_delay_ms() + if may_wait { timeout_ms } else { 0 } {
        bail!(
            LeaseExpired,
            "the lease's span begins only in {wait_ms} ms; try again then, or have the leaser \
             grant spans that cover the present"
        );
    }
    Ok(())
}

fn lease_expired(cause: Error) -> Error {
    error!(LeaseExpired, "there is no lease until an attempt succeeds; the last met {cause}")
        .with_source(cause)
}

/// Real time spent waiting.
#[derive(Debug)]
struct Stopwatch {
    read_at: Duration,
    elapsed: Duration,
    last_pause: Duration,
    has_given_verdict: bool,
}

impl Stopwatch {
    fn start() -> Self {
        let (elapsed, last_pause) = (Duration::ZERO, Duration::ZERO);
        Self { read_at: platform::monotonic(), elapsed, last_pause, has_given_verdict: false }
    }

    /// Whether `limit` had passed before the last try began, so that a process which was paused
    /// gets one more. The caller then pauses for `pause`.
    fn is_past(&mut self, limit: Duration, pause: Duration) -> bool {
        self.has_given_verdict = self.elapsed > limit;
        let now = platform::monotonic();
        // Some hosts freeze every clock while code runs. Then the pauses are all that we know.
        self.elapsed += if now > self.read_at { now - self.read_at } else { self.last_pause };
        (self.read_at, self.last_pause) = (now, pause);
        self.has_given_verdict
    }
}
