//! Storms of faults on one store, each followed by a calm in which every survivor must mint again.
//!
//! Each language has a resident, which meets one fault in each storm. Meanwhile visitors take
//! whatever worker comes free, so a resident often wakes beside its worker's next holder.

use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::{Context, Result, ensure};
use snowmint_store_tests::{Kind, Server};
use xtask::setup::progress;
use xtask::table::grouped;

use super::clock::{Faketime, true_ms};
use super::family::{Family, LAST_WORKER, Terms};
use super::route::Route;
use super::{Program, check_distinct};
use crate::system::minter::{self, Harvest};

/// Far enough to take a worker from a holder that is in good health, but under
/// `max_clock_skew_ms`, beyond which a store refuses a clock.
pub const OFFSETS_MS: RangeInclusive<i64> = 200..=2000;

const VISITORS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Kill,
    Stop,
    Fork,
    /// A kill, and a restart with another clock.
    WrongClock,
    CutOff,
}

impl Fault {
    pub const ALL: [Self; 5] = [Self::Kill, Self::Stop, Self::Fork, Self::WrongClock, Self::CutOff];
}

/// What the trials together have still to reach. Each makes at least one round.
pub struct Goal {
    pub faults: u64,
    pub ids: u64,
}

/// Short, so that a fault outlasts it. But a renewal must fit, on a busy machine too.
pub fn span_ms(kind: Kind) -> u64 {
    match kind {
        Kind::Files | Kind::Redis => 600,
        Kind::Etcd | Kind::MariaDb | Kind::MySql | Kind::Postgres => 1000,
        Kind::ZooKeeper => 2000,
    }
}

#[derive(Default)]
pub struct Outcome {
    pub ids: u64,
    /// Those that minted.
    pub processes: usize,
    pub store_kills: u64,
    faults: Vec<Fault>,
    recoveries: Vec<Duration>,
}

impl Outcome {
    pub fn count(&self, fault: Fault) -> usize {
        self.faults.iter().filter(|it| **it == fault).count()
    }

    pub fn fault_count(&self) -> u64 {
        self.faults.len() as u64 + self.store_kills
    }

    /// The median and the longest.
    pub fn recovery(&self) -> (Duration, Duration) {
        let mut times = self.recoveries.clone();
        times.sort();
        (times[times.len() / 2], times[times.len() - 1])
    }
}

pub fn run(
    kind: Kind,
    programs: &[Program],
    faketime: &Faketime,
    goal: &Mutex<Goal>,
) -> Result<Outcome> {
    let (server, span_ms) = (Server::start(kind)?, span_ms(kind));
    let participant =
        |program| Participant::new(program, Route::to(&server, kind, program.0)?, span_ms);
    let participants = programs.iter().map(participant).collect::<Result<_>>()?;
    let mut trial = Trial {
        participants,
        server,
        span_ms,
        faketime,
        reaped: Vec::new(),
        outcome: Outcome::default(),
    };
    trial.calm()?;
    loop {
        let (faults_before, ids_before) = (trial.outcome.fault_count(), trial.outcome.ids);
        trial.round()?;
        let (faults, ids) = (trial.outcome.fault_count(), trial.outcome.ids);
        progress(&format!("{kind}: {faults} faults, {} IDs", grouped(ids)));
        let mut left = goal.lock().expect("nothing panics under this lock");
        left.faults = left.faults.saturating_sub(faults - faults_before);
        left.ids = left.ids.saturating_sub(ids - ids_before);
        if left.faults == 0 && left.ids == 0 {
            break;
        }
    }
    trial.finish()
}

struct Participant<'a> {
    program: &'a Program,
    resident: Family,
    route: Route,
}

impl<'a> Participant<'a> {
    fn new(program: &'a Program, route: Route, span_ms: u64) -> Result<Self> {
        let resident = Family::start(program, &Terms::resident(&route.leaser, span_ms))?;
        Ok(Self { program, resident, route })
    }
}

struct Trial<'a> {
    // Before `server`, so that the minters end before their store does.
    participants: Vec<Participant<'a>>,
    server: Server,
    span_ms: u64,
    faketime: &'a Faketime,
    reaped: Vec<Harvest>,
    outcome: Outcome,
}

