//! Times rivals in turn, round after round, so that a drifting machine slows all of them alike.

use std::hint::black_box;
use std::time::{Duration, Instant};

const ROUNDS: usize = 1001;

/// Fits in one tick of a peer's 12-bit sequence, so the cost of a call is timed and not a wait.
pub const BURST: usize = 4000;

/// Each burst starts in a tick that its rival has not used.
const REST: Duration = Duration::from_millis(2);

pub struct Rival<'a> {
    role: &'static str,
    name: &'static str,
    burst: Box<dyn FnMut() + 'a>,
    ns_per_id: Vec<f64>,
}

impl<'a> Rival<'a> {
    /// A rival that makes one ID for each call.
    pub fn single<T>(
        role: &'static str,
        name: &'static str,
        mut mint: impl FnMut() -> T + 'a,
    ) -> Self {
        Self::batch(role, name, move || {
            for _ in 0..BURST {
                black_box(mint());
            }
        })
    }

    /// A rival that makes `BURST` IDs for each call.
    pub fn batch(role: &'static str, name: &'static str, burst: impl FnMut() + 'a) -> Self {
        Self { role, name, burst: Box::new(burst), ns_per_id: Vec::with_capacity(ROUNDS) }
    }
}

/// Prints each rival's median time.
pub fn race(work: &str, rivals: &mut [Rival]) {
    for round in 0..ROUNDS {
        // Spin, because a core that has slept is slow for whoever comes first.
        let resting = Instant::now();
        while resting.elapsed() < REST {}
        for turn in 0..rivals.len() {
            let rival = &mut rivals[(round + turn) % rivals.len()];
            let started = Instant::now();
            (rival.burst)();
            rival.ns_per_id.push(started.elapsed().as_secs_f64() * 1e9 / BURST as f64);
        }
    }
    for Rival { role, name, ns_per_id, .. } in rivals {
        println!("time\t{work}\t{role}\t{name}\t{:.2}", median(ns_per_id));
    }
}

pub fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
