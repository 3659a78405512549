//! The Rust values that JavaScript refers to by number. Each JavaScript thread has its own.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};

use slab::Slab;
use snowmint::binding::Generator;
use snowmint::{Cipher, Codec, Error, Layout, Pause, Result, Uuid7Generator, Waiter};

use crate::blocks::BlocksState;
use crate::clock::LastReading;
use crate::failure;
use crate::snowflake::SnowflakeState;

pub enum Object {
    Snowflake(SnowflakeState),
    Blocks(BlocksState),
    Cipher(Box<Cipher>),
    Codec(Box<Codec>),
    Uuid7Generator(Uuid7Generator, LastReading),
}

impl Object {
    #[inline]
    pub fn generator(&self) -> Result<&dyn Generator> {
        match self {
            Self::Snowflake(it) => Ok(&it.ids),
            Self::Blocks(it) => Ok(&it.numbers),
            _ => Err(unknown_handle()),
        }
    }
}

pub struct Objects {
    pub by_handle: Slab<Object>,
    pub layouts: Vec<Layout>,
    /// The waiters of calls that JavaScript will poll again.
    pub waiters: Slab<Waiter>,
    /// Why the last poll gave nothing.
    pub last_poll: Option<Result<(Waiter, Pause)>>,
}

impl Objects {
    const fn new() -> Self {
        Self { by_handle: Slab::new(), layouts: Vec::new(), waiters: Slab::new(), last_poll: None }
    }

    #[inline]
    pub fn get(&mut self, handle: u32) -> Result<&mut Object> {
        self.by_handle.get_mut(handle as usize).ok_or_else(unknown_handle)
    }

    /// The number by which the call buffer names `layout`.
    pub fn keep_layout(&mut self, layout: Layout) -> usize {
        self.layouts.iter().position(|kept| *kept == layout).unwrap_or_else(|| {
            self.layouts.push(layout);
            self.layouts.len() - 1
        })
    }
}

thread_local! {
    // No destructor: closing a generator may need other thread-locals, which could be gone by then.
    static OBJECTS: ManuallyDrop<RefCell<Objects>> =
        const { ManuallyDrop::new(RefCell::new(Objects::new())) };
}

#[inline]
pub fn with<T>(action: impl FnOnce(&mut Objects) -> T) -> T {
    OBJECTS.with(|objects| action(&mut objects.borrow_mut()))
}

/// Closes and frees everything, for a thread that ends without running more JavaScript.
pub fn drop_all() {
    drop(with(|objects| mem::replace(objects, Objects::new())));
}

#[cold]
pub fn unknown_handle() -> Error {
    failure::bug("the engine was asked for an object that it does not have")
}
