//! Gets a lease, keeps it, and gives it back. Reads no clock and does no I/O: time and replies go
//! in, and [`Step`]s come out, so a thread, an event loop and a test all drive the same code.
//!
//! A span can be used only once its reply has arrived (rule 3), and the sequencer is sealed before
//! a span changes or is given up (rule 4).

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use super::schedule::{Due, Pacing};
use super::{Call, Lease, LeaseRequest, Now, Step, Terms};
use crate::error::{BoxError, Code, Error, Result, error};
use crate::sequencer::{Permit, Sequencer};

/// The longest pauses between tries: while callers wait, while they fail, and while they mint.
const SEARCH_RETRY: Duration = Duration::from_millis(250);
const OUTAGE_RETRY: Duration = Duration::from_secs(1);
const MIN_RENEWAL_RETRY_MS: u64 = 20;
const MAX_RENEWAL_RETRY_MS: u64 = 10_000;

/// Long enough for an attempt without a span to have ended, and to have given a newer verdict.
const FAILURE_IS_NEWS_MS: u64 = 30_000;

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
struct Held {
    lease: Lease,
    /// Later than every tick that the generator used under another lease.
    floor_tick: u64,
    ticks: (u64, u64),
    acquired_at: Duration,
    /// The clock's highest reading in a request for this lease.
    asked_ms: u64,
    /// It is to be permanent, and the first renewal that would make it so has not been answered.
    is_provisional: bool,
}

#[cfg_attr(test, derive(Clone))]
pub(crate) struct Renewal {
    terms: Arc<Terms>,
    floor_tick: u64,
    held: Option<Held>,
    in_flight: Option<(Call, Now)>,
    releases: Vec<Call>,
    /// `None` when the span reaches the layout's end.
    due: Option<Due>,
    pacing: Pacing,
    searching_since: Option<Duration>,
    /// The span has ended and could not be renewed, so the next call asks for any worker.
    tries_another: bool,
    /// Keeps a leaser that is slower than its spans from holding an event loop for ever.
    rests: bool,
    /// The last span had ended when it arrived.
    was_late: bool,
    /// Why the last attempt failed, and the last reading of the clock at which that is news.
    failure: Option<(Error, u64)>,
    is_wanted: bool,
    has_held: bool,
    is_closed: bool,
    pub(crate) renewals: u64,
    pub(crate) renewal_failures: u64,
}

impl Renewal {
    /// A machine that asks for nothing until [`Self::want`], and permits no tick below `floor_tick`.
    pub(crate) fn new(terms: Arc<Terms>, floor_tick: u64, jitter_seed: u64) -> Self {
        Self {
            terms,
            floor_tick,
            held: None,
            in_flight: None,
            releases: Vec::new(),
            due: Some(Due::AT_ONCE),
            pacing: Pacing::new(jitter_seed),
            searching_since: None,
            tries_another: false,
            rests: false,
            was_late: false,
            failure: None,
            is_wanted: false,
            has_held: false,
            is_closed: false,
            renewals: 0,
            renewal_failures: 0,
        }
    }

    pub(crate) fn want(&mut self) {
        self.is_wanted = true;
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.is_wanted
    }

    pub(crate) fn has_held(&self) -> bool {
        self.has_held
    }

    /// Whether a write that may make the lease permanent is due or under way. A caller waits for
    /// its end: one that gave up could leave the worker reserved for good.
    pub(crate) fn is_becoming_permanent(&self) -> bool {
        self.held.as_ref().is_some_and(|held| held.is_provisional)
    }

    /// Why a caller without a span need not wait at `now_ms`.
    pub(crate) fn failure(&self, now_ms: u64) -> Option<&Error> {
        self.failure.as_ref().filter(|(_, until_ms)| now_ms <= *until_ms).map(|(error, _)| error)
    }

    /// The ticks that may be stamped, and the clock's highest reading in asking for them.
    pub(crate) fn permit(&self) -> Option<(Permit, u64)> {
        let held = self.held.as_ref().filter(|held| !self.is_closed && !held.is_provisional)?;
        // A call that hangs must not send each new tick through the lock. Its reply seals.
        let due = self.due.filter(|_| !matches!(self.in_flight, Some((Call::Renew(..), _))));
        let permit = Permit {
            worker: held.lease.worker,
            first_tick: held.ticks.0.max(held.floor_tick),
            last_tick: held.ticks.1,
            review_tick: self.terms.layout.tick_at(due.map_or(u64::MAX, |due| due.wall_ms)),
        };
        Some((permit, held.asked_ms))
    }

    /// Whether a driver that asked now would be given a call.
    pub(crate) fn is_due(&self, now: Now) -> bool {
        let is_time = self.due.is_some_and(|due| due.remaining(now).is_zero());
        self.in_flight.is_none() && self.is_wanted && !self.is_closed && is_time
    }

