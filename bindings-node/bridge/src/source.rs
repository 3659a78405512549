//! What IDs are drawn from: a Snowflake generator or, where there are stores, a counter.

use serde::Deserialize;
use snowmint::host::{self, Naming, Pause, Poll, Run, blocks};
use snowmint::{Builder, Result, Snowflake};

use crate::argument::Argument;
use crate::clock::{LastReading, Reading};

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
        let ids = match arguments.leaser {
            None => host::start_hosted(builder)?,
            Some(Argument::String(leaser)) => host::start(builder, leaser)?,
            Some(other) => return Err(host::not_a_leaser(other.value())),
        };
        Ok(Self::Generator(Generator { ids, clock }))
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
