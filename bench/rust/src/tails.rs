//! The 99.9th percentile of a call, while the lease is left alone, renewed, or stuck in renewal.

use std::hint::black_box;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use snowmint::{Lease, LeaseRequest, Leaser, Snowflake};

use crate::race::{Rival, race_for};
use crate::{Outcome, next, wide};

const ROUNDS: usize = 41;
const ROUND: Duration = Duration::from_millis(200);

/// It is renewed about every 30 ms, which is 30 times as often as a folder is by default.
const SHORT_TTL_MS: u64 = 100;

/// The renewal hangs from a third of it at the latest, and a round fits in the rest.
const HANGING_TTL_MS: u64 = 450;

pub fn run() -> Outcome {
    // At the slower pace, the calls that begin a tick are common enough to be in the percentile.
    for (pace, label) in [(Duration::ZERO, "flat out"), (Duration::from_micros(10), "every 10 µs")]
    {
        let rival = |role, name, round: fn(Duration) -> Outcome<f64>| {
            Rival::new(role, name, move || round(pace).expect("the round is sound"))
        };
        let rivals = [
            rival("ours", "no renewal", quiet),
            rival("ours", "renewals", renewing),
            rival("ours", "a store that hangs", hanging),
        ];
        race_for(ROUNDS, &format!("Rust 99.9th percentile, {label}"), rivals);
    }
    Ok(())
}

fn quiet(pace: Duration) -> Outcome<f64> {
    Ok(percentile(&wide()?.open("fixed:1")?, pace))
}

fn renewing(pace: Duration) -> Outcome<f64> {
    let folder = tempfile::tempdir()?;
    let leaser = format!("file://{}", folder.path().display());
    let ids = wide()?.lease_ttl_ms(SHORT_TTL_MS).open(leaser)?;
    let ns = percentile(&ids, pace);
    if ids.stats().renewals == 0 { Err("no renewal fell in the round".into()) } else { Ok(ns) }
}

fn hanging(pace: Duration) -> Outcome<f64> {
    let ((is_hanging, has_hung), (end, ended)) = (mpsc::channel(), mpsc::channel());
    let leaser = Hanging { is_hanging, ended: Mutex::new(ended) };
    let ids = wide()?.lease_ttl_ms(HANGING_TTL_MS).open(leaser)?;
    has_hung.recv()?;
    let ns = percentile(&ids, pace);
    drop(end);
    Ok(ns)
}

/// Each time includes one reading of the stopwatch.
fn percentile(ids: &Snowflake, pace: Duration) -> f64 {
    const LONGEST_NS: usize = 100_000;
    let mut counts = vec![0_u32; LONGEST_NS + 1];
    let mut before = Instant::now();
    let end = before + ROUND;
    while before < end {
        black_box(next(ids));
        counts[(before.elapsed().as_nanos() as usize).min(LONGEST_NS)] += 1;
        let due = before + pace;
        before = std::iter::repeat_with(Instant::now).find(|now| *now >= due).unwrap_or(due);
    }
    let mut slower = counts.iter().sum::<u32>() / 1000;
    let is_reached = |count: &u32| slower.checked_sub(*count).map(|left| slower = left).is_none();
    counts.iter().rposition(is_reached).unwrap_or_default() as f64
}

/// Grants one span, and answers its renewal only when the round has ended.
struct Hanging {
    is_hanging: Sender<()>,
    ended: Mutex<Receiver<()>>,
}

impl Leaser for Hanging {
    fn acquire(&self, request: &LeaseRequest) -> Outcome<Option<Lease>> {
        Ok(Some(Lease::new(1, request.now_ms, request.until_ms)))
    }

    fn renew(&self, _: &Lease, _: &LeaseRequest) -> Outcome<Option<Lease>> {
        self.is_hanging.send(())?;
        let _ = self.ended.lock().map(|ended| ended.recv());
        Err("the round has ended".into())
    }

    fn release(&self, _: &Lease, _: u64) -> Outcome {
        Ok(())
    }
}
