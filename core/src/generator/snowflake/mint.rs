//! One call for IDs, from top to bottom: the fast path, a new tick, the lease, and what to wait for.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::state::{LeaseState, ProcessState};
use crate::error::{Code, Error, Result, bail, error};
use crate::generator::refill::Lock;
use crate::generator::wait::{GRACE, Pause, Poll, Waiter};
use crate::lease::Now;
use crate::sequencer::{Attempt, Run};
use crate::system::{self, clock};

/// A clock that shows nothing new for this long stands still.
const STANDSTILL: Duration = Duration::from_millis(500);

/// Some runtimes stop their clock while modules load. An open need not outwait that.
const STANDSTILL_AT_OPEN: Duration = Duration::from_millis(20);

/// Outlasts a store's deadlines. An open that gave up sooner could leave its worker reserved for good.
const GRACE_FOR_PERMANENT: Duration = Duration::from_secs(30);

impl ProcessState {
    /// The fast path: more IDs of a millisecond that has already passed every check.
    #[inline(always)]
    pub(super) fn continue_tick(
        &self,
        system_ms: impl FnOnce() -> Option<u64>,
        want: usize,
    ) -> Option<Run> {
        if self.has_plain_fast_path && self.sequencer.highest_ms() == system_ms()? {
            self.sequencer.continue_tick(want)
        } else {
            None
        }
    }

    /// As [`Self::continue_tick`], for a caller that will set the shard.
    #[inline]
    pub(super) fn continue_tick_for_shard(&self, want: usize) -> Option<Run> {
        if self.is_on_system_clock && self.sequencer.highest_ms() == clock::system_ms() {
            self.sequencer.continue_tick(want)
        } else {
            None
        }
    }

    /// As [`Self::poll`], for a call that gives no shard.
    #[inline]
    pub(super) fn poll_plain(
        self: &Arc<Self>,
        want: usize,
        waiter: &mut Waiter,
    ) -> Result<Poll<Run>> {
        self.settings.terms.layout.check_shard(None)?;
        self.poll(want, waiter)
    }

    /// Everything that the fast path leaves. The IDs are in shard 0.
    #[cold]
    pub(super) fn poll(self: &Arc<Self>, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        assert!(want > 0, "a run is never empty");
        loop {
            // Most new ticks lie in a span that the sequencer already knows, and need no lock.
            let now_ms = self.read_clock()?;
            match self.sequencer.mint(now_ms, want, None)? {
                Attempt::Minted(run) => return Ok(Poll::Ready(run)),
                Attempt::Full { until_ms } => return self.wait_for_tick(now_ms, until_ms, waiter),
                Attempt::Early { .. } | Attempt::NeedsPermit => {}
            }

            let Some(lease) = self.lock_lease(now_ms, waiter)? else {
                match self.make_calls_inline() {
                    true => continue,
                    false => return Ok(Poll::Wait(Pause::FOR_LEASER_CALL)),
                }
            };

            // The permit is shown under the lock, so that no seal comes between the two.
            let Some((permit, asked_ms)) = lease.renewal.permit() else {
                return self.wait_for_lease(lease, now_ms, waiter);
            };
            return match self.sequencer.mint(now_ms, want, Some(&permit))? {
                Attempt::NeedsPermit => self.wait_for_lease(lease, now_ms, waiter),
                Attempt::Minted(run) => {
                    found_span(lease);
                    Ok(Poll::Ready(run))
                }
                Attempt::Full { until_ms } => {
                    found_span(lease);
                    self.wait_for_tick(now_ms, until_ms, waiter)
                }
                Attempt::Early { until_ms } => {
                    found_span(lease);
                    let now_ms = self.check_start(until_ms, asked_ms, waiter)?;
                    self.wait_for_clock(now_ms, until_ms, waiter)
                }
            };
        }
    }

    /// As [`Self::poll`], but it only waits until there is a span whose first tick may be stamped.
    pub(super) fn poll_open(self: &Arc<Self>, waiter: &mut Waiter) -> Result<Poll<()>> {
        if self.settings.lazy {
            return Ok(Poll::Ready(()));
        }
        loop {
            let now_ms = self.read_clock()?;
            // Whatever fails from here on fails for this call.
            waiter.progress().has_waited_for_store = true;
            let Some(lease) = self.lock_lease(now_ms, waiter)? else {
                match self.make_calls_inline() {
                    true => continue,
                    false => return Ok(Poll::Wait(Pause::FOR_LEASER_CALL)),
                }
            };
            let Some((permit, asked_ms)) = lease.renewal.permit() else {
                return self.wait_for_lease(lease, now_ms, waiter);
            };
            found_span(lease);

            // Only a test moves an injected clock, and it does so after the open.
            let start_ms = self.sequencer.opens_at_ms(permit.first_tick, permit.ahead_ms);
            if now_ms >= start_ms || !self.is_on_system_clock {
                return Ok(Poll::Ready(()));
            }
            let now_ms = self.check_start(start_ms, asked_ms, waiter)?;
            let duration = self.settings.clock.time_until(now_ms, start_ms);
            let pause = waiter.for_clock(now_ms, duration, STANDSTILL_AT_OPEN);
            return Ok(pause.map_or(Poll::Ready(()), Poll::Wait));
        }
    }

