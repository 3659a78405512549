//! One process: a real generator, two threads that mint from it, its driver, and a real counter.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use super::broken_rules::{self, BrokenRule, is_broken};
use super::clock::HostClock;
use super::executor::{chance, now, pick, roll, sleep, spawn};
use super::network::{Client, exchange};
use super::scenario::MS;
use super::world::{trace, world};
use crate::Snowflake;
use crate::error::{BoxError, Code, Error};
use crate::generator::snowflake::settings::Settings;
use crate::generator::snowflake::state::ProcessState;
use crate::generator::{Poll, Waiter};
use crate::lease::holder::UnconfirmedHolders;
use crate::lease::{Call, Driver, Lease, Step};
use crate::open::LeaserChoice;
use crate::store::{Counter, Series, StoreLeaser};

/// Beside the faults, in [`Outcome::while_ahead`](super::world::Outcome::while_ahead).
pub(super) const NEW_WORKER: &str = "NewWorker";

pub(super) struct Process {
    pub(super) number: usize,
    pub(super) clock: Arc<HostClock>,
    state: Arc<ProcessState>,
    /// Whether its leaser is across the network too, as `snowmint serve` is.
    is_remote: bool,
    /// At first, that of its parent.
    last_id: Cell<Option<u64>>,
    has_minted: Cell<bool>,
    /// The latest end that a renewal has asked for since the last one that was granted.
    asked_until_ms: Cell<u64>,
    pub(super) paused_until: Cell<u64>,
    is_dead: Cell<bool>,
    /// Only the driver that slept last wakes up.
    timers: Cell<u64>,
    /// Whether it has had an ID and a number since the faults stopped.
    pub(super) recovered: (Cell<bool>, Cell<bool>),
}

impl Process {
    pub(super) fn start(clock: Arc<HostClock>) {
        let state = open(Arc::clone(&clock));
        Self::launch(clock, state, None);
    }

    pub(super) fn fork(&self) {
        let state = match is_broken(BrokenRule::ChildBeginsAtTheClock) {
            true => {
                let tick = world().scenario.layout.tick_at(self.clock.read() / MS);
                with_settings_of(&self.state, tick + 1)
            }
            false => self.state.for_child(),
        };
        Self::launch(Arc::clone(&self.clock), state, self.last_id.get());
    }

    /// Takes a snapshot, and restores it `micros` later.
    pub(super) fn copy(&self, micros: u64) {
        if let Some(lease) = self.state.lease.lock().renewal.lease() {
            // A renewal that is under way is copied too.
            let not_after_ms = lease.not_after_ms.max(self.asked_until_ms.get());
            world().copied_spans.borrow_mut().push(Lease { not_after_ms, ..lease.clone() });
        }
        let state = self.state.cloned_with_process();
        // Only the original keeps its connection.
        state.reply(Err(Error::new(Code::StoreUnavailable, "the connection broke").into()));
        let copy = Self::launch(Arc::clone(&self.clock), state, self.last_id.get());
        copy.asked_until_ms.set(self.asked_until_ms.get());
        copy.paused_until.set(now() + micros);
        copy.spawn_driver();
    }

    fn launch(clock: Arc<HostClock>, state: Arc<ProcessState>, last_id: Option<u64>) -> Rc<Self> {
        let process = world().admit(|number| Self {
            number,
            clock,
            state,
            is_remote: chance(25),
            last_id: last_id.into(),
            has_minted: false.into(),
            asked_until_ms: 0.into(),
            paused_until: 0.into(),
            is_dead: false.into(),
            timers: 0.into(),
            recovered: Default::default(),
        });
        for thread in [Self::mint, Self::mint, Self::count] {
            let process = Rc::clone(&process);
            spawn(move || thread(process));
        }
        process
    }

    pub(super) fn is_open(&self) -> bool {
        !self.is_dead.get() && !self.state.lease.is_closed()
    }

    /// Whether its last ID has a time that its clock has never shown.
    pub(super) fn is_ahead(&self) -> bool {
        self.last_id.get().is_some_and(|id| self.lead_ms(id) > 0)
    }

