//! One ID every few milliseconds, as most services mint. Each call begins a tick, on cold caches.

use std::hint::{black_box, spin_loop};
use std::thread::sleep;
use std::time::{Duration, Instant};

use ferroid::generator::AtomicSnowflakeGenerator;
use ferroid::id::SnowflakeTwitterId;
use ferroid::time::CachedClock;
use snowmint::{Snowflake, Uuid};

use crate::race::{Rival, race};
use crate::{Outcome, next};

pub fn run() -> Outcome {
    let rivals = [
        after_sleep("ours", "uuid7", snowmint::uuid7),
        after_sleep("peer", "uuid with fast-rng", Uuid::now_v7),
        after_sleep("peer", "uuid7 (the crate)", uuid7::uuid7),
        after_sleep("other", "fast-uuid-v7", fast_uuid_v7::gen_id),
    ];
    race("Rust UUIDv7, every few ms", rivals);

    let ours = Snowflake::open("fixed:2")?;
    let mut rs_snowflake = snowflake::SnowflakeIdGenerator::new(1, 1);
    let ferroid = AtomicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, CachedClock::default());
    let rivals = [
        after_sleep("ours", "next_id", || next(&ours)),
        after_sleep("peer", "rs-snowflake", || rs_snowflake.real_time_generate()),
        after_sleep("other", "ferroid", || ferroid.next_id(|_| spin_loop())),
    ];
    race("Rust Snowflake, every few ms", rivals);
    Ok(())
}

/// Each time includes one reading of the stopwatch.
fn after_sleep<'a, T>(
    role: &'static str,
    name: &'static str,
    mut mint: impl FnMut() -> T + 'a,
) -> Rival<'a> {
    Rival::new(role, name, move || {
        sleep(Duration::from_millis(1));
        let started = Instant::now();
        black_box(mint());
        started.elapsed().as_secs_f64() * 1e9
    })
}
