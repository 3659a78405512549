//! A Snowflake generator, with what JavaScript does for it: it makes a leaser's calls, keeps a
//! `fixed:` worker from the package's other instances, and starts it again after a trap.

use std::cell::Cell;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use snowmint::binding::instances::{self, FixedWorker};
use snowmint::binding::remote::Remote;
use snowmint::binding::{self, Call, Generator as _, Naming, Run, Step};
use snowmint::{BoxError, Builder, Lease, Result, Snowflake, SnowflakeId};
use snowmint::{Poll, Waiter};

use crate::argument::{Argument, Options, Word};
use crate::clock::{LastReading, Reading};
use crate::leaser::{self, Reply};
use crate::remote::{self, Outcome};

/// No ID has the sign bit.
const NO_ID: u64 = u64::MAX;

/// No `leaser` means one written in JavaScript, and no `reading` the system's clock.
#[derive(Deserialize)]
pub struct Arguments {
    leaser: Option<Argument>,
    options: Options,
    reading: Option<Reading>,
    predecessor: Option<Predecessor>,
}

/// What is left of the same generator in an instance that has trapped.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Predecessor {
    last_id: Word,
    lease: Reply,
    is_closed: bool,
}

pub struct Generator {
    pub ids: Snowflake,
    pub clock: Option<LastReading>,
    /// Present if JavaScript fetches its leases from a node.
    remote: Option<Box<Remote>>,
    /// Present until JavaScript has claimed the worker. Nothing is leased before that.
    unclaimed: Option<Box<FixedWorker>>,
    /// An ID of the last tick used. In a box, since JavaScript reads it there after a trap.
    last_id: Box<Cell<u64>>,
    /// The lease from JavaScript that a successor may go on with.
    held: Option<Lease>,
}

impl Generator {
    pub fn start(arguments: Arguments) -> Result<Self> {
        let mut builder = Builder::default();
        for (name, value) in &arguments.options {
            binding::set_option(&mut builder, name, value.value(), Naming::Camel)?;
        }
        let clock = arguments.reading.map(LastReading::new);
        if let Some(clock) = &clock {
            builder = builder.clock(clock.clone());
        }
        let (ids, remote) = match arguments.leaser {
            None => (binding::start_hosted(builder)?, None),
            // The addon has a client of its own, whose thread renews while the event loop is busy.
            Some(Argument::String(url))
                if cfg!(target_family = "wasm") && binding::remote::is_url(&url) =>
            {
                let (ids, remote) = binding::remote::start(builder, &url)?;
                (ids, Some(Box::new(remote)))
            }
            Some(Argument::String(leaser)) => (binding::start(builder, leaser)?, None),
            Some(other) => return Err(binding::not_a_leaser(other.value())),
        };
        let (unclaimed, last_id) = (FixedWorker::of(&ids).map(Box::new), Box::new(NO_ID.into()));
        let mut generator = Self { ids, clock, remote, unclaimed, last_id, held: None };
        if let Some(predecessor) = arguments.predecessor {
            generator.succeed(predecessor);
        }
        Ok(generator)
    }

    fn succeed(&mut self, predecessor: Predecessor) {
        let last_id = u64::from(predecessor.last_id);
        if last_id != NO_ID {
            self.continue_after(last_id.into());
        }
        if let Ok(Some(lease)) = predecessor.lease.into_result(&self.ids) {
            self.held = instances::inherit_lease(&self.ids, lease.clone()).then_some(lease);
        }
        if predecessor.is_closed {
            self.begin_close();
        }
    }

    fn continue_after(&self, id: SnowflakeId) {
        instances::continue_after(&self.ids, id);
        let last_id = self.last_id.get();
        if last_id == NO_ID || last_id < id.into() {
            self.last_id.set(id.into());
        }
    }

    pub fn needs_claim(&self) -> bool {
        self.unclaimed.is_some()
    }

    /// What JavaScript must know to run the generator.
    pub fn describe(&self, handle: usize) -> Json {
        json!({
            "handle": handle,
            "address": self.last_id.as_ptr().addr(),
            "needsFetch": self.remote.is_some(),
            "fixedKey": self.unclaimed.as_ref().map(|fixed| &fixed.key),
            "leaserTimeoutMs": binding::remote::leaser_timeout(&self.ids).as_secs_f64() * 1e3,
        })
    }

    /// Takes what the realm knows of the `fixed:` worker.
    pub fn claim(&mut self, is_open: bool, last_id: Option<Word>) -> Result<()> {
        if let Some(fixed) = self.unclaimed.as_ref().filter(|_| is_open) {
            return Err(fixed.already_open());
        }
        // An injected clock's times say nothing about those of other generators.
        if let (Some(_), Some(id), None) = (self.unclaimed.take(), last_id, &self.clock) {
            self.continue_after(u64::from(id).into());
        }
        Ok(())
    }

    pub fn poll_open(&self, waiter: &mut Waiter) -> Result<Poll<()>> {
        match &self.unclaimed {
            Some(fixed) if !fixed.is_lazy => Ok(Poll::Wait(binding::PAUSE_FOR_LEASER_CALL)),
            _ => self.ids.poll_open(waiter),
        }
    }

    /// Every tick begins here, so the quicker ways to continue one need record nothing.
    #[inline]
    pub fn poll(&self, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        if self.unclaimed.is_some() {
            return Ok(Poll::Wait(binding::PAUSE_FOR_LEASER_CALL));
        }
        let polled = self.ids.poll(want, waiter)?;
        if let Poll::Ready(run) = &polled {
            self.last_id.set(run.first());
        }
        Ok(polled)
    }

    /// Gives the ID after which the next generator on the same `fixed:` worker must continue.
    pub fn begin_close(&mut self) -> Option<String> {
        self.unclaimed = None;
        self.ids.begin_close();
        let last_id = self.last_id.get();
        (last_id != NO_ID && self.clock.is_none()).then(|| last_id.to_string())
    }

    /// What JavaScript is to do next for the lease, and the lease to keep for a successor. They
    /// come in one answer, so that no successor is given a lease whose release was sent.
    pub fn step(&mut self) -> Json {
        let step = binding::step(&self.ids);
        self.held.take_if(|held| match &step {
            Step::Call(Call::Acquire(_)) | Step::Done => true,
            Step::Call(Call::Release(lease, _)) => lease.worker == held.worker,
            _ => false,
        });
        let step = match (step, &mut self.remote) {
            (Step::Call(call), Some(node)) => remote::describe(node.begin(call)),
            (step, _) => leaser::describe(step),
        };
        json!({ "step": step, "held": self.held.as_ref().map(leaser::lease) })
    }

    pub fn reply(&mut self, reply: Result<Option<Lease>, BoxError>) {
        if let Ok(Some(lease)) = &reply {
            self.held = Some(lease.clone());
        }
        binding::reply(&self.ids, reply);
    }

    /// Takes the outcome of a request, and gives the one for the next node, if that is needed.
    pub fn fetched(&mut self, outcome: &Outcome) -> Option<Json> {
        let node = self.remote.as_mut()?;
        let next = node.finish(&self.ids, outcome.as_result());
        self.held = node.take_granted().or(self.held.take());
        next.map(remote::describe)
    }
}