    #[inline(always)]
    fn read_clock(&self) -> Result<u64> {
        self.check_usable()?;
        self.clock_policy.read(&self.settings, self.sequencer.highest_ms())
    }

    /// Locks the lease, and wakes our thread if a call on the leaser is due. Where there is no
    /// thread it then gives nothing, and the caller makes that call first.
    fn lock_lease(
        self: &Arc<Self>,
        now_ms: u64,
        waiter: &mut Waiter,
    ) -> Result<Option<Lock<'_, LeaseState>>> {
        let now = Now { wall_ms: now_ms, monotonic: system::monotonic() };
        let mut lease = self.lease.lock();
        self.check_usable()?;
        lease.renewal.start();
        let is_callers_turn = lease.renewal.is_due(now)
            && !self.make_calls_on_thread(&mut lease)?
            && waiter.begin_leaser_call();
        Ok((!is_callers_turn).then_some(lease))
    }

    fn wait_for_tick<T>(&self, now_ms: u64, until_ms: u64, waiter: &mut Waiter) -> Result<Poll<T>> {
        if !std::mem::replace(&mut waiter.progress().has_found_tick_full, true) {
            self.sequence_waits.fetch_add(1, Relaxed);
        }
        self.wait_for_clock(now_ms, until_ms, waiter)
    }

    fn wait_for_clock<T>(
        &self,
        now_ms: u64,
        until_ms: u64,
        waiter: &mut Waiter,
    ) -> Result<Poll<T>> {
        let duration = self.settings.clock.time_until(now_ms, until_ms);
        match waiter.for_clock(now_ms, duration, STANDSTILL) {
            Some(pause) => Ok(Poll::Wait(pause)),
            None => bail!(
                SequenceExhausted,
                "the next ID needs the time {until_ms}, but the clock has stood still at {now_ms} \
                 for {} ms; let the clock run, or give the layout more sequence bits",
                STANDSTILL.as_millis()
            ),
        }
    }

    /// Refuses a span that begins too late to wait for. It gives a new reading of the clock, since
    /// the caller's may be older than `asked_ms`, when the lease was asked for.
    fn check_start(&self, start_ms: u64, asked_ms: u64, waiter: &Waiter) -> Result<u64> {
        let settings = &self.settings;
        let now_ms = settings.clock.exact_ms()?;
        self.clock_policy.check_step(settings, now_ms, asked_ms)?;
        let timeout = waiter.may_wait_for_store().then_some(settings.terms.acquire_timeout);
        let wait_ms = start_ms.saturating_sub(now_ms);
        if wait_ms > settings.start_delay_ms() + timeout.unwrap_or_default().as_millis() as u64 {
            bail!(
                LeaseExpired,
                "the lease's span begins only in {wait_ms} ms; try again then, or have the leaser \
                 grant spans that cover the present"
            );
        }
        Ok(now_ms)
    }

    /// There is no span: waits for one attempt to get one, unless attempts are known to fail.
    fn wait_for_lease<T>(
        &self,
        mut lease: Lock<'_, LeaseState>,
        now_ms: u64,
        waiter: &mut Waiter,
    ) -> Result<Poll<T>> {
        let has_waited = waiter.progress().has_waited_for_store;
        let has_held = lease.renewal.has_held();
        let is_permanent = self.settings.terms.is_permanent();
        // A first lease that failed has not expired, and its own error says more. Nor has a
        // permanent one that is refused, even if the short span before it was used.
        let reported = |failure: Error| {
            let is_first = !has_held && (has_waited || is_mistake(&failure));
            let is_refused = is_permanent && failure.code() == Code::Unsupported;
            if is_first || is_refused { failure } else { lease_expired(failure) }
        };
        let now = system::monotonic();
        let missed_for = now.saturating_sub(*lease.missed_since.get_or_insert(now));
        if let Some(failure) = lease.renewal.failure(now_ms) {
            return Err(reported(failure.clone()));
        }
        if !waiter.may_wait_for_store() {
            bail!(
                LeaseExpired,
                "there is no lease at present, and one is being asked for; try again soon, or use \
                 an asynchronous call, which waits"
            );
        }
        let grace = if lease.renewal.is_becoming_permanent() { GRACE_FOR_PERMANENT } else { GRACE };
        let limit = self.settings.terms.acquire_timeout + grace;
        // Another call has already waited in vain, so this one need not.
        let is_hopeless = missed_for > limit && !has_waited;
        match waiter.for_store(lease.version(), limit).filter(|_| !is_hopeless) {
            Some(pause) => Ok(Poll::Wait(pause)),
            None => Err(reported(error!(
                StoreUnavailable,
                "the leaser granted no span within {} ms; check its store, or raise \
                 `acquire_timeout_ms`",
                limit.as_millis()
            ))),
        }
    }
}

/// Also unlocks, since what follows may call a user's clock.
fn found_span(mut lease: Lock<'_, LeaseState>) {
    lease.missed_since = None;
}

/// Whether trying again cannot help.
fn is_mistake(failure: &Error) -> bool {
    matches!(
        failure.code(),
        Code::InvalidArgument | Code::LayoutMismatch | Code::Unsupported | Code::Forked
    )
}

fn lease_expired(cause: Error) -> Error {
    error!(
        LeaseExpired,
        "the generator has no lease, and keeps asking for one; its last attempt failed with \
         {cause}"
    )
    .with_source(cause)
}
