//! What IDs are drawn from: a Snowflake generator or, where there are stores, a counter.

use serde::Deserialize;
use snowmint::Result;
use snowmint::host::{self, Pause, Poll, Run, blocks};

use crate::argument::{Argument, Options};
use crate::generator::Generator;

#[derive(Deserialize)]
#[cfg_attr(target_family = "wasm", expect(dead_code))]
pub struct CounterArguments {
    store: Argument,
    name: Argument,
    options: Options,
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
    pub fn new(waits_for_lease: bool) -> Self {
        Self {
            generator: if waits_for_lease {
                host::Waiter::patient()
            } else {
                host::Waiter::brief()
            },
            #[cfg(not(target_family = "wasm"))]
            counter: blocks::Waiter::patient(),
        }
    }
}

impl Source {
    #[cfg(not(target_family = "wasm"))]
    pub fn start_counter(arguments: CounterArguments) -> Result<Self> {
        let mut builder = snowmint::Blocks::builder();
        for (name, value) in &arguments.options {
            blocks::set_option(&mut builder, name, value.value(), host::Naming::Camel)?;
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
            Self::Generator(it) => it.poll_open(&mut waiter.generator),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => blocks::poll_open(it, &mut waiter.counter),
        }
    }

    #[inline]
    pub fn poll(&self, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        match self {
            Self::Generator(it) => it.poll(want, &mut waiter.generator),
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

    /// Gives what [`Generator::begin_close`] does.
    pub fn begin_close(&mut self) -> Option<String> {
        match self {
            Self::Generator(it) => it.begin_close(),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => {
                blocks::begin_close(it);
                None
            }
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
