//! A Snowflake generator, with what JavaScript does for it: it makes a leaser's calls, keeps a
//! `fixed:` worker from the package's other instances, and starts it again after a trap.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use snowmint::binding::instances::{Checkpoint, FixedWorker};
use snowmint::binding::remote::{self, Remote, Request};
use snowmint::binding::{self, Generator, Naming, Step};
use snowmint::{Builder, Result, Snowflake};

use crate::argument::{Argument, Digits, Options};
use crate::clock::{LastReading, Reading};
use crate::leaser::{self, Reply};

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
    last_id: Digits,
    lease: Reply,
    is_closed: bool,
}

pub struct SnowflakeState {
    pub ids: Snowflake,
    pub clock: Option<LastReading>,
    pub checkpoint: Checkpoint,
    /// Whether the addon's thread may be the one that calls the leaser.
    pub has_thread: bool,
    fixed: Option<Box<FixedWorker>>,
    /// Present if JavaScript fetches its leases from a node.
    remote: Option<Box<Remote>>,
    /// For the next node, after one has failed.
    next_request: Option<Box<Request>>,
}

impl SnowflakeState {
    pub fn start(Arguments { leaser, options, reading, predecessor }: Arguments) -> Result<Self> {
        let mut builder = Builder::default();
        for (name, value) in &options {
            binding::set_option(&mut builder, name, value.value(), Naming::Camel)?;
        }
        let clock = reading.map(LastReading::new);
        if let Some(clock) = &clock {
            builder = builder.clock(clock.clone());
        }
        let has_thread = !cfg!(target_family = "wasm") && leaser.is_some();
        let (ids, remote) = match leaser {
            None => (binding::start_with_external_leaser(builder)?, None),
            // The addon has a client of its own, whose thread renews while the event loop is busy.
            Some(Argument::String(url)) if !has_thread && remote::is_url(&url) => {
                let (ids, remote) = remote::start(builder, &url)?;
                (ids, Some(Box::new(remote)))
            }
            Some(Argument::String(leaser)) => (binding::start(builder, leaser)?, None),
            Some(other) => return Err(binding::not_a_leaser(other.value())),
        };
        let mut checkpoint = Checkpoint::default();
        if let Some(Predecessor { last_id, lease, is_closed }) = predecessor {
            checkpoint.restore(&ids, last_id.0, lease.into_lease(&ids).ok().flatten());
            if is_closed {
                ids.begin_close();
            }
        }
        let fixed = FixedWorker::of(&ids, clock.is_none()).map(Box::new);
        Ok(Self { ids, clock, checkpoint, has_thread, fixed, remote, next_request: None })
    }

    /// What JavaScript must know to run the generator.
    pub fn describe(&self) -> Json {
        json!({
            "address": self.checkpoint.address(),
            "hasThread": self.has_thread,
            "needsFetch": self.remote.is_some(),
            "fixed": self.fixed.as_ref().map(|it| json!({ "key": it.key, "isLazy": it.is_lazy })),
        })
    }

    pub fn claim_fixed_worker(&self, is_taken: bool, last_id: Option<u64>) -> Result<()> {
        let Some(fixed) = &self.fixed else { return Ok(()) };
        fixed.claim(&self.ids, &self.checkpoint, is_taken, last_id)
    }

    pub fn last_id_of_fixed_worker(&self) -> Option<u64> {
        self.fixed.as_ref()?.last_id(&self.checkpoint)
    }

    /// What JavaScript is to do next for the lease, and the lease to keep for a successor. They
    /// come in one answer, so that no successor is given a lease whose release was sent.
    pub fn step(&mut self) -> Json {
        let step = if let Some(request) = self.next_request.take() {
            leaser::describe_post(*request)
        } else {
            let step = binding::step(&self.ids);
            self.checkpoint.record_step(&step);
            match (step, &mut self.remote) {
                (Step::Call(call), Some(remote)) => leaser::describe_post(remote.begin(call)),
                (step, _) => leaser::describe_step(step, remote::leaser_timeout(&self.ids)),
            }
        };
        json!({ "step": step, "held": self.checkpoint.lease().map(leaser::describe_lease) })
    }

    /// Takes the outcome of the last step.
    pub fn reply(&mut self, reply: Reply) {
        let granted = if let (Some(remote), Some(response)) = (&mut self.remote, reply.response()) {
            self.next_request = remote.finish(&self.ids, response).map(Box::new);
            remote.take_granted()
        } else {
            self.next_request = None;
            let reply = reply.into_lease(&self.ids);
            let granted = reply.as_ref().ok().and_then(Clone::clone);
            binding::reply(&self.ids, reply);
            granted
        };
        if let Some(lease) = granted {
            self.checkpoint.record_lease(lease);
        }
    }
}
