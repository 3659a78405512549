//! The options of a Snowflake generator.

use std::ffi::c_char;

use snowmint::{Builder, Result};

use crate::boundary::optional_text;
use crate::callback::Owner;
use crate::clock::{self, Clock};
use crate::layout;
use crate::optional::Optional;
use crate::sized::{self, Growable};

/// The options of a Snowflake generator. A field that is left zero keeps its default.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Options {
    pub size: usize,
    /// A preset such as "twitter", or a spec such as "worker=8,sequence=14".
    pub layout: *const c_char,
    /// The pool within the store. The underscore is for C++.
    pub namespace_: *const c_char,
    /// The workers that may be leased, such as "0-31,40".
    pub workers: *const c_char,
    /// In place of `workers`: those of one datacenter.
    pub datacenter: Optional,
    /// The greatest existing ID. Opening fails unless new IDs are above it.
    pub after_id: Optional,
    /// The longest span to ask for.
    pub lease_ttl_ms: Optional,
    /// How long to wait for a lease.
    pub acquire_timeout_ms: Optional,
    /// The greatest step back of the clock that is absorbed.
    pub max_clock_step_ms: Optional,
    /// How far the clock may be from the store's. 0 turns the check off.
    pub max_clock_skew_ms: Optional,
    /// Lease up to the layout's end, so that the store is needed only once.
    pub permanent: bool,
    /// Lease on first use.
    pub lazy: bool,
    /// Start a quiet tick at a random sequence, so that `id % shards` is even.
    pub random_sequence_start: bool,
    /// The credential for a leaser that needs one.
    pub token: *const c_char,
    /// A clock in place of the system's.
    pub clock: *const Clock,
    /// How far an ID's time may run ahead of the clock, in place of waiting. A plain number.
    pub max_ahead_ms: u64,
}

// SAFETY: it begins with its size, ends in a `u64`, and every field may be zero.
unsafe impl Growable for Options {}

/// A builder with these options, and the owner of its clock if it has one.
///
/// # Safety
/// `options` is NULL or keeps the header's rules.
pub(crate) unsafe fn adopt(options: *const Options) -> Result<(Builder, Option<Owner>)> {
    if options.is_null() {
        return Ok((Builder::default(), None));
    }
    // SAFETY: the caller's promise, which covers all that the struct points to. The clock comes
    // first, so that it is destroyed whichever option is refused.
    let (options, (clock, owner), layout, namespace, workers, token) = unsafe {
        let options = sized::read("options", options)?;
        (
            options,
            clock::adopt(options.clock)?.unzip(),
            layout::parse(options.layout)?,
            optional_text("namespace_", options.namespace_)?,
            optional_text("workers", options.workers)?,
            optional_text("token", options.token)?,
        )
    };
    let mut builder = Builder::default()
        .layout(layout)
        .permanent(options.permanent)
        .lazy(options.lazy)
        .max_ahead_ms(options.max_ahead_ms)
        .random_sequence_start(options.random_sequence_start);
    builder = with(builder, clock, Builder::clock);
    builder = with(builder, namespace, Builder::namespace);
    builder = with(builder, workers, Builder::workers);
    builder = with(builder, token, Builder::token);

    let numbers: [(_, _, Setter<_, u64>); _] = [
        ("datacenter", options.datacenter, Builder::datacenter),
        ("after_id", options.after_id, Builder::after_id),
        ("lease_ttl_ms", options.lease_ttl_ms, Builder::lease_ttl_ms),
        ("acquire_timeout_ms", options.acquire_timeout_ms, Builder::acquire_timeout_ms),
        ("max_clock_step_ms", options.max_clock_step_ms, Builder::max_clock_step_ms),
        ("max_clock_skew_ms", options.max_clock_skew_ms, Builder::max_clock_skew_ms),
    ];
    for (name, number, set) in numbers {
        builder = with(builder, number.get(name)?, set);
    }
    Ok((builder, owner))
}

pub(crate) type Setter<B, T> = fn(B, T) -> B;

/// Sets an option that is present.
pub(crate) fn with<B, T>(builder: B, value: Option<T>, set: Setter<B, T>) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}
