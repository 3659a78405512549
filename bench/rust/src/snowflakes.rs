//! Snowflake IDs on one thread.

use std::hint::{black_box, spin_loop};

use ferroid::generator::AtomicSnowflakeGenerator;
use ferroid::id::SnowflakeTwitterId;
use ferroid::time::{CachedClock, DirectClock};
use snowmint::Layout;

use crate::race::{BURST, Rival, race};
use crate::{Outcome, next, wide};

pub fn run() -> Outcome {
    let ours = wide()?.open("fixed:1")?;
    let snowflaked = snowflaked::sync::Generator::new(1);
    let mut rs_snowflake = snowflake::SnowflakeIdGenerator::new(1, 1);
    let snowid = snowid::SnowID::new(1)?;
    let ferroid = AtomicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, CachedClock::default());
    let direct_ferroid =
        AtomicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, DirectClock::default());
    let rivals = [
        Rival::single("ours", "next_id", || next(&ours)),
        Rival::single("peer", "rs-snowflake", || rs_snowflake.real_time_generate()),
        Rival::single("peer", "snowflaked", || snowflaked.generate::<u64>()),
        Rival::single("peer", "snowid", || snowid.generate()),
        Rival::single("peer", "ferroid, direct clock", || direct_ferroid.next_id(|_| spin_loop())),
        Rival::single("other", "ferroid", || ferroid.next_id(|_| spin_loop())),
    ];
    race("Rust Snowflake", rivals);

    let (mut our_buffer, mut their_buffer) = ([0; BURST], [0; BURST]);
    let rivals = [
        Rival::batch("ours", "fill", |count| {
            ours.fill(black_box(&mut our_buffer[..count])).expect("the generator has a span");
        }),
        Rival::batch("peer", "snowid", |count| {
            snowid.generate_batch(black_box(&mut their_buffer[..count]))
        }),
        Rival::single("other", "ferroid", || ferroid.next_id(|_| spin_loop())),
    ];
    race("Rust Snowflake batch", rivals);

    let (layout, id) = (black_box(Layout::default()), next(&ours));
    let rivals = [
        Rival::single("ours", "Layout::decode", || {
            let fields = layout.decode(black_box(id)).expect("it is an ID");
            (fields.timestamp_ms, fields.worker, fields.sequence)
        }),
        Rival::single("peer", "snowid", || snowid.extract.decompose(black_box(id))),
    ];
    race("Rust decoding", rivals);

    let text = id.to_string();
    let rivals = [
        Rival::single("ours", "decode", || {
            let fields = snowmint::decode(black_box(&text), &layout).expect("it is an ID");
            (fields.timestamp_ms, fields.worker, fields.sequence)
        }),
        Rival::single("peer", "snowid", || {
            snowid.extract.decompose(black_box(&text).parse().expect("it is a number"))
        }),
    ];
    race("Rust decoding text", rivals);
    Ok(())
}
