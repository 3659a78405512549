//! One process's share of a generator: it joins the sequencer to the renewal machine.
//!
//! No user's code runs under its lock: not a clock, a leaser or a logger.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use super::driver::{Driver, ThreadState};
use super::watch::Watch;
use crate::clock::{self, TimeSource};
use crate::error::{Error, Result, bail};
use crate::lease::{Now, Renewal, Terms};
use crate::platform;
use crate::platform::sync::{AtomicBool, AtomicU64, Condvar, Mutex, MutexGuard};
use crate::sequencer::{Claim, Permit, Run, Sequencer};

/// What a forked child inherits. None of it changes.
pub(super) struct Settings {
    pub(super) terms: Arc<Terms>,
    pub(super) clock: TimeSource,
    pub(super) driver: Driver,
    pub(super) leaser_name: String,
    pub(super) fork_hazard: Option<&'static str>,
    pub(super) lazy: bool,
    pub(super) max_clock_step_ms: u64,
    pub(super) random_sequence_start: bool,
}

impl Settings {
    /// The longest that a sound lease takes to begin: a restart guard, rounded to whole ticks.
    pub(super) fn start_delay_ms(&self) -> u64 {
        self.max_clock_step_ms + 2 * self.terms.layout.tick_ms()
    }
}

pub(crate) struct Keeper {
    pub(super) sequencer: Sequencer,
    /// A copy of what `settings` says, one pointer nearer to the fast path.
    is_on_system_clock: bool,
    pub(super) settings: Arc<Settings>,
    floor_tick: u64,
    is_child: bool,
    /// Set under the lock, and atomic so that a forked child can read it.
    is_closed: AtomicBool,
    pub(super) watch: Watch,
    pub(super) sequence_waits: AtomicU64,
    state: Mutex<State>,
    pub(super) changed: Condvar,
}

pub(super) struct State {
    pub(super) renewal: Renewal,
    pub(super) thread: ThreadState,
    /// Rises with each reply and with the close, so that a waiter misses neither.
    pub(super) version: u64,
    /// When a caller first found no span.
    pub(super) missed_since: Option<Duration>,
}

/// Why an attempt gave nothing.
pub(super) enum Obstacle {
    Full {
        now_ms: u64,
        until_ms: u64,
    },
    /// The span begins at `until_ms`, and the clock read `asked_ms` when it was asked for.
    Early {
        until_ms: u64,
        asked_ms: u64,
    },
    /// A call on the leaser is due, and it is the caller's to make.
    CallDue,
    NoSpan(Vacuum),
}

pub(super) struct Vacuum {
    pub(super) lasted: Duration,
    pub(super) failure: Option<Error>,
    pub(super) has_held: bool,
    pub(super) is_becoming_permanent: bool,
    pub(super) version: u64,
}

pub(super) type Attempt<T> = Result<Result<T, Obstacle>>;

impl Keeper {
    pub(super) fn new(settings: Settings, floor_tick: u64) -> Arc<Self> {
        Arc::new(Self::build(Arc::new(settings), floor_tick))
    }

    /// A keeper without a lease, whose IDs are above those of this one. It takes no lock.
    #[cold]
    pub(super) fn for_child(&self) -> Arc<Self> {
        let after_last = self.sequencer.last_tick().map_or(0, |tick| tick + 1);
        let fresh = Self::build(Arc::clone(&self.settings), self.floor_tick.max(after_last));
        Arc::new(Self { is_child: true, is_closed: self.is_closed().into(), ..fresh })
    }

    /// The keeper as a clone of its process has it, lease and all.
    #[cfg(test)]
    pub(super) fn cloned_with_process(&self) -> Arc<Self> {
        let fresh = Self::build(Arc::clone(&self.settings), self.floor_tick);
        fresh.lock().renewal = self.lock().renewal.cloned_with_process();
        Arc::new(Self { sequencer: self.sequencer.cloned_with_process(), ..fresh })
    }

    fn build(settings: Arc<Settings>, floor_tick: u64) -> Self {
        // Jitter needs no secrecy, and a host may forbid randomness while it loads modules.
        let seed = platform::monotonic().as_nanos() as u64;
        let renewal = Renewal::new(Arc::clone(&settings.terms), floor_tick, seed);
        Self {
            sequencer: Sequencer::new(settings.terms.layout, settings.random_sequence_start),
            is_on_system_clock: settings.clock.is_system(),
            settings,
            floor_tick,
            is_child: false,
            is_closed: AtomicBool::new(false),
            watch: Watch::default(),
            sequence_waits: AtomicU64::new(0),
            state: Mutex::new(State {
                renewal,
                thread: ThreadState::default(),
                version: 0,
                missed_since: None,
            }),
            changed: Condvar::default(),
        }
    }

