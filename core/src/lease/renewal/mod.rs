//! Gets a lease, keeps it, and gives it back. Reads no clock and does no I/O: time and replies go
//! in, and [`Step`]s come out, so a thread, an event loop and a test all drive the same code.
//!
//! A span can be used only once its reply has arrived (rule 3), and the sequencer is sealed before
//! a span changes or is given up (rule 4).

mod state;

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use self::state::{Held, State};
use super::call::{Call, Step};
use super::schedule::{Backoff, Due, Now};
use super::terms::Terms;
use super::{Lease, LeaseRequest};
use crate::error::{BoxError, Code, Error, Result, error};
use crate::sequencer::{Permit, Sequencer};

/// The longest pauses between tries: while callers wait, while they fail, and while they mint.
const SEARCH_RETRY: Duration = Duration::from_millis(250);
const OUTAGE_RETRY: Duration = Duration::from_secs(1);
const MIN_RENEWAL_RETRY_MS: u64 = 20;
const MAX_RENEWAL_RETRY_MS: u64 = 10_000;

/// Long enough for an attempt without a span to have ended, and to have given a newer error.
const FAILURE_COUNTS_FOR_MS: u64 = 30_000;

/// It is logged too, and a log line has no cause to look at.
const OWN_LEASER_FAILED: &str = "your leaser failed with an error of its own, whose text is left \
                                 out because it may hold a secret; log it in the leaser, and check \
                                 the leaser's store";

/// What a reply meant, for the log.
#[derive(Debug)]
pub(crate) enum Event {
    Leased { worker: u64 },
    Lost { worker: u64 },
    Failed(Error),
    NotReleased { worker: u64, error: Error },
}

#[cfg_attr(test, derive(Clone))]
pub(crate) struct Renewal {
    terms: Arc<Terms>,
    floor_tick: u64,
    state: State,
    /// The one call that is under way, and when it was made.
    in_flight: Option<(Call, Now)>,
    /// Leases that were given up, each with its last used millisecond.
    releases: Vec<(Lease, u64)>,
    backoff: Backoff,
    last_span: LastSpan,
    /// Why the last attempt failed, and the last reading of the clock at which that counts.
    failure: Option<(Error, u64)>,
    pub(crate) renewals: u64,
    pub(crate) renewal_failures: u64,
}

/// How the last span that could be stamped arrived.
#[derive(Clone, Copy, PartialEq)]
enum LastSpan {
    None,
    InTime,
    Ended,
}

/// An acquisition or a renewal, as it stands when its reply arrives.
struct RoundTrip {
    request: LeaseRequest,
    asked: Now,
    now: Now,
}

impl Renewal {
    /// A machine that asks for nothing until [`Self::start`], and permits no tick below `floor_tick`.
    pub(crate) fn new(terms: Arc<Terms>, floor_tick: u64, jitter_seed: u64) -> Self {
        Self {
            terms,
            floor_tick,
            state: State::Unused,
            in_flight: None,
            releases: Vec::new(),
            backoff: Backoff::new(jitter_seed),
            last_span: LastSpan::None,
            failure: None,
            renewals: 0,
            renewal_failures: 0,
        }
    }

    pub(crate) fn start(&mut self) {
        if !self.is_started() {
            self.state = State::Acquiring { due: Due::AT_ONCE };
        }
    }

    pub(crate) fn is_started(&self) -> bool {
        !matches!(self.state, State::Unused)
    }

    pub(crate) fn has_held(&self) -> bool {
        self.last_span != LastSpan::None
    }

    /// Whether a write that may make the lease permanent is due or under way.
    pub(crate) fn is_becoming_permanent(&self) -> bool {
        matches!(self.state, State::Extending(_))
    }

    /// Why a caller without a span need not wait at `now_ms`.
    pub(crate) fn failure(&self, now_ms: u64) -> Option<&Error> {
        self.failure.as_ref().filter(|(_, until_ms)| now_ms <= *until_ms).map(|(error, _)| error)
    }

    /// The ticks that may be stamped, and the clock's highest reading in asking for them.
    pub(crate) fn permit(&self) -> Option<(Permit, u64)> {
        let held = self.state.usable()?;
        // A call that hangs must not send each new tick through the lock. Its reply seals.
        let due =
            self.state.due().filter(|_| !matches!(self.in_flight, Some((Call::Renew(..), _))));
        let permit = Permit {
            worker: held.lease.worker,
            first_tick: held.ticks.0.max(held.floor_tick),
            last_tick: held.ticks.1,
            review_tick: self.terms.layout.tick_at(due.map_or(u64::MAX, |due| due.wall_ms)),
            ahead_ms: held.ahead_ms,
        };
        Some((permit, held.asked_ms))
    }

