//! Running ahead of the clock, with `max_ahead_ms`.

use std::{iter, thread};

use snowmint::{Builder, Code, Layout, Lease, Snowflake};

use crate::leasers::{Scripted, grant, outage};
use crate::support::*;

/// The default's ticks and workers, with 4 IDs in a tick.
fn narrow() -> Layout {
    "worker=10,sequence=2".parse().unwrap()
}

fn ahead(clock: &ManualClock, ms: u64) -> Builder {
    clock.builder().layout(narrow()).max_ahead_ms(ms)
}

/// Every ID that needs no waiting.
fn drain(ids: &Snowflake) -> Vec<u64> {
    iter::from_fn(|| ids.try_next_id().unwrap()).map(u64::from).collect()
}

/// The worker and the time of the last ID.
fn last(ids: &[u64]) -> (u64, u64) {
    let fields = narrow().decode(*ids.last().unwrap()).unwrap();
    (fields.worker, fields.timestamp_ms)
}

#[test]
fn full_ticks_move_on_up_to_the_limit_and_then_keep_pace_with_the_clock() {
    let (clock, folder) = (ManualClock::at(T), Folder::new());
    let ids = ahead(&clock, 1000).open(folder.url()).unwrap();
    assert_eq!(ids.stats().ahead_ms, 0);
    let burst = drain(&ids);
    assert_increasing(&burst);
    assert_eq!((burst.len(), last(&burst).1), (4 * 1001, T + 1000));
    let stats = ids.stats();
    assert_eq!((stats.ahead_ms, stats.sequence_waits, stats.healthy), (1000, 1, true));

    clock.set(T + 2);
    assert_eq!(drain(&ids).len(), 8);
    clock.set(T + 402);
    assert_eq!(ids.stats().ahead_ms, 600);
    clock.set(T + 1500);
    assert_eq!(last(&[ids.next_id().unwrap().into()]).1, T + 1500);
    assert_eq!(ids.stats().ahead_ms, 0);
}

#[test]
fn a_step_back_within_the_limit_fails_no_call_even_at_the_full_lead() {
    let (clock, folder) = (ManualClock::at(T), Folder::new());
    let ids = ahead(&clock, 2000).open(folder.url()).unwrap();
    let mut minted = vec![ids.next_id().unwrap().into()];
    clock.set(T - 1500);
    minted.extend(drain(&ids));
    assert_eq!(last(&minted).1, T + 500);
    clock.set(T);
    minted.extend(drain(&ids));
    assert_eq!(last(&minted).1, T + 2000);
    assert_increasing(&minted);

    clock.set(T - 2000);
    assert_eq!(ids.try_next_id().unwrap(), None);
    let stats = ids.stats();
    assert_eq!((stats.healthy, stats.clock_steps, stats.clock_errors), (true, 1, 0));
    clock.set(T - 2001);
    assert_fails(ids.next_id(), Code::ClockMovedBackwards, &["2001 ms", "`max_ahead_ms` is 2000"]);
}

#[test]
fn a_step_back_before_the_first_id_fails_no_call() {
    let clock = ManualClock::at(T);
    let ids = ahead(&clock, 1000).open(Scripted::new()).unwrap();
    clock.set(T - 1000);
    assert_eq!(last(&[ids.next_id().unwrap().into()]).1, T);
}

#[test]
fn the_lead_is_at_most_half_of_a_span_whoever_made_that_short() {
    let (clock, folder, stingy) = (ManualClock::at(T), Folder::new(), Scripted::new());
    let short_ttl = ahead(&clock, 60_000).lease_ttl_ms(4000).open(folder.url()).unwrap();
    assert_eq!(last(&drain(&short_ttl)).1, T + 2000);

    let brief = |request: &snowmint::LeaseRequest| Ok(Some(Lease::new(3, T, request.now_ms + 600)));
    stingy.on_acquire(brief);
    stingy.on_renew(brief);
    assert_eq!(last(&drain(&ahead(&clock, 60_000).open(stingy).unwrap())).1, T + 300);

    // A folder's default ttl makes room.
    assert_eq!(last(&drain(&ahead(&clock, 9000).open(folder.url()).unwrap())).1, T + 9000);
}

#[test]
fn in_an_outage_the_lead_stops_at_the_spans_end() {
    let (clock, leaser) = (ManualClock::at(T), Scripted::new());
    let ids = ahead(&clock, 1000).lease_ttl_ms(60_000).open(leaser.clone()).unwrap();
    leaser.on_renew(outage);
    // The span ends at T + 12,000.
    clock.set(T + 11_500);
    let mut minted = vec![0; 4 * 501];
    ids.fill(&mut minted).unwrap();
    assert_eq!(last(&minted).1, T + 12_000);
    assert_fails(ids.next_id(), Code::LeaseExpired, &["store_unavailable"]);
    assert!(!ids.stats().healthy);

    leaser.on_renew(grant(3));
    assert_eq!(last(&[eventually(|| ids.next_id().ok()).into()]), (3, T + 12_001));
}

