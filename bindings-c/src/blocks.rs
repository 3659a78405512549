//! Small dense numbers from a counter in a store.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use snowmint::{BlocksBuilder, Result};

use crate::boundary::{
    boundary, boundary_with_status, buffer, free_handle, items, new_handle, optional_text,
    required, text,
};
use crate::optional::Optional;
use crate::options::{Setter, with};
use crate::sized::{self, Growable};
use crate::status::{SNOWMINT_NOTHING, SNOWMINT_OK, Status};

/// A generator of numbers from a named counter, which it takes a block at a time. They may have
/// gaps, and never repeat. A forked child drops the blocks that it inherits.
pub struct Blocks(snowmint::Blocks);

impl Drop for Blocks {
    fn drop(&mut self) {
        // The core's own drop does not wait, and a program may exit or unload us right after.
        self.0.close();
    }
}

/// The options of a snowmint_blocks. A field that is left zero keeps its default.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BlocksOptions {
    pub size: usize,
    /// How many numbers to take at a time. With 1, none is fetched ahead.
    pub block_size: Optional,
    /// The counter's first number. A counter remembers this and `step`, and refuses others.
    pub start: Optional,
    /// The distance between its numbers.
    pub step: Optional,
    /// How long a fetch may contend with other processes.
    pub acquire_timeout_ms: Optional,
    /// Fetch the first block on first use.
    pub lazy: bool,
    /// The pool within the store.
    pub namespace_: *const c_char,
    /// The secret of http(s):// nodes.
    pub token: *const c_char,
}

// SAFETY: it begins with its size, ends in a pointer, and every field may be zero.
unsafe impl Growable for BlocksOptions {}

/// # Safety
/// `options` is NULL or keeps the header's rules.
unsafe fn builder(options: *const BlocksOptions) -> Result<BlocksBuilder> {
    let mut builder = snowmint::Blocks::builder();
    if options.is_null() {
        return Ok(builder);
    }
    // SAFETY: the caller's promise, which covers the text that the struct points to.
    let (options, namespace, token) = unsafe {
        let options = sized::read("options", options)?;
        (
            options,
            optional_text("namespace_", options.namespace_)?,
            optional_text("token", options.token)?,
        )
    };
    let numbers: [(_, _, Setter<_, u64>); _] = [
        ("block_size", options.block_size, BlocksBuilder::block_size),
        ("start", options.start, BlocksBuilder::start),
        ("step", options.step, BlocksBuilder::step),
        ("acquire_timeout_ms", options.acquire_timeout_ms, BlocksBuilder::acquire_timeout_ms),
    ];
    for (name, number, set) in numbers {
        builder = with(builder, number.get(name)?, set);
    }
    builder = with(builder, token, BlocksBuilder::token);
    Ok(with(builder.lazy(options.lazy), namespace, BlocksBuilder::namespace))
}

/// Opens the counter `name`, and waits for its first block unless it is lazy. `store` is "local",
/// "file:///folder" or the URL of a store or of nodes. `options` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_blocks_open(
    store: *const c_char,
    name: *const c_char,
    options: *const BlocksOptions,
    out: Option<&mut MaybeUninit<*mut Blocks>>,
) -> Status {
    boundary(|| {
        new_handle(out, || {
            // SAFETY: the header requires each pointer to be valid or NULL.
            let (store, name, builder) =
                unsafe { (text("store", store)?, text("name", name)?, builder(options)?) };
            builder.open(store, name).map(Blocks)
        })
    })
}

/// As snowmint_blocks_open, for a counter over `count` stores. Each gives every count-th number, and
/// one that is down is skipped. Every process must list the same stores in the same order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_blocks_open_several(
    stores: *const *const c_char,
    count: usize,
    name: *const c_char,
    options: *const BlocksOptions,
    out: Option<&mut MaybeUninit<*mut Blocks>>,
) -> Status {
    boundary(|| {
        new_handle(out, || {
            // SAFETY: the header requires each pointer to be valid or NULL, and `count` stores.
            let (stores, name, builder) = unsafe {
                let stores =
                    items("stores", stores, count)?.iter().map(|it| text("stores[i]", *it));
                (stores.collect::<Result<Vec<_>>>()?, text("name", name)?, builder(options)?)
            };
            builder.open_several(&stores, name).map(Blocks)
        })
    })
}

/// Gives the next number, which fits an int64_t too. Waits if no block is at hand.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_blocks_next(
    blocks: Option<&Blocks>,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        let (blocks, out) = (required("blocks", blocks)?, required("out", out)?);
        out.write(blocks.0.next_id()?);
        Ok(())
    })
}

/// As snowmint_blocks_next, but returns SNOWMINT_NOTHING where that would wait.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_blocks_try_next(
    blocks: Option<&Blocks>,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary_with_status(|| {
        let (blocks, out) = (required("blocks", blocks)?, required("out", out)?);
        let Some(number) = blocks.0.try_next_id()? else { return Ok(SNOWMINT_NOTHING) };
        out.write(number);
        Ok(SNOWMINT_OK)
    })
}

/// Gives `count` increasing numbers. `out` may be NULL if `count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_blocks_fill(
    blocks: Option<&Blocks>,
    out: *mut u64,
    count: usize,
) -> Status {
    // SAFETY: the header requires room for `count` numbers.
    boundary(|| required("blocks", blocks)?.0.fill(unsafe { buffer("out", out, count)? }))
}

/// Gives up the numbers in hand, and waits up to 5 s for a fetch that is under way. Other threads
/// may be taking numbers: they get SNOWMINT_CLOSED. Closing again does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_blocks_close(blocks: Option<&Blocks>) -> Status {
    boundary(|| {
        required("blocks", blocks)?.0.close();
        Ok(())
    })
}

/// Closes the generator if need be, and frees it. `blocks` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_blocks_free(blocks: *mut Blocks) {
    // SAFETY: the header allows one `free`, after every other call.
    unsafe { free_handle(blocks) }
}
