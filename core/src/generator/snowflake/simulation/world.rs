//! One run: faults for a while, and then none, while everyone must mint again.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::backfill;
use super::clock::{HostClock, true_wall};
use super::executor::{self, now, pick, roll, sleep, spawn};
use super::network::Disk;
use super::process::Process;
use super::scenario::{Fault, FaultRates, MS, Scenario};
use crate::Lease;

const FAULTS_LAST: u64 = 400 * MS;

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
    pub(super) faults: u64,
    /// What befell a process while its last ID was ahead of its clock.
    pub(super) while_ahead: BTreeSet<String>,
    /// Microseconds from the last fault until the last process had minted.
    pub(super) recovery: u64,
}

pub(super) struct World {
    pub(super) scenario: Scenario,
    pub(super) disk: RefCell<Disk>,
    processes: RefCell<Vec<Rc<Process>>>,
    /// The spans that a process was copied with, in which IDs may repeat.
    pub(super) copied_spans: RefCell<Vec<Lease>>,
    is_fault_free: Cell<bool>,
    outcome: RefCell<Outcome>,
}

pub(super) fn run(seed: u64) -> Outcome {
    executor::run(seed, move || {
        let world = Rc::new(World {
            scenario: Scenario::roll(seed),
            disk: RefCell::default(),
            processes: RefCell::default(),
            copied_spans: RefCell::default(),
            is_fault_free: false.into(),
            outcome: RefCell::default(),
        });
        WORLD.set(Some(Rc::clone(&world)));
        trace!("{:?}", world.scenario);
        world.run_with_faults();
        world.recover();
        world.processes.take().iter().for_each(|process| process.kill());
    });
    WORLD.take().expect("the run made one").outcome.take()
}

impl World {
    pub(super) fn is_fault_free(&self) -> bool {
        self.is_fault_free.get()
    }

    pub(super) fn fault_rates(&self) -> FaultRates {
        if self.is_fault_free() { FaultRates::default() } else { self.scenario.fault_rates }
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

    pub(super) fn record_while_ahead(&self, event: String) {
        self.outcome.borrow_mut().while_ahead.insert(event);
    }

    pub(super) fn record_id(&self, id: u64, process: usize) {
        let earlier = self.outcome.borrow_mut().ids.insert(id, process);
        let earlier = earlier.filter(|_| !self.is_in_copied_span(id));
        earlier.inspect(|it| self.fail(format!("duplicate: {it} and {process} minted ID {id}")));
    }

    fn is_in_copied_span(&self, id: u64) -> bool {
        let fields = self.scenario.layout.decode(id).expect("it was minted");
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

    fn run_with_faults(&self) {
        for _ in 0..self.scenario.processes {
            Process::start(Arc::new(HostClock::right()));
        }
        for job in 0..self.scenario.backfills {
            spawn(move || backfill::run(job));
        }
        while now() < FAULTS_LAST {
            sleep(roll(..2 * self.scenario.between_faults));
            if !self.scenario.faults.is_empty() {
                let open = self.open_processes();
                let victim = &open[roll(..open.len() as u64) as usize];
                self.inject(pick(&self.scenario.faults), victim, open.len());
                self.outcome.borrow_mut().faults += 1;
            }
        }
    }

    fn inject(&self, fault: Fault, victim: &Rc<Process>, open: usize) {
        let (clock, a_while) = (&victim.clock, self.scenario.a_while());
        trace!("{fault:?} for process {}, of {a_while} µs", victim.number);
        if victim.is_ahead() {
            self.record_while_ahead(format!("{fault:?}"));
        }
        match fault {
            Fault::ClockStep => clock.set(true_wall() + roll(..=2 * a_while) - a_while, 100),
            Fault::ClockDrift => clock.set(clock.read(), roll(50..=150)),
            Fault::ClockFreeze => clock.set(clock.read(), 0),
            Fault::Pause => victim.paused_until.set(now() + a_while),
            Fault::Fork if open < MOST_PROCESSES => victim.fork(),
            // As a daemon does.
            Fault::Fork => {
                victim.fork();
                victim.kill();
            }
            Fault::Copy if open < MOST_PROCESSES => victim.copy(a_while),
            Fault::Copy => {}
            Fault::Crash => {
                victim.kill();
                Process::start(Arc::clone(clock));
            }
            Fault::Close => {
                victim.close();
                Process::start(Arc::clone(clock));
            }
            Fault::StoreOutage => self.disk.borrow_mut().away_until = now() + a_while,
            Fault::StoreCrash => self.disk.borrow_mut().crash(),
        }
    }

    fn recover(&self) {
        trace!("the faults stop");
        self.is_fault_free.set(true);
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
