//! What long runs cost: at the layout's limit, and as they grow tenfold.

use std::hint::black_box;
use std::time::{Duration, Instant};

use snowmint::Snowflake;

use crate::race::{BURST, Rival, print, race_for, repeat};
use crate::{Outcome, next, wide};

const MILLION: usize = 1_000_000;
pub const MAX_AHEAD_MS: u64 = 1000;

pub fn run() -> Outcome {
    let [young, old] = [wide()?.open("fixed:1")?, wide()?.open("fixed:2")?];
    let mint = |ids, count| repeat(count, || next(ids));
    ageing("Rust Snowflake", |count| mint(&young, count), |count| mint(&old, count));
    growth("Rust Snowflake", |count| mint(&old, count))?;
    growth("Rust UUIDv7", |count| repeat(count, snowmint::uuid7))?;
    let folder = tempfile::tempdir()?;
    let ahead = || {
        let builder = Snowflake::builder().max_ahead_ms(MAX_AHEAD_MS);
        let ids = builder.open(format!("file://{}", folder.path().display())).expect("it leases");
        million_ns(|count| repeat(count, || next(&ids)))
    };
    burst("Rust", ahead, |count| mint(&old, count));
    let (ids, mut buffer) = (Snowflake::open("fixed:1")?, vec![1; MILLION]);
    full_ticks("Rust", buffer.len(), || {
        ids.fill(black_box(&mut buffer)).expect("the generator has a span");
    });
    Ok(())
}

/// Races a generator in its first million IDs against one past its tenth. Each makes as many as it
/// is told.
pub fn ageing(work: &str, young: impl Fn(usize), old: impl Fn(usize)) {
    old(10 * MILLION);
    let rivals =
        [Rival::batch("ours", "1 million", young), Rival::batch("ours", "10 million", old)];
    race_for(MILLION / BURST, &format!("{work}, long runs"), rivals);
}

/// Races a million IDs of the default layout against as many of the wide one. `ahead` times a new
/// generator in each round, since one that has used up its lead waits as any other does.
pub fn burst(language: &str, ahead: impl FnMut() -> f64, wide: impl Fn(usize)) {
    let rivals = [
        Rival::new("ours", "running ahead", ahead),
        Rival::new("ours", "wide layout", || million_ns(&wide)),
    ];
    race_for(41, &format!("{language} burst of a million"), rivals);
}

/// The time for each of a million IDs.
pub fn million_ns(mint: impl FnOnce(usize)) -> f64 {
    let started = Instant::now();
    mint(black_box(MILLION));
    started.elapsed().as_secs_f64() * 1e9 / MILLION as f64
}

pub fn growth(work: &str, mint: impl Fn(usize)) -> Outcome {
    mint(MILLION);
    let early_kb = resident_kb()?;
    mint(100 * MILLION);
    let grown_kb = resident_kb()?.saturating_sub(early_kb);
    print(&format!("{work}, memory"), "kB", "ours", "growth", &[grown_kb as f64]);
    Ok(())
}

/// `fill` makes `count` IDs of the default layout, and so spends most of its time waiting.
pub fn full_ticks(language: &str, count: usize, mut fill: impl FnMut()) {
    let run = |_| {
        let (started, busy) = (Instant::now(), processor_time());
        fill();
        let (seconds, busy) = (started.elapsed().as_secs_f64(), processor_time() - busy);
        (count as f64 / seconds / 1e6, busy.as_secs_f64() / seconds * 100.0)
    };
    let (rates, shares): (Vec<_>, Vec<_>) = (0..9).map(run).unzip();
    print(&format!("{language} full ticks, rate"), "million/s", "ours", "fill", &rates);
    print(&format!("{language} full ticks, processor"), "% of a core", "ours", "fill", &shares);
}

fn processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid for the call.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn resident_kb() -> Outcome<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(line.trim_end_matches("kB").trim().parse()?)
}
