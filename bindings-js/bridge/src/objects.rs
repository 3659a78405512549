//! The Rust values that JavaScript refers to by number. Each JavaScript thread has its own.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};

use slab::Slab;
use snowmint::{Cipher, Code, Error, Layout, Result, Uuid7Generator};

use crate::clock::LastReading;
use crate::generator::Generator;
use crate::minting::{Stall, Waiting};
use crate::source::Source;

pub struct Objects {
    pub sources: Slab<Source>,
    pub ciphers: Slab<Cipher>,
    pub uuid_generators: Slab<(Uuid7Generator, LastReading)>,
    pub layouts: Vec<Layout>,
    /// Calls that JavaScript will resume.
    pub parked: Slab<Waiting>,
    /// Why the last attempt stopped short.
    pub stall: Option<Result<Stall>>,
}

impl Objects {
    const fn new() -> Self {
        Self {
            sources: Slab::new(),
            ciphers: Slab::new(),
            uuid_generators: Slab::new(),
            layouts: Vec::new(),
            parked: Slab::new(),
            stall: None,
        }
    }

    /// The number by which the mailbox knows `layout`.
    pub fn keep_layout(&mut self, layout: Layout) -> usize {
        self.layouts.iter().position(|kept| *kept == layout).unwrap_or_else(|| {
            self.layouts.push(layout);
            self.layouts.len() - 1
        })
    }

    #[inline]
    pub fn source(&self, handle: u32) -> Result<&Source> {
        self.sources.get(handle as usize).ok_or_else(unknown_handle)
    }

    pub fn generator(&mut self, handle: u32) -> Result<&mut Generator> {
        let source = self.sources.get_mut(handle as usize);
        source.and_then(Source::as_generator).ok_or_else(unknown_handle)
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
    Error::new(Code::Internal, "the engine was given an unknown handle; please report this bug")
}