    /// The fast path: more IDs of a millisecond that has already passed every check.
    #[inline]
    pub(super) fn continue_tick(&self, want: usize) -> Option<Run> {
        self.continue_tick_by(|| Some(clock::system_ms()), want)
    }

    #[inline(always)]
    pub(super) fn continue_tick_by(
        &self,
        system_ms: impl FnOnce() -> Option<u64>,
        want: usize,
    ) -> Option<Run> {
        if self.is_on_system_clock && self.sequencer.highest_ms() == system_ms()? {
            self.sequencer.continue_tick(want)
        } else {
            None
        }
    }

    /// One try for up to `want` IDs. With `may_call`, a call that is due comes first.
    pub(super) fn mint(self: &Arc<Self>, want: usize, may_call: bool) -> Attempt<Run> {
        assert!(want > 0, "a run is never empty");
        let now_ms = self.read_clock()?;
        match self.sequencer.claim(now_ms, want, None)? {
            Claim::Minted(run) => return Ok(Ok(run)),
            Claim::Full { until_ms } => return Ok(Err(Obstacle::Full { now_ms, until_ms })),
            Claim::Early { .. } | Claim::NeedsPermit => {}
        }
        self.with_permit(now_ms, may_call, |permit, asked_ms| {
            Ok(match self.sequencer.claim(now_ms, want, Some(permit))? {
                Claim::Minted(run) => Some(Ok(run)),
                Claim::Full { until_ms } => Some(Err(Obstacle::Full { now_ms, until_ms })),
                Claim::Early { until_ms } => Some(Err(Obstacle::Early { until_ms, asked_ms })),
                Claim::NeedsPermit => None,
            })
        })
    }

    /// One look at whether there is a span, and whether it has begun.
    pub(super) fn find_span(self: &Arc<Self>, may_call: bool) -> Attempt<()> {
        let now_ms = self.read_clock()?;
        self.with_permit(now_ms, may_call, |permit, asked_ms| {
            let until_ms = self.settings.terms.layout.first_ms(permit.first_tick);
            // Only a test moves an injected clock, and it does so after the open.
            let is_early = now_ms < until_ms && self.is_on_system_clock;
            Ok(Some(if is_early { Err(Obstacle::Early { until_ms, asked_ms }) } else { Ok(()) }))
        })
    }

    fn read_clock(&self) -> Result<u64> {
        self.check_usable()?;
        self.watch.read(&self.settings, self.sequencer.highest_ms())
    }

    /// Shows the permit to `action` under the lock, so that no seal comes between the two.
    /// `action` gives `None` if the span has ended.
    fn with_permit<T>(
        self: &Arc<Self>,
        now_ms: u64,
        may_call: bool,
        action: impl FnOnce(&Permit, u64) -> Result<Option<Result<T, Obstacle>>>,
    ) -> Attempt<T> {
        let now = Now { wall_ms: now_ms, monotonic: platform::monotonic() };
        let mut state = self.lock();
        self.check_usable()?;
        state.renewal.want();
        if state.renewal.is_due(now) && !self.rouse_thread(&mut state)? && may_call {
            return Ok(Err(Obstacle::CallDue));
        }
        if let Some((permit, asked_ms)) = state.renewal.permit()
            && let Some(outcome) = action(&permit, asked_ms)?
        {
            state.missed_since = None;
            return Ok(outcome);
        }
        let since = *state.missed_since.get_or_insert(now.monotonic);
        Ok(Err(Obstacle::NoSpan(Vacuum {
            lasted: now.monotonic.saturating_sub(since),
            failure: state.renewal.failure(now_ms).cloned(),
            has_held: state.renewal.has_held(),
            is_becoming_permanent: state.renewal.is_becoming_permanent(),
            version: state.version,
        })))
    }

    pub(super) fn check_usable(&self) -> Result<()> {
        if self.is_closed() {
            bail!(Closed, "the generator is closed; open another");
        }
        match self.settings.fork_hazard {
            Some(hazard) if self.is_child => {
                bail!(Forked, "this generator cannot mint in a forked child: {hazard}")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Acquire)
    }

    /// Rule 4: after this no thread mints, and no late reply changes that.
    pub(super) fn seal(&self, state: &mut State) {
        self.is_closed.store(true, Release);
        state.renewal.close(&self.sequencer);
        self.announce(state);
    }

    pub(super) fn announce(&self, state: &mut State) {
        state.version += 1;
        self.changed.notify_all();
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        // A panic under the lock leaves a span that was granted, or none.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
