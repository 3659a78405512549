//! Races the loops of `bench/c/loops.c` against Rust's own, so that both are in one run.

use std::ffi::OsStr;

use libloading::Library;

use crate::limits::{MAX_AHEAD_MS, ageing, burst, full_ticks, growth, million_ns};
use crate::race::{Rival, race, race_for};
use crate::{Outcome, next, wide};

/// Makes as many IDs as it is told.
type Loop = extern "C" fn(usize);

/// The size of the loops' buffer.
const MOST_FILLED: usize = 1_000_000;

pub fn run(path: &OsStr) -> Outcome {
    // SAFETY: the library is our own, and has no initialiser.
    let library = unsafe { Library::new(path) }?;
    // SAFETY: every function of the library has this type, and the library outlives them all.
    let find = |name: &str| *unsafe { library.get::<Loop>(name) }.expect("the loop exists");
    let rival = |role, name, symbol| {
        let run = find(symbol);
        Rival::batch(role, name, move |count| run(count))
    };

    let ids = wide()?.open("fixed:1")?;
    let rivals = [
        rival("ours", "snowmint_snowflake_next", "snowflakes"),
        rival("ours", "snowmint_snowflake_fill", "filled_snowflakes"),
        Rival::single("ours", "Rust", || next(&ids)),
        rival("peer", "clock_gettime alone", "clock_readings"),
    ];
    race("C Snowflake", rivals);
    let rivals = [
        rival("ours", "snowmint_uuid7", "uuids"),
        rival("ours", "snowmint_uuid7_text", "uuid_texts"),
        Rival::single("ours", "Rust", snowmint::uuid7),
        rival("peer", "clock_gettime alone", "clock_readings"),
        rival("peer", "libuuid", "libuuid_uuids"),
    ];
    race_for(201, "C UUIDv7", rivals);
    race("C decoding", [rival("ours", "snowmint_decode", "decodings")]);

    let [young, old, fill] = ["young_snowflakes", "snowflakes", "full_ticks"].map(find);
    ageing("C Snowflake", |count| young(count), |count| old(count));
    growth("C Snowflake", |count| old(count))?;
    let [reopen, ahead] = ["reopen_to_run_ahead", "snowflakes_ahead"].map(find);
    let ahead = || {
        reopen(MAX_AHEAD_MS as usize);
        million_ns(|count| ahead(count))
    };
    burst("C", ahead, |count| old(count));
    full_ticks("C", MOST_FILLED, || fill(MOST_FILLED));
    Ok(())
}