    /// Whether a driver that asked now would be given a call.
    pub(crate) fn is_due(&self, now: Now) -> bool {
        self.in_flight.is_none() && self.state.due().is_some_and(|due| due.remaining(now).is_zero())
    }

    /// The next step, where it does not depend on the time. Then the clock need not be read.
    pub(crate) fn untimed_step(&mut self, sequencer: &Sequencer) -> Option<Step> {
        if self.in_flight.is_some() {
            return Some(Step::Idle);
        }
        if self.state.is_closed()
            && let Some(held) = self.state.take_held()
        {
            self.give_up(sequencer, held.lease);
        }
        if let Some((lease, last_used_ms)) = self.releases.pop() {
            let untimed = Now { wall_ms: 0, monotonic: Duration::ZERO };
            return Some(self.send(Call::Release(lease, last_used_ms), untimed));
        }
        match self.state {
            State::Closed => Some(Step::Done),
            _ => self.state.due().is_none().then_some(Step::Idle),
        }
    }

    /// The next step, given a reading of the generator's clock and of real time.
    pub(crate) fn step(
        &mut self,
        sequencer: &Sequencer,
        wall_ms: Result<u64>,
        monotonic: Duration,
    ) -> Step {
        if let Some(step) = self.untimed_step(sequencer) {
            return step;
        }
        let now = match wall_ms.and_then(|ms| self.terms.layout.check_clock(ms).map(|()| ms)) {
            Ok(wall_ms) => Now { wall_ms, monotonic },
            // The call stays due, so it is made as soon as the clock is sound again.
            Err(_) => return Step::Sleep(OUTAGE_RETRY),
        };
        let remaining = self.state.due().map_or(Duration::MAX, |due| due.remaining(now));
        let must_yield = match &mut self.state {
            State::Holding { renewal: Some(due), .. } => mem::take(&mut due.yields_first),
            _ => false,
        };
        if must_yield || !remaining.is_zero() {
            return Step::Sleep(remaining);
        }
        let call = match &self.state {
            State::Holding { held, .. } | State::Extending(held) => {
                let age = monotonic.saturating_sub(held.acquired_at);
                Call::Renew(held.lease.clone(), self.terms.renewal(now.wall_ms, age))
            }
            _ => Call::Acquire(self.terms.acquisition(now.wall_ms)),
        };
        self.send(call, now)
    }

    /// Takes the reply to the last [`Step::Call`], which arrived at `monotonic`.
    pub(crate) fn reply(
        &mut self,
        sequencer: &Sequencer,
        reply: Result<Option<Lease>, BoxError>,
        monotonic: Duration,
    ) -> Option<Event> {
        let (call, asked) = self.in_flight.take()?;
        let reply = reply.map_err(|error| {
            Error::from_callback(error, Code::StoreUnavailable, OWN_LEASER_FAILED)
        });
        let took_ms = monotonic.saturating_sub(asked.monotonic).as_millis() as u64;
        let now = Now { wall_ms: asked.wall_ms + took_ms, monotonic };
        let is_closed = self.state.is_closed();
        let event = match call {
            Call::Acquire(request) => {
                self.on_acquire(sequencer, reply, &RoundTrip { request, asked, now })
            }
            Call::Renew(_, request) => {
                self.on_renew(sequencer, reply, &RoundTrip { request, asked, now })
            }
            Call::Release(Lease { worker, .. }, _) => {
                reply.err().map(|error| Event::NotReleased { worker, error })
            }
        };
        if is_closed {
            self.state.close();
        }
        event
    }

    /// Ends minting for good. The steps that follow release whatever is or will be held.
    pub(crate) fn close(&mut self, sequencer: &Sequencer) {
        sequencer.seal();
        self.state.close();
    }

    /// After [`Self::close`]: makes no more calls, and gives the workers that stay leased.
    pub(crate) fn abandon(&mut self) -> Vec<u64> {
        let mut leases: Vec<_> = self.releases.drain(..).map(|(lease, _)| lease).collect();
        if let Some((Call::Release(lease, _), _)) = self.in_flight.take() {
            leases.push(lease);
        }
        leases.extend(self.state.take_held().map(|held| held.lease));
        leases.iter().map(|lease| lease.worker).collect()
    }

    pub(crate) fn is_done(&self) -> bool {
        matches!(self.state, State::Closed) && self.in_flight.is_none() && self.releases.is_empty()
    }

