//! Measures rivals in turn, round after round, so that a drifting machine slows all of them alike.

use std::hint::black_box;
use std::time::{Duration, Instant};

const ROUNDS: usize = 501;

/// Fits in one tick of a peer's 12-bit sequence, so the cost of a call is timed and not a wait.
pub const BURST: usize = 4000;

/// Untimed, to undo what the last rival did to the caches. With a burst it still fits the tick.
const WARM_UP: usize = 90;

/// Each burst starts in a tick that its rival has not used.
const REST: Duration = Duration::from_millis(2);

pub struct Rival<'a> {
    role: &'static str,
    name: &'static str,
    sample: Box<dyn FnMut() -> f64 + 'a>,
}

impl<'a> Rival<'a> {
    pub fn new(role: &'static str, name: &'static str, sample: impl FnMut() -> f64 + 'a) -> Self {
        Self { role, name, sample: Box::new(sample) }
    }

    /// A rival that makes one ID for each call.
    pub fn single<T>(
        role: &'static str,
        name: &'static str,
        mut mint: impl FnMut() -> T + 'a,
    ) -> Self {
        Self::batch(role, name, move |count| repeat(count, &mut mint))
    }

    /// A rival that makes as many IDs as it is told, up to `BURST`.
    pub fn batch(role: &'static str, name: &'static str, mut mint: impl FnMut(usize) + 'a) -> Self {
        Self::new(role, name, move || {
            let mut seconds = 0.0;
            for count in black_box([WARM_UP, BURST]) {
                let started = Instant::now();
                mint(count);
                seconds = started.elapsed().as_secs_f64();
            }
            seconds * 1e9 / BURST as f64
        })
    }
}

#[inline(always)]
pub fn repeat<T>(count: usize, mut mint: impl FnMut() -> T) {
    for _ in 0..count {
        black_box(mint());
    }
}

pub fn race<const N: usize>(work: &str, rivals: [Rival; N]) {
    race_for(ROUNDS, work, rivals);
}

pub fn race_for<const N: usize>(rounds: usize, work: &str, mut rivals: [Rival; N]) {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..rounds {
        // Spin, because a core that has slept is slow for whoever comes first.
        let resting = Instant::now();
        while resting.elapsed() < REST {}
        for turn in (round..round + N).map(|turn| turn % N) {
            samples[turn].push((rivals[turn].sample)());
        }
    }
    for (Rival { role, name, .. }, samples) in rivals.iter().zip(samples) {
        print(work, "ns", role, name, &samples);
    }
}

pub fn print(work: &str, unit: &str, role: &str, name: &str, samples: &[f64]) {
    let samples: Vec<_> = samples.iter().map(|sample| format!("{sample:.3}")).collect();
    println!("{work}\t{unit}\t{role}\t{name}\t{}", samples.join(" "));
}