    fn lead_ms(&self, id: u64) -> u64 {
        let layout = world().scenario.layout;
        layout.first_ms(layout.tick_of(id)).saturating_sub(self.clock.highest() / MS)
    }

    fn max_ahead_ms(&self) -> u64 {
        self.state.settings.terms.max_ahead_ms
    }

    pub(super) fn kill(&self) {
        self.is_dead.set(true);
    }

    pub(super) fn close(self: &Rc<Self>) {
        if is_broken(BrokenRule::ReleaseComesBeforeTheSeal) && !world().is_fault_free() {
            let lease = self.state.lease.lock().renewal.lease().cloned();
            if let Some((lease, tick)) = lease.zip(self.state.sequencer.last_tick()) {
                let _ = self.make(Call::Release(lease, world().scenario.layout.last_ms(tick)));
            }
        }
        self.state.begin_close();
        self.spawn_driver();
    }

    /// Sleeps, and for as long as the process is paused. False once it is dead.
    fn lives_after(&self, micros: u64) -> bool {
        sleep(micros);
        while let Some(left @ 1..) = self.paused_until.get().checked_sub(now()) {
            sleep(left);
        }
        !self.is_dead.get()
    }

    fn mint(self: Rc<Self>) {
        let tick = world().scenario.layout.tick_ms() * MS;
        let (mut waiter, mut rest, mut burst) = (Waiter::new(), 0, 0);
        while self.lives_after(rest) {
            rest = roll(..3 * MS + tick);
            let mut want = roll(1..=3) as usize;
            if burst > 0 {
                (burst, rest, want) = (burst - 1, roll(..100), want.pow(3));
            } else if self.max_ahead_ms() > 0 && chance(4) {
                burst = roll(..30);
            }
            let polled = self.state.poll(want, &mut waiter);
            match waiter.note(polled) {
                Ok(Poll::Ready(run)) => run.for_each(|id| self.minted(id)),
                Ok(Poll::Wait(pause)) if pause.is_for_leaser_call() => self.spawn_driver(),
                Ok(Poll::Wait(pause)) => {
                    rest = rest.min(pause.duration().as_micros() as u64).max(300)
                }
                Err(error) if error.code() == Code::Closed => return,
                Err(error) => {
                    self.failed(&error);
                    waiter = pick(&[Waiter::new, Waiter::for_clock_only])();
                    rest += 2 * MS;
                }
            }
        }
    }

    fn minted(self: &Rc<Self>, id: u64) {
        let world = world();
        trace!("process {} minted {:?}", self.number, world.scenario.layout.decode(id).unwrap());
        if self.lead_ms(id) > self.max_ahead_ms() {
            world.fail(format!("process {} ran too far ahead", self.number));
        }
        let worker_of = |id| world.scenario.layout.worker_of(id);
        if self.is_ahead()
            && self.has_minted.get()
            && self.last_id.get().map(worker_of) != Some(worker_of(id))
        {
            world.record_while_ahead(NEW_WORKER.to_owned());
        }
        self.has_minted.set(true);
        if self.last_id.replace(Some(id)) >= Some(id) {
            world.fail(format!("the IDs of process {} did not increase", self.number));
        }
        world.record_id(id, self.number);
        // The pool may be too small for all, so each makes room for the next.
        if world.is_fault_free() && !self.recovered.0.replace(true) {
            self.close();
        }
    }

    fn failed(&self, error: &Error) {
        use Code::*;
        trace!("process {} met {error}", self.number);
        let is_explained = matches!(
            error.code(),
            ClockMovedBackwards
                | ClockSkew
                | SequenceExhausted
                | NoFreeWorker
                | LeaseExpired
                | StoreUnavailable
        );
        if !is_explained {
            world().fail(format!("process {} met {error}", self.number));
        }
    }

    fn spawn_driver(self: &Rc<Self>) {
        let process = Rc::clone(self);
        spawn(move || process.drive());
    }