    fn send(&mut self, call: Call, now: Now) -> Step {
        self.in_flight = Some((call.clone(), now));
        Step::Call(call)
    }

    fn on_acquire(
        &mut self,
        sequencer: &Sequencer,
        reply: Result<Option<Lease>>,
        trip: &RoundTrip,
    ) -> Option<Event> {
        let ended = self.state.take_held();
        let lease = match reply {
            Ok(Some(lease)) => lease,
            Ok(None) => return self.keep_searching(ended, None, trip),
            Err(full) if full.retry_after_ms().is_some() => {
                return self.keep_searching(ended, Some(full), trip);
            }
            Err(error) => return Some(self.fail(ended, error, trip.now)),
        };
        let worker = lease.worker;
        // A new span of the same worker supersedes the old one, whose release might cut it short.
        if let Some(ended) = ended.filter(|ended| ended.lease.worker != worker) {
            self.give_up(sequencer, ended.lease);
        }
        let floor_tick = self.floor_tick.max(sequencer.seal().map_or(0, |last| last + 1));
        let ticks = match self.terms.usable_ticks(&lease, &trip.request) {
            Ok(ticks) => ticks,
            Err(error) => return Some(self.reject(sequencer, lease, error, trip.now)),
        };
        let (acquired_at, asked_ms) = (trip.asked.monotonic, trip.asked.wall_ms);
        let ahead_ms = self.terms.ahead_ms(&lease, asked_ms);
        let held = Held { lease, ticks, floor_tick, acquired_at, asked_ms, ahead_ms };
        if self.terms.is_permanent() && !self.is_final(&held) {
            self.state = State::Extending(held);
            // A short span is no sign that a leaser which refused a permanent one will now grant it.
            self.failure.take_if(|(error, _)| error.code() != Code::Unsupported);
            self.backoff.searching_since = None;
            return None;
        }
        Some(self.hold(held, trip).unwrap_or(Event::Leased { worker }))
    }

    fn on_renew(
        &mut self,
        sequencer: &Sequencer,
        reply: Result<Option<Lease>>,
        trip: &RoundTrip,
    ) -> Option<Event> {
        sequencer.seal();
        let was_extending = self.is_becoming_permanent();
        let held = self.state.take_held()?;
        let worker = held.lease.worker;
        let event = match reply {
            Ok(Some(lease)) if lease.worker == worker => {
                match self.terms.usable_ticks(&lease, &trip.request) {
                    Ok(ticks) => {
                        let asked_ms = held.asked_ms.max(trip.asked.wall_ms);
                        let ahead_ms = self.terms.ahead_ms(&lease, trip.asked.wall_ms);
                        self.hold(Held { lease, ticks, asked_ms, ahead_ms, ..held }, trip)
                    }
                    Err(error) => Some(self.reject(sequencer, lease, error, trip.now)),
                }
            }
            Ok(_) => {
                // A lease that is lost as soon as it is granted must not take worker after worker.
                let delay = was_extending.then(|| self.backoff.retry(OUTAGE_RETRY));
                let after = |delay| Due::after(trip.now.monotonic, delay, u64::MAX);
                self.state = State::Acquiring { due: delay.map_or(Due::AT_ONCE, after) };
                Some(Event::Lost { worker })
            }
            Err(error) if self.span_end_after(&held, trip.now).is_some() => {
                if was_extending {
                    self.last_span = LastSpan::InTime;
                }
                Some(self.fail(Some(held), error, trip.now))
            }
            Err(error) => {
                self.state = State::Replacing(held);
                Some(Event::Failed(error))
            }
        };
        match event {
            None if was_extending => return Some(Event::Leased { worker }),
            None => self.renewals += 1,
            Some(_) => self.renewal_failures += 1,
        }
        event
    }

    /// Opens a span that was granted, and plans its renewal.
    fn hold(&mut self, held: Held, trip: &RoundTrip) -> Option<Event> {
        self.backoff.reset();
        let has_ended = self.span_end_after(&held, trip.now).is_none();
        let this_span = if has_ended { LastSpan::Ended } else { LastSpan::InTime };
        // Once may be a pause of this process.
        if mem::replace(&mut self.last_span, this_span) == LastSpan::Ended && has_ended {
            let error = error!(
                StoreUnavailable,
                "the leaser is so slow that its spans end before they arrive; raise \
                 `lease_ttl_ms`, or check its store"
            );
            return Some(self.fail(Some(held), error, trip.now));
        }
        // A generator that runs ahead reaches the span's end that much sooner.
        let renewal = (!self.is_final(&held))
            .then(|| self.backoff.renewal(trip.asked, held.lease.not_after_ms - held.ahead_ms));
        (self.state, self.failure) = (State::Holding { held, renewal }, None);
        None
    }