impl Trial<'_> {
    /// A storm for each kind of fault, dealt so that every language meets every kind. In one of
    /// them the store is killed too.
    fn round(&mut self) -> Result<()> {
        let mut faults = Fault::ALL;
        fastrand::shuffle(&mut faults);
        let fatal = fastrand::usize(..faults.len());
        for storm in 0..faults.len() {
            self.storm(&faults, storm == fatal)?;
            let recovery = self.calm()?;
            self.outcome.recoveries.push(recovery);
            faults.rotate_left(1);
        }
        // Now, so that a repeat does not wait for the end of a long run.
        check_distinct(&self.reaped)
    }

    fn storm(&mut self, faults: &[Fault], kills_store: bool) -> Result<()> {
        // That leaves a worker for this storm's fork.
        self.participants
            .iter_mut()
            .try_for_each(|participant| participant.resident.orphan_child())?;
        let visitors = (0..VISITORS).map(|_| self.visitor()).collect::<Result<Vec<_>>>()?;
        let mut order: Vec<_> = (0..self.participants.len()).collect();

        fastrand::shuffle(&mut order);
        for &participant in &order {
            pause(0..=100);
            self.strike(participant, faults[participant % faults.len()])?;
        }
        if kills_store {
            pause(0..=self.span_ms);
            self.server.kill()?;
            self.outcome.store_kills += 1;
        }
        // Mostly over a span, and sometimes just about one.
        pause(self.span_ms / 2..=2 * self.span_ms);

        self.server.bring_back()?;
        fastrand::shuffle(&mut order);
        for participant in order.into_iter().map(|index| &self.participants[index]) {
            participant.route.mend()?;
            participant.resident.resume()?;
            pause(10..=60);
        }
        visitors.into_iter().try_for_each(|visitor| self.reap(visitor))
    }

    /// Many end before the storm does, so workers also pass on by a clean release.
    fn visitor(&self) -> Result<Family> {
        let program = self.participants[fastrand::usize(..self.participants.len())].program;
        let (leaser, run_ms) =
            (&self.server.url().to_string(), fastrand::u64(10..3 * self.span_ms));
        Family::start(program, &Terms { run_ms, ..Terms::resident(leaser, self.span_ms) })
    }

    fn strike(&mut self, participant: usize, fault: Fault) -> Result<()> {
        let Participant { resident, route, .. } = &mut self.participants[participant];
        let fault = if fault == Fault::Fork && !resident.can_fork() { Fault::Kill } else { fault };
        self.outcome.faults.push(fault);
        match fault {
            Fault::Kill => self.restart(participant, 0),
            Fault::Stop => resident.stop(),
            Fault::Fork => resident.fork(),
            Fault::WrongClock => self.restart(
                participant,
                fastrand::i64(OFFSETS_MS) * if fastrand::bool() { 1 } else { -1 },
            ),
            Fault::CutOff => route.cut(),
        }
    }

    fn restart(&mut self, participant: usize, offset_ms: i64) -> Result<()> {
        let Participant { program, resident, route } = &mut self.participants[participant];
        let wrong_clock = (offset_ms != 0).then_some((self.faketime, offset_ms));
        let next = Family::start(
            program,
            &Terms { wrong_clock, ..Terms::resident(&route.leaser, self.span_ms) },
        )?;
        let old = mem::replace(resident, next);
        self.reap(old)
    }

    fn reap(&mut self, family: Family) -> Result<()> {
        for harvest in family.end()? {
            harvest.check_worker(LAST_WORKER)?;
            self.outcome.ids += harvest.count;
            self.outcome.processes += 1;
            self.reaped.push(harvest);
        }
        Ok(())
    }

    /// Waits until every survivor has minted again, and gives how long that took.
    fn calm(&mut self) -> Result<Duration> {
        let (started, since_ms) = (Instant::now(), true_ms());
        let is_well = |participant: &Participant| participant.resident.has_minted_after(since_ms);
        let recovered = minter::wait_until("every survivor to recover", || {
            (0..self.participants.len())
                .try_for_each(|participant| self.restart_if_refused(participant))?;
            Ok(self.participants.iter().all(is_well))
        });
        let took = started.elapsed();
        recovered.with_context(|| {
            let ill = self
                .participants
                .iter()
                .filter(|participant| !is_well(participant))
                .map(|participant| &participant.resident);
            ill.map(|it| format!("{} is not minting: {}\n", it.name, it.errors()))
                .collect::<String>()
        })?;
        minter::wait_until("each wrong clock to show in the IDs", || {
            Ok(self
                .participants
                .iter()
                .all(|participant| participant.resident.has_shown_its_clock()))
        })?;
        Ok(took)
    }

    /// As a supervisor would, after an open that failed. Nothing else may end a resident.
    fn restart_if_refused(&mut self, participant: usize) -> Result<()> {
        let resident = &self.participants[participant].resident;
        if resident.has_lost_a_process() {
            let (name, has_minted, errors) =
                (resident.name, resident.has_minted(), resident.errors());
            self.restart(participant, resident.offset_ms)?;
            ensure!(!has_minted, "a process of {name} ended by itself:\n{errors}");
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Outcome> {
        // The last recovery might have been only the rest of an old span.
        pause(self.span_ms..=self.span_ms);
        self.calm()?;
        mem::take(&mut self.participants)
            .into_iter()
            .try_for_each(|participant| self.reap(participant.resident))?;
        check_distinct(&self.reaped)?;
        Ok(self.outcome)
    }
}

fn pause(ms: RangeInclusive<u64>) {
    thread::sleep(Duration::from_millis(fastrand::u64(ms)));
}
