//! A timestamp is the millisecond of its call, however the clock is spared.

use std::process::Command;
use std::thread;
use std::time::Duration;

use snowmint::{Snowflake, Uuid, uuid7, uuid7_fill, uuid7_timestamp_ms};

use crate::alone::{alone, alone_in, this_program};
use crate::support::*;

fn wide() -> Snowflake {
    let layout = "worker=2,sequence=20".parse().unwrap();
    Snowflake::builder().layout(layout).open("fixed:1").unwrap()
}

/// Holds `calls` of each kind against the system's clock before and after. Gives the time passed.
fn check(ids: &Snowflake, calls: usize, mut before_each: impl FnMut()) -> u64 {
    let layout = ids.layout();
    let of_id = |id: u64| layout.decode(id).unwrap().timestamp_ms;
    let of_uuid = |uuid| uuid7_timestamp_ms(uuid).unwrap();
    let (mut some_ids, mut some_uuids) = ([0; 2], [Uuid::nil(); 2]);
    let started_ms = now_ms();
    for call in 0..4 * calls {
        before_each();
        let before = now_ms();
        let stamped = match call % 4 {
            0 => of_id(ids.next_id().unwrap().into()),
            1 => of_uuid(uuid7()),
            2 => ids.fill(&mut some_ids).map(|()| of_id(some_ids[0])).unwrap(),
            _ => uuid7_fill(&mut some_uuids).map(|()| of_uuid(some_uuids[0])).unwrap(),
        };
        let after = now_ms();
        assert!((before..=after).contains(&stamped), "call {call}: {before} {stamped} {after}");
    }
    now_ms() - started_ms
}

#[test]
fn over_millions_of_calls() {
    alone(|| assert!(check(&wide(), 1_000_000, || ()) > 10));
}

#[test]
fn across_sleeps_that_end_anywhere_in_a_millisecond() {
    alone(|| {
        let ids = wide();
        check(&ids, 100_000, || ());
        check(&ids, 300, || thread::sleep(Duration::from_micros(fastrand::u64(..1500))));
    });
}

#[test]
fn on_a_machine_with_four_busy_threads_for_each_core() {
    alone(|| {
        let ids = wide();
        let threads = 4 * thread::available_parallelism().unwrap().get();
        thread::scope(|scope| {
            for _ in 0..threads {
                scope.spawn(|| check(&ids, 1_000_000 / threads, || ()));
            }
        });
    });
}

/// Runs the calling test under libfaketime, with the monotonic clock left true.
fn faked(time: &str, test: impl FnOnce()) {
    if Command::new("faketime").arg("--version").output().is_err() {
        return println!("SKIPPED a wrong clock: install faketime");
    }
    let mut faketime = Command::new("faketime");
    faketime.args(["-m", "--exclude-monotonic", "-f", time]).env("FAKETIME_NO_CACHE", "1");
    faketime.args(this_program());
    alone_in(faketime, test);
}

#[test]
fn under_a_clock_that_runs_five_times_as_fast() {
    faked("+1y x5", || {
        let started = std::time::Instant::now();
        let passed_ms = check(&wide(), 20_000, || ());
        assert!(u128::from(passed_ms) > 2 * started.elapsed().as_millis(), "the clock is true");
    });
}

#[test]
fn under_a_clock_that_runs_at_a_fifth_of_the_speed() {
    faked("-1d x0.2", || assert!(check(&wide(), 20_000, || ()) > 0));
}

#[test]
fn under_a_clock_that_stands_still() {
    faked("2030-01-01 00:00:00", || {
        let stopped_ms = now_ms();
        for _ in 0..100_000 {
            assert_eq!(uuid7_timestamp_ms(uuid7()).unwrap(), stopped_ms);
        }
    });
}

#[test]
fn from_a_millisecond_after_a_step_forward() {
    faked("+0", || {
        let ids = wide();
        for hours in 1..=10 {
            check(&ids, 2000, || ());
            let before = now_ms();
            // SAFETY: this is the only test of the process, and its generator has no thread.
            unsafe { std::env::set_var("FAKETIME", format!("+{hours}h")) };
            thread::sleep(Duration::from_millis(1));
            assert!(now_ms() > before + 3_000_000, "the clock did not step");
        }
    });
}
