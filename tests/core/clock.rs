//! The clock policy. The shared table holds its simplest cases.

use std::thread;

use snowmint::{BoxError, Clock, Code, Snowflake};

use crate::support::*;

#[test]
fn minting_resumes_in_order_once_the_clock_catches_up() {
    let clock = ManualClock::at(T);
    let ids = clock.builder().open(unused_fixed()).unwrap();
    let before = ids.next_id().unwrap();
    clock.set(T - 6);
    assert_fails(ids.next_id(), Code::ClockMovedBackwards, &["6 ms", "max_clock_step_ms"]);
    assert_fails(ids.try_next_id(), Code::ClockMovedBackwards, &[]);
    assert!(!ids.stats().healthy);
    clock.set(T);
    assert!(ids.stats().healthy);
    assert!(ids.next_id().unwrap() > before);
    assert_eq!((ids.stats().clock_errors, ids.stats().ids), (2, 2));
}

#[test]
fn an_absorbed_step_is_counted_once_and_waits_when_its_tick_is_full() {
    let clock = ManualClock::at(T);
    let ids = clock.builder().open(unused_fixed()).unwrap();
    ids.next_id().unwrap();
    clock.set(T - 5);
    let rest: Vec<_> = std::iter::from_fn(|| ids.try_next_id().unwrap()).collect();
    assert_eq!((rest.len(), time_of(rest[4094])), (4095, T));
    assert_eq!((ids.stats().clock_steps, ids.stats().clock_errors), (1, 0));
}

#[test]
fn a_full_tick_waits_for_the_next() {
    let clock = ManualClock::at(T);
    let ids = clock.builder().open(unused_fixed()).unwrap();
    ids.fill(&mut [0; 4096]).unwrap();
    thread::scope(|scope| {
        let waiting = scope.spawn(|| ids.next_id());
        until(|| ids.stats().sequence_waits == 1);
        clock.set(T + 1);
        assert_eq!(time_of(waiting.join().unwrap().unwrap()), T + 1);
    });
}

#[test]
fn a_long_absorbed_step_during_a_wait_is_not_a_standstill() {
    let clock = ManualClock::at(T);
    let ids = clock.builder().max_clock_step_ms(60_000).open(unused_fixed()).unwrap();
    ids.fill(&mut [0; 4096]).unwrap();
    thread::scope(|scope| {
        let waiting = scope.spawn(|| ids.next_id());
        until(|| ids.stats().sequence_waits == 1);
        clock.set(T - 60_000);
        thread::sleep(std::time::Duration::from_millis(800));
        clock.set(T + 1);
        assert_eq!(time_of(waiting.join().unwrap().unwrap()), T + 1);
    });
}

#[test]
fn a_tick_longer_than_the_standstill_limit_is_waited_out() {
    let layout = "tick=900,time=32,sequence=0".parse().unwrap();
    let ids = Snowflake::builder().layout(layout).open("fixed:1").unwrap();
    assert!(ids.next_id().unwrap() < ids.next_id().unwrap());
}

#[test]
fn a_step_back_before_the_first_id_is_a_clock_error() {
    let (clock, folder) = (ManualClock::at(T), Folder::new());
    let ids = clock.builder().lease_ttl_ms(100).open(folder.url()).unwrap();
    clock.set(T - 1000);
    let renewals = ids.stats().renewals;
    until(|| ids.stats().renewals > renewals + 1);
    assert_fails(ids.next_id(), Code::ClockMovedBackwards, &["1000 ms"]);
}

#[test]
fn a_clock_that_fails_or_gives_seconds_is_refused() {
    struct Broken;
    impl Clock for Broken {
        fn now_ms(&self) -> Result<u64, BoxError> {
            Err("no time".into())
        }
    }
    let open = |builder: snowmint::Builder| builder.open(unused_fixed());
    assert_fails(open(Snowflake::builder().clock(Broken)), Code::InvalidArgument, &["clock"]);
    assert_fails(
        open(Snowflake::builder().clock(|| T / 1000)),
        Code::InvalidArgument,
        &["seconds"],
    );
}

#[test]
fn a_clock_far_from_the_stores_neither_acquires_nor_renews() {
    let (clock, folder) = (ManualClock::at(now_ms() + 3_600_000), Folder::new());
    let builder = clock.builder().max_clock_skew_ms(600_000);
    assert_fails(builder.clone().open(folder.url()), Code::ClockSkew, &["max_clock_skew_ms"]);
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 0);

    clock.set(now_ms());
    let ids = builder.open(folder.url()).unwrap();
    clock.set(now_ms() + 3_600_000);
    assert_fails(ids.next_id(), Code::LeaseExpired, &["clock_skew"]);
    clock.set(now_ms());
    eventually(|| ids.next_id().ok());
}

#[test]
fn a_clock_that_stands_still_has_not_stepped() {
    let leaser = unused_fixed();
    let ids = ManualClock::at(T).builder().open(&leaser).unwrap();
    while ids.try_next_id().unwrap().is_some() {}
    assert_eq!((ids.stats().clock_steps, ids.stats().leaser), (0, leaser));
}
