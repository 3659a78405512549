use std::thread;

use snowmint::binding::{self, Value};
use snowmint::{
    Code, Layout, Timestamp, Uuid, Uuid7Generator, uuid4, uuid7, uuid7_at, uuid7_bounds,
    uuid7_fill, uuid7_timestamp_ms,
};

use crate::support::*;

fn time_of(uuid: Uuid) -> u64 {
    uuid7_timestamp_ms(uuid).unwrap()
}

#[test]
fn a_million_on_a_frozen_clock_all_carry_its_time_and_increase() {
    let generator = Uuid7Generator::with_clock(|| T);
    let mut uuids: Vec<_> = (0..500_000).map(|_| generator.next_uuid().unwrap()).collect();
    uuids.resize(1_000_000, Uuid::nil());
    generator.fill(&mut uuids[500_000..]).unwrap();
    assert_increasing(&uuids);
    assert!(uuids.iter().all(|uuid| time_of(*uuid) == T));
}

#[test]
fn order_survives_a_step_back_of_ten_seconds_and_a_longer_one_is_followed() {
    let clock = ManualClock::at(T);
    let generator = Uuid7Generator::with_clock(clock.clone());
    let at = |ms| {
        clock.set(ms);
        generator.next_uuid().unwrap()
    };
    let (first, second) = (at(T), at(T - 10_000));
    assert!(first < second);
    assert_eq!(time_of(second), T);
    assert_eq!(time_of(at(T - 10_001)), T - 10_001);

    let future = T + 30 * 365 * 86_400_000;
    assert_eq!([at(future), at(T)].map(time_of), [future, T]);
}

#[test]
fn the_order_holds_across_threads() {
    let latest = std::sync::Mutex::new(Uuid::nil());
    let mint = || {
        let mut mine = vec![Uuid::nil(); 100_000];
        for pair in mine.chunks_mut(2) {
            let seen = *latest.lock().unwrap();
            pair[0] = uuid7();
            uuid7_fill(&mut pair[1..]).unwrap();
            assert!(seen < pair[0]);
            *latest.lock().unwrap() = pair[1];
        }
        assert_increasing(&mine);
        mine
    };
    assert_distinct(thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(mint));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    }));
}

#[test]
fn a_backfill_leaves_the_present_alone() {
    let before = now_ms();
    for ms in [T, before + 5000] {
        assert_eq!(time_of(uuid7_at(ms).unwrap()), ms);
    }
    let live = time_of(uuid7());
    assert!((before..=now_ms()).contains(&live));
    assert_ne!(uuid7_at(T).unwrap(), uuid7_at(T).unwrap());
}

#[test]
fn each_kind_has_its_version_and_the_variant_of_the_rfc() {
    for _ in 0..100 {
        let kinds =
            [uuid4(), uuid7()].map(|uuid| (uuid.get_version_num(), uuid.as_bytes()[8] >> 6));
        assert_eq!(kinds, [(4, 2), (7, 2)]);
    }
}

#[test]
fn the_last_day_of_9999_has_bounds_in_every_spelling() {
    const MIDNIGHT: u64 = 253_402_214_400_000;
    const LAST: u64 = MIDNIGHT + 86_399_999;
    for (text, ms) in [
        ("9999-12-31", MIDNIGHT),
        ("9999-12-31T23:59:59Z", LAST - 999),
        ("9999-12-31 23:59:59.999999+00", LAST),
        ("99991231T235959.999999999z", LAST),
        ("9999-12-31T00:00:00+02:00", MIDNIGHT - 7_200_000),
        ("9999-12-31T23:59:59.999-08:00", LAST + 28_800_000),
        ("253402300799999", LAST),
    ] {
        let bounds: [Uuid; 2] = uuid7_bounds(text).unwrap().into();
        assert_eq!(bounds.map(time_of), [ms; 2], "{text}");
    }
    let shown = |ms| Timestamp::from_ms(ms).unwrap().to_string();
    assert_eq!([LAST, LAST + 1].map(shown), ["9999-12-31T23:59:59.999Z", "253402300800000"]);
    assert_fails(uuid7_bounds("9999-12-31T23:59:59"), Code::InvalidArgument, &["no zone"]);
    assert_fails(uuid7_bounds(T * 1000), Code::InvalidArgument, &["milliseconds"]);
}

#[test]
fn bytes_of_another_length_are_refused_with_that_length() {
    let bytes = |length| Value::Bytes(&[b'1'; 36][..length]);
    for length in [0, 7, 9, 15, 17, 36] {
        let has = format!("this value has {length};");
        assert_fails(binding::decode(bytes(length), &Layout::default()), Code::InvalidId, &[&has]);
    }
    assert_fails(binding::uuid(bytes(8)), Code::InvalidId, &["16 bytes", "has 8;"]);
    assert_fails(binding::snowflake_id(bytes(16)), Code::InvalidId, &["8 bytes", "has 16;"]);
}

#[test]
fn another_librarys_uuid_is_refused_as_a_type() {
    let foreign = Value::Other("UUID");
    assert_fails(binding::uuid(foreign), Code::InvalidId, &["a value of type UUID", "16 bytes"]);
    let decoded = binding::decode(foreign, &Layout::default());
    assert_fails(decoded, Code::InvalidId, &["a value of type UUID", "pass a string"]);
}