    /// The next step, where it does not depend on the time. Then the clock need not be read.
    pub(crate) fn untimed_step(&mut self, sequencer: &Sequencer) -> Option<Step> {
        if self.in_flight.is_some() {
            return Some(Step::Idle);
        }
        if self.is_closed {
            self.give_up(sequencer);
        }
        if let Some(release) = self.releases.pop() {
            return Some(self.send(release, Now { wall_ms: 0, monotonic: Duration::ZERO }));
        }
        if self.is_closed {
            return Some(Step::Done);
        }
        (!self.is_wanted || self.due.is_none()).then_some(Step::Idle)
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
        let remaining = self.due.map_or(Duration::MAX, |due| due.remaining(now));
        if mem::take(&mut self.rests) || !remaining.is_zero() {
            return Step::Sleep(remaining);
        }
        let call = match self.held.as_ref().filter(|_| !self.tries_another) {
            Some(held) => {
                let age = monotonic.saturating_sub(held.acquired_at);
                Call::Renew(held.lease.clone(), self.terms.renewal(now.wall_ms, age))
            }
            None => Call::Acquire(self.terms.acquisition(now.wall_ms)),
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
        match call {
            Call::Acquire(request) => self.on_acquire(sequencer, &request, reply, asked, now),
            Call::Renew(_, request) => self.on_renew(sequencer, &request, reply, asked, now),
            Call::Release(Lease { worker, .. }, _) => {
                reply.err().map(|error| Event::NotReleased { worker, error })
            }
        }
    }

    /// Ends minting for good. The steps that follow release whatever is or will be held.
    pub(crate) fn close(&mut self, sequencer: &Sequencer) {
        sequencer.seal();
        self.is_closed = true;
    }

    /// After [`Self::close`]: makes no more calls, and gives the workers that stay leased.
    pub(crate) fn abandon(&mut self) -> Vec<u64> {
        let in_flight = self.in_flight.take().map(|(call, _)| call);
        let releases = self.releases.drain(..).chain(in_flight).filter_map(|call| match call {
            Call::Release(lease, _) => Some(lease),
            Call::Acquire(_) | Call::Renew(..) => None,
        });
        releases.chain(self.held.take().map(|held| held.lease)).map(|lease| lease.worker).collect()
    }

    pub(crate) fn is_done(&self) -> bool {
        let is_clear = self.held.is_none() && self.in_flight.is_none() && self.releases.is_empty();
        self.is_closed && is_clear
    }

    fn send(&mut self, call: Call, now: Now) -> Step {
        self.in_flight = Some((call.clone(), now));
        Step::Call(call)
    }

    fn on_acquire(
        &mut self,
        sequencer: &Sequencer,
        request: &LeaseRequest,
        reply: Result<Option<Lease>>,
        asked: Now,
        now: Now,
    ) -> Option<Event> {
        self.tries_another = false;
        let lease = match reply {
            Ok(Some(lease)) => lease,
            Ok(None) => return self.keep_searching(None, asked, now),
            Err(full) if full.retry_after_ms().is_some() => {
                return self.keep_searching(Some(full), asked, now);
            }
            Err(error) => return Some(self.fail(error, now)),
        };
        let worker = lease.worker;
        let ticks = self.terms.usable_ticks(&lease, request);
        if self.held.as_ref().is_some_and(|old| old.lease.worker == worker) {
            // The new span supersedes the old one, whose release might cut it short.
            self.held = None;
        }
        self.give_up(sequencer);
        let floor_tick = self.floor_tick.max(sequencer.seal().map_or(0, |last| last + 1));
        let (acquired_at, asked_ms) = (asked.monotonic, asked.wall_ms);
        let is_provisional =
            self.terms.is_permanent() && lease.not_after_ms < self.terms.layout.end_ms();
        self.held = Some(Held {
            lease,
            floor_tick,
            ticks: NO_TICKS,
            acquired_at,
            asked_ms,
            is_provisional,
        });
        Some(self.accept(sequencer, ticks, asked, now).unwrap_or(Event::Leased { worker }))
    }

    fn on_renew(
        &mut self,
        sequencer: &Sequencer,
        request: &LeaseRequest,
        reply: Result<Option<Lease>>,
        asked: Now,
        now: Now,
    ) -> Option<Event> {
        sequencer.seal();
        let held = self.held.as_mut()?;
        let (worker, was_provisional) = (held.lease.worker, mem::take(&mut held.is_provisional));
        let event = match reply {
            Ok(Some(lease)) if lease.worker == worker => {
                let ticks = self.terms.usable_ticks(&lease, request);
                self.held.as_mut()?.lease = lease;
                self.accept(sequencer, ticks, asked, now)
            }
            Ok(_) => {
                (self.held, self.due) = (None, Some(Due::AT_ONCE));
                Some(Event::Lost { worker })
            }
            Err(error) if self.span_end_after(now).is_some() => {
                self.has_held = true;
                Some(self.fail(error, now))
            }
            Err(error) => {
                (self.tries_another, self.due) = (true, Some(Due::AT_ONCE));
                Some(Event::Failed(error))
            }
        };
        match event {
            None => self.renewals += u64::from(!was_provisional),
            Some(_) => self.renewal_failures += 1,
        }
        event
    }

    /// Opens the held lease's span, or gives the lease up if that cannot be used.
    fn accept(
        &mut self,
        sequencer: &Sequencer,
        ticks: Result<(u64, u64)>,
        asked: Now,
        now: Now,
    ) -> Option<Event> {
        let ticks = match ticks {
            Ok(ticks) => ticks,
            Err(error) => {
                self.give_up(sequencer);
                return Some(self.fail(error, now));
            }
        };
        let held = self.held.as_mut()?;
        (held.ticks, held.asked_ms) = (ticks, held.asked_ms.max(asked.wall_ms));
        let not_after_ms = held.lease.not_after_ms;
        let is_final = not_after_ms >= self.terms.layout.end_ms();
        self.due = match held.is_provisional {
            true => Some(Due::AT_ONCE),
            false => (!is_final).then(|| self.pacing.renewal(asked, not_after_ms)),
        };
        self.has_held |= !held.is_provisional;
        (self.rests, self.searching_since) = (true, None);
        // Once may be a pause of this process.
        let is_late = self.span_end_after(now).is_none();
        if mem::replace(&mut self.was_late, is_late) && is_late {
            let error = error!(
                StoreUnavailable,
                "the leaser's spans end before they arrive; raise `lease_ttl_ms`, or check its store"
            );
            return Some(self.fail(error, now));
        }
        self.failure = None;
        None
    }

    /// Seals, and plans the release of the held lease with the value of rule 5.
    fn give_up(&mut self, sequencer: &Sequencer) {
        let Some(Held { lease, .. }) = self.held.take() else { return };
        // The last tick may be an earlier lease's. It can be of this same worker, so it counts.
        let last_ms = sequencer.seal().map_or(0, |tick| self.terms.layout.last_ms(tick));
        let last_used_ms = last_ms.max(lease.not_before_ms);
        self.releases.push(Call::Release(lease, last_used_ms));
    }

    fn keep_searching(&mut self, detail: Option<Error>, asked: Now, now: Now) -> Option<Event> {
        let since = *self.searching_since.get_or_insert(asked.monotonic);
        let (waited, timeout) = (now.monotonic.saturating_sub(since), self.terms.acquire_timeout);
        let frees_in = detail.as_ref().and_then(Error::retry_after_ms).map(Duration::from_millis);
        if waited >= timeout || frees_in.is_some_and(|frees_in| frees_in > timeout) {
            return Some(self.fail(self.terms.no_free_worker(waited, detail.as_ref()), now));
        }
        // Sooner than the store expects, too: a holder may release early.
        let delay = self.pacing.retry(SEARCH_RETRY).min(frees_in.unwrap_or(Duration::MAX));
        self.due = Some(Due::after(now.monotonic, delay.min(timeout - waited), u64::MAX));
        None
    }

    fn fail(&mut self, error: Error, now: Now) -> Event {
        let span_end_ms = self.span_end_after(now);
        let longest = span_end_ms.map_or(OUTAGE_RETRY, |end_ms| {
            let quarter_ms = (end_ms - now.wall_ms) / 4;
            Duration::from_millis(quarter_ms.clamp(MIN_RENEWAL_RETRY_MS, MAX_RENEWAL_RETRY_MS))
        });
        let delay = self.pacing.retry(longest);
        self.due = Some(Due::after(now.monotonic, delay, span_end_ms.unwrap_or(u64::MAX)));
        // One from inside the span tells of an outage at its end, but not after a long pause.
        let news_until_ms = span_end_ms.map_or(u64::MAX, |end_ms| end_ms + FAILURE_IS_NEWS_MS);
        self.failure = Some((error.clone(), news_until_ms));
        Event::Failed(error)
    }

    /// The first millisecond after the held span, if that is still to come.
    fn span_end_after(&self, now: Now) -> Option<u64> {
        let end_ms = self.terms.layout.last_ms(self.held.as_ref()?.ticks.1) + 1;
        (end_ms > now.wall_ms).then_some(end_ms)
    }
}

#[cfg(test)]
impl Renewal {
    /// The machine as a clone of its process has it, which shares no memory with this one.
    pub(crate) fn cloned_with_process(&self) -> Self {
        let mut copy = self.clone();
        let released = copy.releases.iter_mut().filter_map(|call| match call {
            Call::Release(lease, _) => Some(lease),
            Call::Acquire(_) | Call::Renew(..) => None,
        });
        for lease in released.chain(copy.held.as_mut().map(|held| &mut held.lease)) {
            lease.unconfirmed = super::UnconfirmedHolders::new(lease.unconfirmed.names());
        }
        copy
    }

    pub(crate) fn lease(&self) -> Option<&Lease> {
        self.held.as_ref().map(|held| &held.lease)
    }
}

/// A range that holds no tick.
const NO_TICKS: (u64, u64) = (1, 0);

#[cfg(test)]
mod tests;
