//! One run: faults for a while, and then calm, in which everyone must mint again.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::clock::{HostClock, true_wall};
use super::executor::{self, now, pick, roll, sleep};
use super::network::Disk;
use super::process::Process;
use super::weather::{Blow, MS, Mishaps, Weather};
use crate::Lease;

const STORM: u64 = 400 * MS;

/// Far more than the longest back-off, and the time for a clock to catch up.
const TIME_TO_RECOVER: u64 = 10_000 * MS;

const MOST_PROCESSES: usize = 7;

thread_local! {
    static WORLD: RefCell<Option<Rc<World>>> = const { RefCell::new(None) };
    pub(super) static IS_TRACED: Cell<bool> = const { Cell::new(false) };
}

macro_rules! trace {
    ($($line:tt)*) => {
        if super::world::IS_TRACED.get() {
            println!("{:>9.3} ms  {}", super::executor::now() as f64 / 1000.0, format_args!($($line)*));
        }
    };
}

pub(super) use trace;

pub(super) fn world() -> Rc<World> {
    WORLD.with_borrow(|world| Rc::clone(world.as_ref().expect("a run has begun")))
}

/// What a run came to. Two runs of one seed give equal ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Outcome {
    pub(super) failure: Option<String>,
    /// Each ID and each counter's number, with the process that had it.
    pub(super) ids: BTreeMap<u64, usize>,
    pub(super) numbers: BTreeMap<u64, usize>,
    pub(super) blows: u64,
    /// Microseconds from the last fault until the last process had minted.
    pub(super) recovery: u64,
}

pub(super) struct World {
    pub(super) weather: Weather,
    pub(super) disk: RefCell<Disk>,
    processes: RefCell<Vec<Rc<Process>>>,
    /// The spans that a process was copied with, in which IDs may repeat.
    pub(super) copied_spans: RefCell<Vec<Lease>>,
    is_calm: Cell<bool>,
    outcome: RefCell<Outcome>,
}

pub(super) fn run(seed: u64) -> Outcome {
    executor::run(seed, || {
        let world = Rc::new(World {
            weather: Weather::roll(),
            disk: RefCell::default(),
            processes: RefCell::default(),
            copied_spans: RefCell::default(),
            is_calm: false.into(),
            outcome: RefCell::default(),
        });
        WORLD.set(Some(Rc::clone(&world)));
        trace!("{:?}", world.weather);
        world.storm();
        world.calm();
        world.processes.take().iter().for_each(|process| process.kill());
    });
    WORLD.take().expect("the run made one").outcome.take()
}

impl World {
    pub(super) fn is_calm(&self) -> bool {
        self.is_calm.get()
    }

    pub(super) fn mishaps(&self) -> Mishaps {
        if self.is_calm() { Mishaps::default() } else { self.weather.mishaps }
    }

    pub(super) fn admit(&self, make: impl FnOnce(usize) -> Process) -> Rc<Process> {
        let processes = &mut self.processes.borrow_mut();
        let process = Rc::new(make(processes.len()));
        processes.push(Rc::clone(&process));
        process
    }

    pub(super) fn fail(&self, failure: String) {
        trace!("FAILURE: {failure}");
        self.outcome.borrow_mut().failure.get_or_insert(failure);
    }

    pub(super) fn record_id(&self, id: u64, process: usize) {
        let earlier = self.outcome.borrow_mut().ids.insert(id, process);
        let earlier = earlier.filter(|_| !self.is_in_copied_span(id));
        earlier.inspect(|it| self.fail(format!("duplicate: {it} and {process} minted ID {id}")));
    }

    fn is_in_copied_span(&self, id: u64) -> bool {
        let fields = self.weather.layout.decode(id).expect("it was minted");
        self.copied_spans.borrow().iter().any(|span| {
            span.worker == fields.worker
                && (span.not_before_ms..=span.not_after_ms).contains(&fields.timestamp_ms)
        })
    }

    pub(super) fn record_number(&self, number: u64, process: usize) {
        let earlier = self.outcome.borrow_mut().numbers.insert(number, process);
        earlier.inspect(|it| self.fail(format!("duplicate: {it} and {process} drew {number}")));
    }

    fn open_processes(&self) -> Vec<Rc<Process>> {
        self.processes.borrow().iter().filter(|process| process.is_open()).cloned().collect()
    }

    fn storm(&self) {
        for _ in 0..self.weather.processes {
            Process::start(Arc::new(HostClock::right()));
        }
        while now() < STORM {
            sleep(roll(..2 * self.weather.respite));
            if !self.weather.blows.is_empty() {
                let open = self.open_processes();
                let victim = &open[roll(..open.len() as u64) as usize];
                self.strike(pick(&self.weather.blows), victim, open.len());
                self.outcome.borrow_mut().blows += 1;
            }
        }
    }

    fn strike(&self, blow: Blow, victim: &Rc<Process>, open: usize) {
        let (clock, a_while) = (&victim.clock, self.weather.a_while());
        trace!("{blow:?} for process {}, of {a_while} µs", victim.number);
        match blow {
            Blow::ClockStep => clock.set(true_wall() + roll(..=2 * a_while) - a_while, 100),
            Blow::ClockDrift => clock.set(clock.read(), roll(50..=150)),
            Blow::ClockFreeze => clock.set(clock.read(), 0),
            Blow::Pause => victim.paused_until.set(now() + a_while),
            Blow::Fork if open < MOST_PROCESSES => victim.fork(),
            // As a daemon does.
            Blow::Fork => {
                victim.fork();
                victim.kill();
            }
            Blow::Copy if open < MOST_PROCESSES => victim.copy(a_while),
            Blow::Copy => {}
            Blow::Crash => {
                victim.kill();
                Process::start(Arc::clone(clock));
            }
            Blow::Close => {
                victim.close();
                Process::start(Arc::clone(clock));
            }
            Blow::StoreOutage => self.disk.borrow_mut().away_until = now() + a_while,
            Blow::StoreCrash => self.disk.borrow_mut().crash(),
        }
    }

    fn calm(&self) {
        trace!("the faults stop");
        self.is_calm.set(true);
        let (since, survivors) = (now(), self.open_processes());
        survivors.iter().for_each(|process| process.clock.set(true_wall(), 100));
        let is_behind = |it: &&Rc<Process>| !(it.recovered.0.get() && it.recovered.1.get());
        while let Some(process) = survivors.iter().find(is_behind) {
            if now() - since > TIME_TO_RECOVER {
                return self.fail(format!("process {} never minted again", process.number));
            }
            sleep(5 * MS);
        }
        self.outcome.borrow_mut().recovery = now() - since;
    }
}
