//! The Rust benchmark. It prints the tab-separated lines that `cargo xtask bench` judges.

mod race;

use std::hint::black_box;
use std::time::Instant;

use ferroid::generator::AtomicSnowflakeGenerator;
use ferroid::id::SnowflakeTwitterId;
use ferroid::time::MonotonicClock;
use snowmint::{BoxError, Snowflake};

use crate::race::{BURST, Rival, median, race};

/// A million IDs a tick, so that a call never waits for the next.
const WIDE_LAYOUT: &str = "worker=2,sequence=20";

fn main() -> Result<(), BoxError> {
    let wide = Snowflake::builder().layout(WIDE_LAYOUT.parse()?).open("fixed:1")?;
    race_uuids();
    race_snowflakes(&wide);
    batch_rate()?;
    memory("Rust Snowflake", || wide.next_id())?;
    memory("Rust UUIDv7", snowmint::try_uuid7)
}

fn race_uuids() {
    let mut rivals = [
        Rival::single("ours", "snowmint", snowmint::uuid7),
        Rival::single("peer", "uuid with fast-rng", uuid::Uuid::now_v7),
        Rival::single("peer", "uuid7", uuid7::uuid7),
        Rival::single("reference", "fast-uuid-v7 (not cryptographic)", fast_uuid_v7::gen_id),
    ];
    race("Rust UUIDv7", &mut rivals);
}

fn race_snowflakes(ours: &Snowflake) {
    let snowflaked = snowflaked::sync::Generator::new(1);
    let mut rs_snowflake = snowflake::SnowflakeIdGenerator::new(1, 1);
    let ferroid =
        AtomicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, MonotonicClock::default());
    let mut buffer = [0; BURST];
    let mut rivals = [
        Rival::single("ours", "snowmint next_id", || ours.next_id().expect("a fixed worker mints")),
        Rival::batch("ours", "snowmint fill", || {
            ours.fill(black_box(&mut buffer)).expect("a fixed worker mints");
        }),
        Rival::single("peer", "snowflaked (sync)", || snowflaked.generate::<u64>()),
        Rival::single("peer", "rs-snowflake", || rs_snowflake.real_time_generate()),
        Rival::single("reference", "ferroid (a ticker thread is its clock)", || {
            ferroid.next_id(|_| std::hint::spin_loop())
        }),
    ];
    race("Rust Snowflake", &mut rivals);
}

fn batch_rate() -> Result<(), BoxError> {
    let ids = Snowflake::open("fixed:1")?;
    let mut buffer = vec![0; 2_000_000];
    let mut rates = [0.0; 7];
    for rate in &mut rates {
        let started = Instant::now();
        ids.fill(black_box(&mut buffer))?;
        *rate = buffer.len() as f64 / started.elapsed().as_secs_f64();
    }
    println!("rate\tRust fill\t{:.0}", median(&mut rates));
    Ok(())
}

fn memory<T>(work: &str, mint: impl Fn() -> snowmint::Result<T>) -> Result<(), BoxError> {
    let resident_kb_after = |count: u64| {
        for _ in 0..count {
            black_box(mint()?);
        }
        resident_kb()
    };
    let early = resident_kb_after(1_000_000)?;
    let late = resident_kb_after(100_000_000)?;
    println!("memory\t{work}\t{early}\t{late}");
    Ok(())
}

fn resident_kb() -> Result<u64, BoxError> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
