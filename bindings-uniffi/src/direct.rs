//! The JVM's way round UniFFI for the IDs of a tick that has begun, and for columns. A call through
//! UniFFI crosses twice and boxes each number of a list. Whatever these cannot do, that call does.

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use snowmint::Snowflake;
use snowmint::binding::{self, InShard, Run};

/// An ID, or -1.
///
/// # Safety
///
/// `address` is what `Snowflake::address` gave for an object that still lives.
#[unsafe(no_mangle)]
unsafe extern "C" fn snowmint_next_in_tick(address: i64) -> i64 {
    // SAFETY: the caller's promise.
    unsafe { in_tick(address, 1) }.map_or(-1, |run| run.first().cast_signed())
}

/// An ID in `shard`, or -1.
///
/// # Safety
///
/// As above.
#[unsafe(no_mangle)]
unsafe extern "C" fn snowmint_next_in_tick_and_shard(address: i64, shard: u64) -> i64 {
    // SAFETY: the caller's promise.
    let ids = unsafe { generator_at(address) };
    let run = binding::guard(|| Ok(InShard::new(ids, shard)?.run_in_tick(1)));
    run.ok().flatten().map_or(-1, |run| run.first().cast_signed())
}

/// Writes up to `count` IDs, and gives how many.
///
/// # Safety
///
/// As above, and `out` has `count` numbers, which nothing else uses during the call.
#[unsafe(no_mangle)]
unsafe extern "C" fn snowmint_fill_in_tick(address: i64, out: *mut u64, count: u32) -> u32 {
    // SAFETY: the caller's promise.
    let (run, out) = unsafe {
        (in_tick(address, count as usize), slice::from_raw_parts_mut(out, count as usize))
    };
    run.map_or(0, |run| count - run.write(out).len() as u32)
}

/// # Safety
///
/// As above.
#[inline(always)]
unsafe fn in_tick(address: i64, want: usize) -> Option<Run> {
    // SAFETY: the caller's promise.
    let ids = unsafe { generator_at(address) };
    binding::guard(|| Ok(binding::run_in_tick(ids, want))).ok()?
}

/// # Safety
///
/// As above, for all of `'a`.
#[inline(always)]
unsafe fn generator_at<'a>(address: i64) -> &'a Snowflake {
    // SAFETY: the caller's promise.
    unsafe { &*ptr::with_exposed_provenance(address as usize) }
}

/// Replaces each ID by its time. Gives 0 on failure.
///
/// # Safety
///
/// `layout` ends in NUL, and `column` is not null and has `count` numbers, which nothing else uses
/// during the call.
#[unsafe(no_mangle)]
unsafe extern "C" fn snowmint_replace_by_timestamps(
    layout: *const c_char,
    column: *mut u64,
    count: u32,
) -> i32 {
    // SAFETY: the caller's promise.
    let (layout, column) =
        unsafe { (CStr::from_ptr(layout), slice::from_raw_parts_mut(column, count as usize)) };
    let replace = || binding::timestamps_ms(&layout.to_string_lossy().parse()?, column, true);
    binding::guard(replace).is_ok().into()
}