    fn drive(&self) {
        while self.lives_after(0) {
            match self.state.step() {
                Step::Call(call) => {
                    trace!("process {} calls {call:?}", self.number);
                    if let Call::Renew(_, request) = &call {
                        self.asked_until_ms.set(self.asked_until_ms.get().max(request.until_ms));
                    }
                    let reply = self.make(call);
                    if self.lives_after(0) {
                        trace!("process {} hears {reply:?}", self.number);
                        if matches!(reply, Ok(Some(_))) {
                            self.asked_until_ms.set(0);
                        }
                        self.state.reply(reply);
                    }
                }
                Step::Sleep(duration) => {
                    let timer = self.timers.get() + 1;
                    self.timers.set(timer);
                    sleep(duration.as_micros() as u64 + 1);
                    if self.timers.get() != timer {
                        return;
                    }
                }
                Step::Idle | Step::Done => return,
            }
        }
    }

    fn make(&self, mut call: Call) -> Result<Option<Lease>, BoxError> {
        broken_rules::on_call(&mut call, self.clock.highest() / MS, self.max_ahead_ms());
        let layout = world().scenario.layout;
        let leaser = move || StoreLeaser::new(Box::new(Client), "default", layout);
        let mut reply = match call {
            call if !self.is_remote => call.make(&leaser()),
            // A node knows only the names that the request carried, however late it arrives.
            Call::Renew(lease, request) => {
                let (sent, next_holder) = (as_sent(&lease), lease.unconfirmed.propose()?);
                exchange(move || Ok(leaser().renew_for(None, &sent, &next_holder, &request)?))?
            }
            call => exchange(move || call.make(&leaser()))?,
        };
        reply.iter_mut().flatten().for_each(|it| broken_rules::on_grant(it, self.max_ahead_ms()));
        if let Some(error) = reply.as_ref().err().and_then(|error| error.downcast_ref()) {
            self.failed(error);
        }
        reply
    }

    fn count(self: Rc<Self>) {
        let series = Series { start: 2, step: 3 };
        let counter = Counter::new(Box::new(Client), "default", "tickets", series);
        let world = world();
        while self.lives_after(roll(..60 * MS)) && !self.recovered.1.get() {
            if !self.is_open() && !self.recovered.0.get() {
                return;
            }
            match counter.reserve(roll(1..=3), || chance(75)) {
                Ok(block) => {
                    let numbers = (0..block.count).map(|place| block.first + place * series.step);
                    numbers.for_each(|number| world.record_number(number, self.number));
                    self.recovered.1.set(world.is_fault_free());
                }
                Err(error) => self.failed(&error),
            }
        }
    }
}

fn as_sent(lease: &Lease) -> Lease {
    Lease { unconfirmed: UnconfirmedHolders::new(lease.unconfirmed.names()), ..lease.clone() }
}

/// A generator whose leaser the simulation runs, and which a forked child may use.
fn open(clock: Arc<HostClock>) -> Arc<ProcessState> {
    let scenario = &world().scenario;
    let read_clock = move || {
        let (now_ms, world) = (clock.read() / MS, world());
        if chance(world.fault_rates().stalled) {
            sleep(world.scenario.a_while());
        }
        now_ms
    };
    let ids = Snowflake::builder()
        .layout(scenario.layout)
        .workers(format!("0-{}", scenario.workers - 1))
        .lease_ttl_ms(scenario.ttl_ms)
        .acquire_timeout_ms(pick(&[0, 30, 30_000]))
        .max_clock_step_ms(pick(&[0, 5, 50]))
        .max_clock_skew_ms(pick(&[0, 0, 20, 10_000]))
        .max_ahead_ms(scenario.max_ahead_ms())
        .random_sequence_start(chance(20))
        .clock(read_clock)
        .start(LeaserChoice::ExternalCustom)
        .expect("the options are sound");
    with_settings_of(ids.state(), 0)
}

fn with_settings_of(state: &ProcessState, floor_tick: u64) -> Arc<ProcessState> {
    let opened = &state.settings;
    let settings = Settings {
        terms: Arc::clone(&opened.terms),
        clock: opened.clock.clone(),
        driver: Driver::External,
        leaser_name: String::new(),
        fork_hazard: None,
        ..**opened
    };
    ProcessState::new(settings, floor_tick)
}
