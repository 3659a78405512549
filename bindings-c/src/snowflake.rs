//! The Snowflake generator.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use snowmint::binding::{self, Value};
use snowmint::{Result, SnowflakeId};

use crate::boundary::{
    boundary, boundary_with_status, buffer, free_handle, new_handle, required, text, write_text,
};
use crate::callback::Owner;
use crate::layout::{self, Decoded};
use crate::leaser::{self, Leaser};
use crate::options::{self, Options};
use crate::sized;
use crate::stats::Stats;
use crate::status::{SNOWMINT_NOTHING, SNOWMINT_OK, Status};

/// A generator of Snowflake IDs. Its IDs strictly increase, across threads too.
pub struct Snowflake {
    // Dropped first: closing still calls the leaser and the clock.
    generator: snowmint::Snowflake,
    leaser_name: CString,
    _contexts: [Option<Owner>; 2],
}

impl Snowflake {
    fn new(generator: snowmint::Snowflake, contexts: [Option<Owner>; 2]) -> Self {
        let leaser_name = CString::new(generator.stats().leaser).unwrap_or_default();
        Self { generator, leaser_name, _contexts: contexts }
    }
}

/// Opens a generator, and waits for its lease unless it is lazy. `leaser` is "local",
/// "file:///folder", "fixed:7" or the URL of a store. `options` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_snowflake_open(
    leaser: *const c_char,
    options: *const Options,
    out: Option<&mut MaybeUninit<*mut Snowflake>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires each pointer to be valid or NULL.
        let (leaser, options) = unsafe { (text("leaser", leaser), options::adopt(options)) };
        new_handle(out, || {
            let (builder, clock_context) = options?;
            Ok(Snowflake::new(builder.open(leaser?)?, [clock_context, None]))
        })
    })
}

/// As snowmint_snowflake_open, with a leaser of your own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_snowflake_open_with_leaser(
    leaser: *const Leaser,
    options: *const Options,
    out: Option<&mut MaybeUninit<*mut Snowflake>>,
) -> Status {
    boundary(|| {
        // Both are adopted before anything is refused, so that any failure destroys both contexts.
        // SAFETY: the header requires each pointer to be valid or NULL.
        let (leaser, options) = unsafe { (leaser::adopt(leaser), options::adopt(options)) };
        new_handle(out, || {
            let ((leaser, leaser_context), (builder, clock_context)) = (leaser?, options?);
            Ok(Snowflake::new(builder.open(leaser)?, [clock_context, Some(leaser_context)]))
        })
    })
}

/// Mints one ID, which fits an int64_t too. Waits if the tick is full or there is no lease.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_snowflake_next(
    ids: Option<&Snowflake>,
    mut out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    // Apart, so that the usual call needs no stack frame.
    #[cold]
    #[inline(never)]
    extern "C" fn in_full(ids: Option<&Snowflake>, out: Option<&mut MaybeUninit<u64>>) -> Status {
        boundary(|| {
            let (ids, out) = (required("ids", ids)?, required("out", out)?);
            out.write(ids.generator.next_id()?.into());
            Ok(())
        })
    }
    if let (Some(ids), Some(out)) = (ids, &mut out)
        && let Ok(Some(id)) = binding::guard(|| Ok(binding::next_in_tick(&ids.generator)))
    {
        out.write(id);
        return SNOWMINT_OK;
    }
    in_full(ids, out)
}

/// As snowmint_snowflake_next, but returns SNOWMINT_NOTHING where that would wait.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_snowflake_try_next(
    ids: Option<&Snowflake>,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    try_next(ids, out, snowmint::Snowflake::try_next_id)
}

#[inline]
fn try_next(
    ids: Option<&Snowflake>,
    out: Option<&mut MaybeUninit<u64>>,
    mint: impl FnOnce(&snowmint::Snowflake) -> Result<Option<SnowflakeId>>,
) -> Status {
    boundary_with_status(|| {
        let (ids, out) = (required("ids", ids)?, required("out", out)?);
        let Some(id) = mint(&ids.generator)? else { return Ok(SNOWMINT_NOTHING) };
        out.write(id.into());
        Ok(SNOWMINT_OK)
    })
}

/// Mints `count` increasing IDs. `out` may be NULL if `count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_snowflake_fill(
    ids: Option<&Snowflake>,
    out: *mut u64,
    count: usize,
) -> Status {
    // SAFETY: the header requires room for `count` IDs.
    boundary(|| required("ids", ids)?.generator.fill(unsafe { buffer("out", out, count)? }))
}

/// As snowmint_snowflake_next, with `shard` in the ID's lowest bits. A layout that has a shard,
/// such as "worker=8,sequence=8,shard=6", mints only through the calls that end in `in_shard`.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_snowflake_next_in_shard(
    ids: Option<&Snowflake>,
    shard: u64,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        let (ids, out) = (required("ids", ids)?, required("out", out)?);
        out.write(ids.generator.next_in_shard(shard)?.into());
        Ok(())
    })
}

/// As snowmint_snowflake_try_next, in `shard`.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_snowflake_try_next_in_shard(
    ids: Option<&Snowflake>,
    shard: u64,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    try_next(ids, out, |generator| generator.try_next_in_shard(shard))
}

/// As snowmint_snowflake_fill, with every ID in `shard`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_snowflake_fill_in_shard(
    ids: Option<&Snowflake>,
    shard: u64,
    out: *mut u64,
    count: usize,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires room for `count` IDs.
        required("ids", ids)?.generator.fill_in_shard(shard, unsafe { buffer("out", out, count)? })
    })
}

/// As snowmint_decode, with the generator's own layout.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_snowflake_decode(
    ids: Option<&Snowflake>,
    id: u64,
    out: *mut Decoded,
) -> Status {
    boundary(|| {
        let layout = required("ids", ids)?.generator.layout();
        // SAFETY: the header requires `size` to be true.
        unsafe { layout::decode(Value::Integer(id.into()), &layout, out) }
    })
}

/// Writes the canonical spec of the generator's layout. A `capacity` of 256 bytes is enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_snowflake_layout(
    ids: Option<&Snowflake>,
    out: *mut c_char,
    capacity: usize,
) -> Status {
    boundary(|| {
        let spec = required("ids", ids)?.generator.layout().to_string();
        // SAFETY: the header requires room for `capacity` bytes.
        unsafe { write_text(&spec, out, capacity) }
    })
}

/// Reports the generator's state, also after it was closed. Set `out->size` first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_snowflake_stats(
    ids: Option<&Snowflake>,
    out: *mut Stats,
) -> Status {
    boundary(|| {
        let ids = required("ids", ids)?;
        let stats = Stats::new(&ids.generator.stats(), &ids.leaser_name);
        // SAFETY: the header requires `size` to be true.
        unsafe { sized::write("out", out, stats) }
    })
}

/// Ends minting and releases the lease, waiting up to 5 s for the leaser. Other threads may be
/// minting: they get SNOWMINT_CLOSED. Closing again does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_snowflake_close(ids: Option<&Snowflake>) -> Status {
    boundary(|| {
        required("ids", ids)?.generator.close();
        Ok(())
    })
}

/// Closes the generator if need be, and frees it. `ids` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_snowflake_free(ids: *mut Snowflake) {
    // SAFETY: the header allows one `free`, after every other call.
    unsafe { free_handle(ids) }
}
