//! Threads that mint at once. The figure is the time for each ID of all of them together.

use std::hint::spin_loop;
use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use ferroid::generator::AtomicSnowflakeGenerator;
use ferroid::time::CachedClock;
use snowid::{SnowID, SnowIDConfig};
use snowmint::Uuid7Generator;

use crate::race::{Rival, race_for, repeat};
use crate::{Outcome, next, wide};

const ROUNDS: usize = 21;

/// Long enough for the scheduler to have spread the threads over the cores.
const IDS: usize = 2_000_000;

ferroid::define_snowflake_id!(WideId, u64, reserved: 1, timestamp: 41, machine_id: 2, sequence: 20);

/// Only peers whose sequence can be widened take part: 12 bits would cap a run at 244 ns an ID.
pub fn run() -> Outcome {
    let ours = wide()?.open("fixed:1")?;
    let ferroid = AtomicSnowflakeGenerator::<WideId, _>::new(1, CachedClock::default());
    let snowid = SnowID::with_config(1, SnowIDConfig::builder().node_bits(6)?.build())?;
    for (threads, label) in [(1, "1 thread"), (2, "2 threads"), (8, "8 threads")] {
        let rivals = [
            shared(threads, "ours", "next_id", || next(&ours)),
            shared(threads, "peer", "ferroid", || ferroid.next_id(|_| spin_loop())),
            shared(threads, "peer", "snowid", || snowid.generate()),
        ];
        race_for(ROUNDS, &format!("Rust Snowflake, {label}"), rivals);
        let rivals = [
            shared(threads, "ours", "uuid7", snowmint::uuid7),
            shared(threads, "peer", "uuid with fast-rng", uuid::Uuid::now_v7),
            shared(threads, "other", "fast-uuid-v7", fast_uuid_v7::gen_id),
        ];
        race_for(ROUNDS, &format!("Rust UUIDv7, {label}"), rivals);
    }
    let own_generator = || {
        let uuids = Uuid7Generator::new();
        move || uuids.next_uuid().expect("there is randomness")
    };
    let rivals = [
        apart(2, "ours", "Uuid7Generator", own_generator),
        shared(2, "other", "fast-uuid-v7", fast_uuid_v7::gen_id),
    ];
    race_for(ROUNDS, "Rust UUIDv7, 2 threads with a generator each", rivals);
    Ok(())
}

fn shared<'a, T>(
    threads: usize,
    role: &'static str,
    name: &'static str,
    mint: impl Fn() -> T + Copy + Sync + 'a,
) -> Rival<'a> {
    apart(threads, role, name, move || mint)
}

/// Each thread calls `set_up` for what it mints with.
fn apart<'a, T, Mint: FnMut() -> T>(
    threads: usize,
    role: &'static str,
    name: &'static str,
    set_up: impl Fn() -> Mint + Sync + 'a,
) -> Rival<'a> {
    Rival::new(role, name, move || {
        let ready = Barrier::new(threads);
        let share = || {
            let mint = set_up();
            ready.wait();
            let started = Instant::now();
            repeat(IDS / threads, mint);
            [started, Instant::now()]
        };
        let mut moments: Vec<_> = thread::scope(|scope| {
            let running: Vec<_> = (0..threads).map(|_| scope.spawn(share)).collect();
            running.into_iter().flat_map(|thread| thread.join().expect("it mints")).collect()
        });
        moments.sort();
        (moments[moments.len() - 1] - moments[0]).as_secs_f64() * 1e9 / IDS as f64
    })
}
