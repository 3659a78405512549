//! What IDs are drawn from: a Snowflake generator or, where there are stores, a counter.

use serde::Deserialize;
use serde_json::Value as Json;
use snowmint::host::remote::Remote;
use snowmint::host::{self, Naming, Pause, Poll, Run, Step, blocks};
use snowmint::{Builder, Result, Snowflake};

use crate::argument::Argument;
use crate::clock::{LastReading, Reading};
use crate::leaser;
use crate::remote::{self, Outcome};

type Options = Vec<(String, Argument)>;

/// No `leaser` means one written in JavaScript, and no `reading` the system's clock.
#[derive(Deserialize)]
pub struct GeneratorArguments {
    leaser: Option<Argument>,
    options: Options,
    reading: Option<Reading>,
}

#[derive(Deserialize)]
#[cfg_attr(target_family = "wasm", expect(dead_code))]
pub struct CounterArguments {
    store: Argument,
    name: Argument,
    options: Options,
}

pub struct Generator {
    pub ids: Snowflake,
    pub clock: Option<LastReading>,
    /// Present if JavaScript fetches its leases from a node.
    remote: Option<Box<Remote>>,
}

impl Generator {
    pub fn needs_fetch(&self) -> bool {
        self.remote.is_some()
    }

    /// What JavaScript is to do next for the lease.
    pub fn step(&mut self) -> Json {
        match (host::step(&self.ids), &mut self.remote) {
            (Step::Call(call), Some(node)) => remote::describe(node.begin(call)),
            (step, _) => leaser::describe(step),
        }
    }

    /// Takes the outcome of a request, and gives the one for the next node, if that is needed.
    pub fn fetched(&mut self, outcome: &Outcome) -> Option<Json> {
        self.remote.as_mut()?.finish(&self.ids, outcome.as_result()).map(remote::describe)
    }
}

pub enum Source {
    Generator(Generator),
    #[cfg(not(target_family = "wasm"))]
    Counter(snowmint::Blocks),
}

/// The state of one call. Only the part for its kind of source is used.
pub struct Waiter {
    generator: host::Waiter,
    #[cfg(not(target_family = "wasm"))]
    counter: blocks::Waiter,
}

impl Waiter {
    #[inline]
    pub fn new(waits_for_store: bool) -> Self {
        Self {
            generator: if waits_for_store {
                host::Waiter::patient()
            } else {
                host::Waiter::brief()
            },
            #[cfg(not(target_family = "wasm"))]
            counter: match waits_for_store {
                true => blocks::Waiter::patient(),
                false => blocks::Waiter::brief(),
            },
        }
    }
}

impl Source {
    pub fn start_generator(arguments: GeneratorArguments) -> Result<Self> {
        let mut builder = Builder::default();
        for (name, value) in &arguments.options {
            host::set_option(&mut builder, name, value.value(), Naming::Camel)?;
        }
        let clock = arguments.reading.map(LastReading::new);
        if let Some(clock) = &clock {
            builder = builder.clock(clock.clone());
        }
        let (ids, remote) = match arguments.leaser {
            None => (host::start_hosted(builder)?, None),
            // The addon has a client of its own, whose thread renews while the event loop is busy.
            Some(Argument::String(url))
                if cfg!(target_family = "wasm") && host::remote::is_url(&url) =>
            {
                let (ids, remote) = host::remote::start(builder, &url)?;
                (ids, Some(Box::new(remote)))
            }
            Some(Argument::String(leaser)) => (host::start(builder, leaser)?, None),
            Some(other) => return Err(host::not_a_leaser(other.value())),
        };
        Ok(Self::Generator(Generator { ids, clock, remote }))
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn start_counter(arguments: CounterArguments) -> Result<Self> {
        let mut builder = snowmint::Blocks::builder();
        for (name, value) in &arguments.options {
            blocks::set_option(&mut builder, name, value.value(), Naming::Camel)?;
        }
        blocks::start(builder, arguments.store.value(), arguments.name.value()).map(Self::Counter)
    }

    #[cfg(target_family = "wasm")]
    pub fn start_counter(_: CounterArguments) -> Result<Self> {
        Err(blocks::unsupported())
    }

    pub fn as_generator(&mut self) -> Option<&mut Generator> {
        match self {
            Self::Generator(generator) => Some(generator),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(_) => None,
        }
    }

    pub fn poll_open(&self, waiter: &mut Waiter) -> Result<Poll<()>> {
        match self {
            Self::Generator(it) => host::poll_open(&it.ids, &mut waiter.generator),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => blocks::poll_open(it, &mut waiter.counter),
        }
    }

    #[inline]
    pub fn poll(&self, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        match self {
            Self::Generator(it) => host::poll(&it.ids, want, &mut waiter.generator),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => blocks::poll(it, want, &mut waiter.counter),
        }
    }

    pub fn wait(&self, pause: Pause) {
        match self {
            Self::Generator(it) => host::wait(&it.ids, pause),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => blocks::wait(it, pause),
        }
    }

    pub fn begin_close(&self) {
        match self {
            Self::Generator(it) => host::begin_close(&it.ids),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => blocks::begin_close(it),
        }
    }

    /// Whether a close has nothing left to wait for.
    pub fn is_released(&self) -> bool {
        match self {
            Self::Generator(it) => host::is_released(&it.ids),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => blocks::is_idle(it),
        }
    }
}
