//! What IDs are drawn from: a Snowflake generator or, where there are stores, a counter.

use serde::Deserialize;
use snowmint::binding::{Generator as _, Run, blocks};
use snowmint::{Pause, Poll, Result, Waiter};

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

impl Source {
    #[cfg(not(target_family = "wasm"))]
    pub fn start_counter(arguments: CounterArguments) -> Result<Self> {
        let mut builder = snowmint::Blocks::builder();
        for (name, value) in &arguments.options {
            blocks::set_option(
                &mut builder,
                name,
                value.value(),
                snowmint::binding::Naming::Camel,
            )?;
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
            Self::Generator(it) => it.poll_open(waiter),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => it.poll_open(waiter),
        }
    }

    #[inline]
    pub fn poll(&self, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        match self {
            Self::Generator(it) => it.poll(want, waiter),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => it.poll(want, waiter),
        }
    }

    pub fn wait(&self, pause: Pause) {
        match self {
            Self::Generator(it) => it.ids.wait(pause),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => it.wait(pause),
        }
    }

    /// Gives what [`Generator::begin_close`] does.
    pub fn begin_close(&mut self) -> Option<String> {
        match self {
            Self::Generator(it) => it.begin_close(),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => {
                it.begin_close();
                None
            }
        }
    }

    /// Whether a close has nothing left to wait for.
    pub fn is_released(&self) -> bool {
        match self {
            Self::Generator(it) => it.ids.is_finished(),
            #[cfg(not(target_family = "wasm"))]
            Self::Counter(it) => it.is_finished(),
        }
    }
}