#[test]
fn a_lower_worker_goes_on_after_the_last_tick_of_a_lost_one() {
    let (clock, leaser) = (ManualClock::at(T), Scripted::new());
    let ids = ahead(&clock, 10_000).lease_ttl_ms(20_000).open(leaser.clone()).unwrap();
    leaser.on_acquire(grant(1));
    let mut minted = vec![0; 4 * 9000 + 1];
    ids.fill(&mut minted).unwrap();
    leaser.on_renew(|_| Ok(None));
    clock.set(T + 4000);
    until(|| {
        minted.push(ids.next_id().unwrap().into());
        last(&minted).0 == 1
    });
    assert_increasing(&minted);
    assert!(last(&minted).1 > T + 9000);
}

#[test]
fn a_restart_on_the_only_worker_waits_until_the_clock_has_passed_the_last_tick() {
    for is_permanent in [false, true] {
        let (clock, folder) = (ManualClock::at(T), Folder::new());
        let builder = ahead(&clock, 1000).workers("0").permanent(is_permanent);
        let before = drain(&builder.clone().open(folder.url()).unwrap());
        assert_eq!(last(&before).1, T + 1000);

        clock.set(T + 1000);
        let impatient = builder.clone().acquire_timeout_ms(0).open(folder.url());
        assert_fails(impatient, Code::NoFreeWorker, &["frees in 1 ms"]);
        thread::scope(|scope| {
            let restarted = scope.spawn(|| builder.open(folder.url()).unwrap().next_id().unwrap());
            clock.set(T + 1001);
            assert_eq!(last(&[restarted.join().unwrap().into()]), (0, T + 1001));
        });
    }
}

#[test]
fn a_close_tells_a_users_leaser_of_the_last_tick() {
    let leaser = Scripted::new();
    drain(&ahead(&ManualClock::at(T), 70).open(leaser.clone()).unwrap());
    assert_eq!(leaser.released(), [(3, T + 70)]);
}

#[test]
fn after_id_may_be_as_far_ahead_as_the_generator_may() {
    let clock = ManualClock::at(T);
    let after = |ms| ahead(&clock, 1000).after_id(narrow().compose(ms, 900, 0).unwrap());
    let ids = after(T + 800).open(Scripted::new()).unwrap();
    assert_eq!(last(&[ids.next_id().unwrap().into()]), (3, T + 801));
    assert_fails(after(T + 1006).open(Scripted::new()), Code::InvalidArgument, &["after_id"]);
}

#[test]
fn the_lead_stops_at_the_layouts_end() {
    let end_ms = narrow().end_ms();
    let clock = ManualClock::at(end_ms - 10);
    let ids = ahead(&clock, 1000).open(Scripted::new()).unwrap();
    assert_eq!(last(&drain(&ids)).1, end_ms);
    clock.set(end_ms + 1);
    assert_fails(ids.next_id(), Code::TimeExhausted, &[]);
}

#[test]
fn shards_and_long_ticks_run_ahead_too() {
    let layout = "tick=10,time=38,worker=8,sequence=2,shard=6,order=sequence-worker";
    let builder = ahead(&ManualClock::at(T), 35).layout(layout.parse().unwrap());
    let ids = builder.open(Scripted::new()).unwrap();
    let minted: Vec<_> = (0..).map_while(|n| ids.try_next_in_shard(63 - n).unwrap()).collect();
    assert_increasing(&minted);
    let fields = ids.decode(minted[15]).unwrap();
    assert_eq!((minted.len(), fields.timestamp_ms, fields.shard), (16, T + 30, Some(48)));
}

#[test]
fn threads_on_the_systems_clock_stay_in_order_and_within_the_limit_across_renewals() {
    let folder = Folder::new();
    let builder = Snowflake::builder().layout(narrow()).max_ahead_ms(200).lease_ttl_ms(400);
    let ids = builder.open(folder.url()).unwrap();
    let mint = || {
        let mut minted = Vec::new();
        while ids.stats().renewals < 3 {
            let before_ms = now_ms();
            // On a busy machine, a short span may end before it arrives.
            minted.push(eventually(|| ids.next_id().ok()).into());
            assert!((before_ms..=now_ms() + 200).contains(&last(&minted).1));
        }
        assert_increasing(&minted);
        minted
    };
    let minted = thread::scope(|scope| [(); 3].map(|()| scope.spawn(mint)).map(|it| it.join()));
    assert_distinct(minted.map(Result::unwrap).concat());
}

#[test]
fn fixed_is_refused_and_so_is_an_endless_lead() {
    let open = |ms| Snowflake::builder().max_ahead_ms(ms).open("fixed:77");
    assert_fails(open(1), Code::InvalidArgument, &["max_ahead_ms", "`workers` set to 77"]);
    assert_fails(open(u64::MAX), Code::InvalidArgument, &["`max_ahead_ms` is"]);
    open(0).unwrap();
}
