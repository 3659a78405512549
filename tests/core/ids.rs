//! Minting: order, capacity, options and closing.

use std::thread;

use snowmint::{Code, Layout, Snowflake, SnowflakeId};

use crate::support::*;

#[test]
fn three_generators_fill_every_tick_and_tell_the_rest_to_wait() {
    let (clock, folder) = (ManualClock::at(T), Folder::new());
    let pool = [(); 3].map(|()| clock.builder().open(folder.url()).unwrap());
    let (mut minted, mut told_to_wait) = (Vec::new(), 0);
    for ms in T..T + 100 {
        clock.set(ms);
        for ids in &pool {
            for _ in 0..5000 {
                match ids.try_next_id().unwrap() {
                    Some(id) => minted.push(id),
                    None => told_to_wait += 1,
                }
            }
        }
    }
    minted.sort_unstable();
    minted.dedup();
    assert_eq!((minted.len(), told_to_wait), (1_228_800, 271_200));
    for stats in pool.map(|ids| ids.stats()) {
        assert_eq!((stats.ids, stats.sequence_waits), (409_600, 90_400));
    }
}

#[test]
fn eight_threads_get_increasing_distinct_ids_and_see_no_clock_step() {
    let folder = Folder::new();
    // Spans this short are replaced many times under the threads.
    let ids = Snowflake::builder().lease_ttl_ms(40).open(folder.url()).unwrap();
    let mint = |batch: usize| {
        let mut mine = vec![0; 210_000];
        for chunk in mine.chunks_mut(batch) {
            let mut rest = chunk;
            // A busy disk may take longer than a span. Then the part that was filled still counts.
            while let Err(error) = ids.fill(rest) {
                assert_eq!(error.code(), Code::LeaseExpired, "{error}");
                let filled = rest.partition_point(|id| *id != 0);
                rest = &mut rest[filled..];
                thread::yield_now();
            }
        }
        assert_increasing(&mine);
        mine
    };
    let all = thread::scope(|scope| {
        let threads = [1, 1, 1, 1, 1, 3, 700, 7000].map(|batch| scope.spawn(move || mint(batch)));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_distinct(all);
    let stats = ids.stats();
    assert_eq!((stats.ids, stats.clock_steps, stats.clock_errors), (1_680_000, 0, 0));
    assert!(stats.renewals > 0);
}

#[test]
fn an_id_carries_the_millisecond_in_which_it_was_minted() {
    let ids = Snowflake::open(unused_fixed()).unwrap();
    for _ in 0..300_000 {
        let (before, id, after) = (now_ms(), ids.next_id().unwrap(), now_ms());
        assert!((before..=after).contains(&time_of(id)), "{before} {} {after}", time_of(id));
    }
}

#[test]
fn a_batch_in_the_sequence_worker_order_keeps_its_worker() {
    let layout: Layout = "sonyflake".parse().unwrap();
    let ids = Snowflake::builder().layout(layout).open("fixed:65535").unwrap();
    let mut batch = [0; 1000];
    ids.fill(&mut batch).unwrap();
    assert_increasing(&batch);
    assert!(batch.iter().all(|id| layout.decode(*id).unwrap().worker == 65_535));
}

#[test]
fn the_first_id_of_a_layout_is_minted_once() {
    let layout: Layout = "epoch=2024-06-12,worker=0,sequence=0".parse().unwrap();
    let ids = ManualClock::at(T).builder().layout(layout).open("fixed:0").unwrap();
    assert_eq!(ids.try_next_id().unwrap(), Some(0.into()));
    assert_eq!(ids.try_next_id().unwrap(), None);
}

#[test]
fn a_random_start_evens_out_shards_at_a_low_rate() {
    let clock = ManualClock::at(T);
    let ids = clock.builder().random_sequence_start(true).open(unused_fixed()).unwrap();
    let mut shards = [0; 16];
    for ms in T..T + 16_000 {
        clock.set(ms);
        shards[u64::from(ids.next_id().unwrap()) as usize % 16] += 1;
        ids.next_id().unwrap();
    }
    // Eight standard deviations.
    assert!(shards.iter().all(|count| (750..1250).contains(count)), "{shards:?}");
    assert_eq!(ids.stats().ids, 32_000);
}

#[test]
fn a_random_start_does_not_cost_a_busy_generator_its_ticks() {
    let clock = ManualClock::at(T);
    let ids = clock.builder().random_sequence_start(true).open(unused_fixed()).unwrap();
    let drain = || std::iter::from_fn(|| ids.try_next_id().unwrap()).count();
    assert!(drain() >= 2048);
    for ms in T + 1..T + 20 {
        clock.set(ms);
        assert_eq!(drain(), 4096);
    }
}

#[test]
fn new_ids_are_above_an_after_id_of_this_very_tick() {
    let clock = ManualClock::at(T);
    let existing = Layout::default().compose(T, 1023, 9).unwrap();
    let ids = clock.builder().after_id(existing).open(unused_fixed()).unwrap();
    assert_eq!(ids.try_next_id().unwrap(), None);
    clock.set(T + 1);
    assert!(ids.next_id().unwrap() > existing);
}

#[test]
fn a_datacenter_leases_only_its_own_workers() {
    let folder = Folder::new();
    let ids = Snowflake::builder().datacenter(17).open(folder.url()).unwrap();
    assert_eq!(ids.layout().decode(ids.next_id().unwrap()).unwrap().datacenter, Some(17));
}

#[test]
fn a_second_live_fixed_worker_is_refused_and_a_later_one_continues_above() {
    let fixed = unused_fixed();
    let first = Snowflake::open(&fixed).unwrap();
    let last = first.next_id().unwrap();
    let twin = Snowflake::builder().layout("time=42,datacenter=0".parse().unwrap());
    assert_fails(twin.clone().open(&fixed), Code::InvalidArgument, &[&fixed, "already open"]);
    let lazy = twin.lazy(true).open(&fixed).unwrap();
    for _ in 0..2 {
        assert_fails(lazy.next_id(), Code::InvalidArgument, &["already open"]);
    }
    drop(first);
    assert!(Snowflake::open(&fixed).unwrap().next_id().unwrap() > last);
}

#[test]
fn a_fixed_worker_starts_after_the_step_that_a_restart_may_hide() {
    let before = now_ms();
    let ids = Snowflake::builder().max_clock_step_ms(120).open(unused_fixed()).unwrap();
    assert!(time_of(ids.try_next_id().unwrap().unwrap()) > before + 120);
}

#[test]
fn closing_under_minting_threads_releases_no_tick_that_they_used() {
    let folder = Folder::new();
    let mut all = Vec::new();
    for _ in 0..30 {
        let ids = Snowflake::builder().workers("4").open(folder.url()).unwrap();
        let mint = || std::iter::from_fn(|| ids.next_id().ok()).collect::<Vec<_>>();
        thread::scope(|scope| {
            let threads = [(); 3].map(|()| scope.spawn(mint));
            until(|| ids.stats().ids > 0);
            ids.close();
            all.extend(threads.into_iter().flat_map(|thread| thread.join().unwrap()));
        });
        assert_fails(ids.next_id(), Code::Closed, &[]);
        assert!(!ids.stats().healthy);
    }
    assert_distinct(all);
}

#[test]
fn no_message_repeats_a_leaser_string() {
    let secrets =
        ["postgresql://u:hunter2@db:0", "host=db password=hunter2", "x://hunter2", "hunter2"];
    for leaser in secrets.into_iter().chain(["file:///ids?key=hunter2", "fixed:hunter2"]) {
        let error = Snowflake::open(leaser).unwrap_err();
        assert!(!format!("{error} {error:?}").contains("hunter2"), "{error}");
    }
    assert!(!format!("{:?}", Snowflake::builder().token("hunter2")).contains("hunter2"));
}

#[test]
fn absurd_durations_are_refused_by_name() {
    let open = |builder: snowmint::Builder| builder.open("fixed:1");
    assert_fails(open(Snowflake::builder().lease_ttl_ms(0)), Code::InvalidArgument, &["ttl"]);
    let endless = Snowflake::builder().max_clock_step_ms(u64::MAX);
    assert_fails(open(endless), Code::InvalidArgument, &["max_clock_step_ms"]);
}

#[cfg(feature = "serde")]
#[test]
fn json_carries_an_id_as_a_string_and_never_as_a_number() {
    let id = SnowflakeId::from(175_928_847_299_117_063);
    let json = serde_json::to_string(&id).unwrap();
    assert_eq!(json, r#""175928847299117063""#);
    assert_eq!(serde_json::from_str::<SnowflakeId>(&json).unwrap(), id);
    assert!(serde_json::from_str::<SnowflakeId>("175928847299117063").is_err());
}
