//! Layouts with a shard in the lowest bits.

use std::{fs, thread};

use proptest::prelude::*;
use snowmint::binding::instances::{Checkpoint, FixedWorker};
use snowmint::{Builder, Code, Layout, Lease, Poll, Snowflake, Waiter, binding};

use crate::round_trips::{seeded, within};
use crate::support::*;

const SPEC: &str = "worker=10,sequence=6,shard=6";

fn sharded(builder: Builder) -> Builder {
    builder.layout(SPEC.parse().unwrap())
}

/// One ID in `shard` from each call that mints one, and then 200 from `fill_in_shard`.
fn by_every_call(ids: &Snowflake, shard: u64) -> Vec<u64> {
    let mut waiter = Waiter::new();
    let singles = [
        ids.next_in_shard(shard).unwrap(),
        eventually(|| ids.try_next_in_shard(shard).unwrap()),
        eventually(|| match ids.poll_next_in_shard(shard, &mut waiter).unwrap() {
            Poll::Ready(id) => Some(id),
            Poll::Wait(_) => None,
        }),
    ];
    let mut filled = [0; 200];
    ids.fill_in_shard(shard, &mut filled).unwrap();
    singles.into_iter().map(u64::from).chain(filled).collect()
}

#[test]
fn threads_in_falling_shards_get_increasing_ids_that_differ_above_the_shard() {
    for order in ["worker-sequence", "sequence-worker"] {
        let layout = format!("{SPEC},order={order}").parse().unwrap();
        let ids = Snowflake::builder().layout(layout).open(unused_fixed()).unwrap();
        let mint = || {
            let in_shard = |shard| {
                let minted = by_every_call(&ids, shard);
                assert!(minted.iter().all(|id| id % 64 == shard), "{shard}: {minted:?}");
                minted
            };
            let minted = [63, 42, 21, 0].map(in_shard).concat();
            assert_increasing(&minted);
            minted
        };
        let all = thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(mint)).map(|it| it.join().unwrap()).concat()
        });
        let worker = ids.stats().worker.unwrap();
        assert!(all.iter().all(|id| ids.decode(*id).unwrap().worker == worker));
        assert_distinct(all.iter().map(|id| id / 64).collect());
    }
}

#[test]
fn no_plain_call_mints_even_in_a_tick_that_has_begun() {
    let ids = sharded(Snowflake::builder()).open(unused_fixed()).unwrap();
    for _ in 0..100 {
        ids.next_in_shard(1).unwrap();
        assert!(binding::next_in_tick(&ids).is_none() && binding::run_in_tick(&ids, 2).is_none());
        assert_fails(ids.next_id(), Code::InvalidArgument, &["next_in_shard"]);
        assert_fails(ids.try_next_id(), Code::InvalidArgument, &[]);
        assert_fails(ids.poll_next_id(&mut Waiter::new()), Code::InvalidArgument, &[]);
        assert_fails(ids.fill(&mut [0; 2]), Code::InvalidArgument, &[]);
    }
    assert_eq!(ids.stats().ids, 100);
}

#[test]
fn a_full_tick_is_full_for_every_shard() {
    let ids = sharded(ManualClock::at(T).builder()).open(unused_fixed()).unwrap();
    ids.fill_in_shard(0, &mut [0; 64]).unwrap();
    assert_eq!(ids.try_next_in_shard(1).unwrap(), None);
}

#[test]
fn a_pool_keeps_its_shard_in_a_format_that_earlier_releases_refuse() {
    let folder = Folder::new();
    for _ in 0..2 {
        sharded(Snowflake::builder()).open(folder.url()).unwrap().next_in_shard(5).unwrap();
    }
    assert!(fs::read_to_string(folder.file("marker")).unwrap().contains("\nformat=2\n"));
    for spec in ["worker=10,sequence=6", "worker=10,sequence=12", "worker=10,sequence=6,shard=5"] {
        let other = Snowflake::builder().layout(spec.parse().unwrap()).open(folder.url());
        assert_fails(other, Code::LayoutMismatch, &["shard=6"]);
    }

    let plain = Folder::new();
    Snowflake::open(plain.url()).unwrap();
    assert!(fs::read_to_string(plain.file("marker")).unwrap().contains("\nformat=1\n"));
}

#[test]
fn a_successor_inherits_a_lease_and_nothing_of_the_last_shard() {
    let clock = ManualClock::at(T);
    let ids = binding::start_with_external_leaser(sharded(clock.builder())).unwrap();
    let id = |ms, sequence, shard| ids.layout().compose_in_shard(ms, 3, sequence, shard).unwrap();
    let mut checkpoint = Checkpoint::default();
    checkpoint.restore(&ids, id(T, 9, 63).into(), Some(Lease::new(3, T - 500, T + 500)));
    assert!(checkpoint.lease().is_some());
    assert_eq!(ids.try_next_in_shard(0).unwrap(), None);
    clock.set(T + 1);
    assert_eq!(ids.next_in_shard(0).unwrap(), id(T + 1, 0, 0));
}

#[test]
fn a_fixed_worker_is_told_apart_by_its_shard_bits() {
    let key = |spec: &str| {
        let ids = binding::start(Snowflake::builder().layout(spec.parse().unwrap()), "fixed:7");
        FixedWorker::of(&ids.unwrap(), true).unwrap().key
    };
    assert_ne!(key(SPEC), key("worker=10,sequence=6"));
}

/// The widths of worker, sequence and shard, and a value for each.
fn fields() -> impl Strategy<Value = ([u64; 3], [u64; 3])> {
    [0..=7_u64, 0..=7, 1..=8]
        .prop_flat_map(|bits| (Just(bits), bits.map(|bits| within(0..=(1 << bits) - 1))))
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_shard_only_moves_the_other_fields_up(
        ([worker_bits, sequence_bits, shard_bits], [worker, sequence, shard]) in fields(),
        order in prop_oneof!["worker-sequence", "sequence-worker"],
    ) {
        let spec = format!("worker={worker_bits},sequence={sequence_bits},order={order}");
        let plain: Layout = spec.parse().unwrap();
        let layout: Layout = format!("{spec},shard={shard_bits}").parse().unwrap();
        assert_eq!(layout.to_string(), format!("{plain},shard={shard_bits}"));

        let id = layout.compose_in_shard(T, worker, sequence, shard).unwrap();
        let above = u64::from(plain.compose(T, worker, sequence).unwrap());
        assert_eq!(u64::from(id), (above << shard_bits) + shard);
        let found = layout.decode(id).unwrap();
        let found = (found.timestamp_ms, found.worker, found.sequence, found.shard);
        assert_eq!(found, (T, worker, sequence, Some(shard)));
        let (least, greatest) = layout.bounds(T).unwrap();
        assert!((least..=greatest).contains(&id));
        assert_eq!(layout.bounds(T + 1).unwrap().0, (u64::from(greatest) + 1).into());
    }
}