    /// Gives back a lease that was granted but cannot be used.
    fn reject(&mut self, sequencer: &Sequencer, lease: Lease, error: Error, now: Now) -> Event {
        self.give_up(sequencer, lease);
        self.fail(None, error, now)
    }

    /// Seals, and plans the release of `lease` with the value of rule 5.
    fn give_up(&mut self, sequencer: &Sequencer, lease: Lease) {
        // The last tick may be an earlier lease's. It can be of this same worker, so it counts.
        let last_ms = sequencer.seal().map_or(0, |tick| self.terms.layout.last_ms(tick));
        let last_used_ms = last_ms.max(lease.not_before_ms);
        self.releases.push((lease, last_used_ms));
    }

    /// No worker was free. `detail` is the store's account of the pool, if it gave one.
    fn keep_searching(
        &mut self,
        ended: Option<Held>,
        detail: Option<Error>,
        &RoundTrip { asked, now, .. }: &RoundTrip,
    ) -> Option<Event> {
        let since = *self.backoff.searching_since.get_or_insert(asked.monotonic);
        let (waited, timeout) = (now.monotonic.saturating_sub(since), self.terms.acquire_timeout);
        let frees_in = detail.as_ref().and_then(Error::retry_after_ms).map(Duration::from_millis);
        if waited >= timeout || frees_in.is_some_and(|frees_in| frees_in > timeout) {
            return Some(self.fail(ended, self.terms.no_free_worker(waited, detail.as_ref()), now));
        }
        // Sooner than the store expects, too: a holder may release early.
        let delay = self.backoff.retry(SEARCH_RETRY).min(frees_in.unwrap_or(Duration::MAX));
        let due = Due::after(now.monotonic, delay.min(timeout - waited), u64::MAX);
        self.state = State::retrying(ended, due);
        None
    }

    fn fail(&mut self, held: Option<Held>, error: Error, now: Now) -> Event {
        let span_end_ms = held.as_ref().and_then(|held| self.span_end_after(held, now));
        let ahead_ms = held.as_ref().map_or(0, |held| held.ahead_ms);
        let longest = span_end_ms
            .map_or(OUTAGE_RETRY, |end_ms| longest_renewal_retry(end_ms - now.wall_ms, ahead_ms));
        let delay = self.backoff.retry(longest);
        let due = Due::after(now.monotonic, delay, span_end_ms.unwrap_or(u64::MAX));
        self.state = State::retrying(held, due);
        // One from inside the span tells of an outage at its end, but not after a long pause.
        let counts_until_ms = span_end_ms.map_or(u64::MAX, |end_ms| end_ms + FAILURE_COUNTS_FOR_MS);
        self.failure = Some((error.clone(), counts_until_ms));
        Event::Failed(error)
    }

    fn is_final(&self, held: &Held) -> bool {
        held.lease.not_after_ms >= self.terms.layout.end_ms()
    }

    /// The first millisecond after the span, if that is still to come.
    fn span_end_after(&self, held: &Held, now: Now) -> Option<u64> {
        let end_ms = self.terms.layout.last_ms(held.ticks.1) + 1;
        (end_ms > now.wall_ms).then_some(end_ms)
    }
}

/// A quarter of the time until minting may stop, with `left_ms` of the span to go.
fn longest_renewal_retry(left_ms: u64, ahead_ms: u64) -> Duration {
    let quarter =
        |ms: u64| Duration::from_millis((ms / 4).clamp(MIN_RENEWAL_RETRY_MS, MAX_RENEWAL_RETRY_MS));
    match left_ms.checked_sub(ahead_ms) {
        Some(sure_ms) => quarter(sure_ms),
        // A generator that is far ahead has stopped already.
        None => quarter(left_ms).min(OUTAGE_RETRY),
    }
}

#[cfg(test)]
impl Renewal {
    /// The machine as a clone of its process has it, which shares no memory with this one.
    pub(crate) fn cloned_with_process(&self) -> Self {
        let mut copy = self.clone();
        let released = copy.releases.iter_mut().map(|(lease, _)| lease);
        for lease in released.chain(copy.state.held_mut().map(|held| &mut held.lease)) {
            lease.unconfirmed = super::holder::UnconfirmedHolders::new(lease.unconfirmed.names());
        }
        copy
    }

    pub(crate) fn lease(&mut self) -> Option<&Lease> {
        self.state.held_mut().map(|held| &held.lease)
    }
}

#[cfg(test)]
mod tests;
