//! `Backfill` on a folder, beside generators, operators and other backfills.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use snowmint::store::{Entry, Key, Pool, Session, Store};
use snowmint::{Backfill, BackfillBuilder, BoxError, Code, Layout, Snowflake};

use crate::support::*;

const DAY_MS: u64 = 24 * 60 * 60 * 1000;

fn on(workers: &str) -> BackfillBuilder {
    Backfill::builder().workers(workers)
}

fn filled(backfill: &Backfill, times: &[u64]) -> Vec<u64> {
    let mut ids = vec![0; times.len()];
    backfill.fill(times, &mut ids).unwrap();
    ids
}

#[test]
fn times_in_any_order_get_distinct_ids_that_hold_them() {
    let folder = Folder::new();
    let times: Vec<_> = (0..20_000).map(|row| T + row * 7919 % 5000).collect();
    let ids = filled(&Backfill::open(&folder.url()).unwrap(), &times);
    assert_eq!(ids.iter().map(|id| time_of(*id)).collect::<Vec<_>>(), times);
    assert_distinct(ids);
}

#[test]
fn rows_of_one_midnight_rise_and_stay_within_3_ms_of_it() {
    let folder = Folder::new();
    let ids = filled(&Backfill::open(&folder.url()).unwrap(), &[T; 10_000]);
    assert_increasing(&ids);
    assert_eq!((time_of(ids[0]), time_of(ids[9999])), (T, T + 2));
}

#[test]
fn threads_share_one_claim() {
    let folder = Folder::new();
    let backfill = on("0-9").lazy(true).open(&folder.url()).unwrap();
    let mint = || (0..5000).map(|_| backfill.at(T).unwrap()).collect::<Vec<_>>();
    let ids =
        thread::scope(|scope| [(); 4].map(|()| scope.spawn(mint)).map(|it| it.join().unwrap()));
    assert_distinct(ids.concat());
    assert_eq!(Pool::open(&folder.url(), "default").unwrap().list().unwrap().len(), 1);
}

#[test]
fn backfills_side_by_side_take_the_whole_pool_and_the_next_is_told_what_to_do() {
    let folder = Folder::new();
    let open = || on("0-11").open(&folder.url());
    let mint = || open().unwrap().at(T).unwrap();
    let ids =
        thread::scope(|scope| [(); 12].map(|()| scope.spawn(mint)).map(|it| it.join().unwrap()));
    assert_distinct(ids.into());
    assert_fails(open(), Code::NoFreeWorker, &["0-11", "never leased", "new `namespace`"]);
}

#[test]
fn a_worker_that_has_any_record_is_never_claimed() {
    let folder = Folder::new();
    let pool = Pool::open(&folder.url(), "default").unwrap();
    let lease = |worker: &str| Snowflake::builder().workers(worker).open(folder.url()).unwrap();
    let _held = lease("0");
    drop([lease("1"), lease("2"), lease("3")]);
    pool.release(2, true).unwrap();
    fs::write(folder.file("worker-3"), "").unwrap();
    assert_fails(on("0-3").open(&folder.url()), Code::NoFreeWorker, &[]);
    assert_eq!(on("0-4").open(&folder.url()).unwrap().worker(), Some(4));
}

#[test]
fn a_generator_with_a_slow_clock_stamps_only_after_the_claim_whatever_an_operator_did() {
    for operation in ["nothing", "a forced release", "a move"] {
        let (mut folder, before_ms) = (Folder::new(), now_ms());
        let last = on("5").open(&folder.url()).unwrap().at(before_ms).unwrap();
        let pool = |folder: &Folder| Pool::open(&folder.url(), "default").unwrap();
        if operation == "a forced release" {
            pool(&folder).release(5, true).unwrap();
        } else if operation == "a move" {
            let export = pool(&folder).export().unwrap();
            folder = Folder::new();
            pool(&folder).import(&export).unwrap();
        }
        assert_fails(on("5").open(&folder.url()), Code::NoFreeWorker, &[]);

        let clock = ManualClock::at(before_ms);
        let open = || clock.builder().workers("5").acquire_timeout_ms(0).open(folder.url());
        assert_fails(open(), Code::NoFreeWorker, &[]);
        clock.set(now_ms() + 1);
        assert!(open().unwrap().next_id().unwrap() > last, "after {operation}");
    }
}

#[test]
fn a_full_tick_never_spills_past_the_claim() {
    let folder = Folder::new();
    // The second tick began a day ago, and lasts for a day more.
    let layout = format!("epoch={},tick={},time=8,sequence=1", now_ms() - 3 * DAY_MS, 2 * DAY_MS);
    let layout: Layout = layout.parse().unwrap();
    let backfill = Backfill::builder().layout(layout).open(&folder.url()).unwrap();
    let times = [layout.epoch_ms(); 5];
    assert_fails(backfill.fill(&times, &mut [0; 5]), Code::SequenceExhausted, &["at index 4"]);
}

#[test]
fn a_bad_time_is_named_by_its_index_before_anything_is_written() {
    let folder = Folder::new();
    let backfill = Backfill::open(&folder.url()).unwrap();
    for (time, mention) in [
        (1_551_675_967_123, "`epoch=2019-01-01`"),
        (now_ms() + DAY_MS, "a new backfill"),
        (T / 1000, "seconds"),
        (T * 1000, "milliseconds"),
        (u64::MAX, "milliseconds"),
    ] {
        let mut ids = [0; 3];
        let outcome = backfill.fill(&[T, T, time], &mut ids);
        assert_fails(outcome, Code::InvalidArgument, &["at index 2: ", mention]);
        assert_eq!(ids, [0; 3]);
    }
    assert_fails(backfill.fill(&[T], &mut [0; 2]), Code::InvalidArgument, &["length 1", "has 2"]);
}

#[test]
fn both_remedies_for_a_row_before_the_epoch_work() {
    let folder = Folder::new();
    let backfill = Backfill::open(&folder.url()).unwrap();
    assert_fails(backfill.at("2019-03-04"), Code::InvalidArgument, &["new `namespace`"]);
    backfill.at(backfill.layout().epoch_ms()).unwrap();

    let earlier = Backfill::builder().layout("epoch=2019-01-01".parse().unwrap());
    assert_fails(earlier.clone().open(&folder.url()), Code::LayoutMismatch, &[]);
    earlier.namespace("orders").open(&folder.url()).unwrap().at("2019-03-04").unwrap();
}

#[test]
fn a_lazy_backfill_touches_no_store_for_a_time_before_the_epoch() {
    let folder = Folder::new();
    let backfill = Backfill::builder().lazy(true).open(&folder.url()).unwrap();
    assert_fails(backfill.at("2019-03-04"), Code::InvalidArgument, &["epoch"]);
    assert!(!folder.file("marker").exists());
}

#[test]
fn a_layout_with_a_shard_needs_one_and_all_shards_share_a_sequence() {
    let (folder, layout) = (Folder::new(), "worker=8,sequence=8,shard=6".parse().unwrap());
    let backfill = Backfill::builder().layout(layout).lazy(true).open(&folder.url()).unwrap();
    assert_fails(backfill.at(T), Code::InvalidArgument, &["shard"]);
    assert_fails(backfill.fill(&[T], &mut [0]), Code::InvalidArgument, &["shard"]);
    assert_fails(backfill.at_in_shard(64, T), Code::InvalidArgument, &["0 to 63"]);
    assert_eq!(backfill.worker(), None);

    let mut ids = [backfill.at_in_shard(63, T).unwrap().into(); 300];
    backfill.fill_in_shard(5, &[T; 299], &mut ids[1..]).unwrap();
    assert_increasing(&ids);
    assert_eq!((ids[0] % 64, ids[299] % 64), (63, 5));
    assert_eq!(layout.decode(ids[299]).unwrap().timestamp_ms, T + 1);
}

#[test]
fn a_leaser_that_knows_no_past_is_refused() {
    assert_fails(Backfill::open("fixed:7"), Code::InvalidArgument, &["would repeat", "`workers`"]);
    assert_fails(Backfill::open("http://127.0.0.1:1"), Code::Unsupported, &[]);
}

#[test]
fn a_closed_backfill_mints_nothing() {
    let folder = Folder::new();
    let backfill = Backfill::open(&folder.url()).unwrap();
    backfill.close();
    assert_fails(backfill.at(T), Code::Closed, &[]);
    assert_fails(backfill.fill(&[T], &mut [0]), Code::Closed, &[]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_forked_child_claims_a_worker_of_its_own() {
    crate::alone::alone(|| {
        let folder = Folder::new();
        let backfill = on("0-2").open(&folder.url()).unwrap();
        let mint = || vec![u128::from(u64::from(backfill.at(T).unwrap()))];
        let in_child = || crate::process::spawn(mint).join();
        assert_distinct([mint(), in_child(), in_child(), mint()].concat());
    });
}

/// A store in memory that applies each write of a worker, and loses the replies to the first few.
#[derive(Default)]
struct Lossy {
    values: Mutex<BTreeMap<String, Vec<u8>>>,
    replies_to_lose: AtomicU32,
    clock_error_ms: u64,
}

impl Store for Lossy {
    fn session(&self) -> Result<Box<dyn Session + '_>, BoxError> {
        Ok(Box::new(self))
    }
}

impl Session for &Lossy {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        Ok(self.values.lock().unwrap().get(key.name).cloned())
    }

    fn list(&mut self, _: &str) -> Result<Vec<Entry>, BoxError> {
        let values = self.values.lock().unwrap();
        Ok(values.iter().map(|(name, value)| Entry::new(name.clone(), value.clone())).collect())
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        if self.read(key)?.as_deref() != old {
            return Ok(false);
        }
        self.values.lock().unwrap().insert(key.name.to_owned(), new.to_vec());
        if key.name != "marker" && self.replies_to_lose.load(SeqCst) > 0 {
            self.replies_to_lose.fetch_sub(1, SeqCst);
            return Err("the reply was lost".into());
        }
        Ok(true)
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        let store_ms = now_ms() - self.clock_error_ms;
        Ok(store_ms..=store_ms)
    }
}

#[test]
fn one_lost_reply_costs_no_worker() {
    let store = Lossy { replies_to_lose: 1.into(), ..Lossy::default() };
    assert_eq!(on("3").open_store(store).unwrap().worker(), Some(3));
}

#[test]
fn a_claim_that_was_never_confirmed_is_not_used_and_the_next_call_makes_another() {
    let store = Arc::new(Lossy { replies_to_lose: 2.into(), ..Lossy::default() });
    let backfill = on("0-1").lazy(true).open_store(store.clone()).unwrap();
    assert_fails(backfill.at(T), Code::StoreUnavailable, &[]);
    let unconfirmed = Pool::open_store(store, "default").unwrap().list().unwrap()[0].worker;
    assert_eq!(worker_of(backfill.at(T).unwrap()), 1 - unconfirmed);
}

#[test]
fn a_clock_that_is_far_from_the_stores_claims_nothing() {
    let store = Lossy { clock_error_ms: DAY_MS, ..Lossy::default() };
    assert_fails(Backfill::builder().open_store(store), Code::ClockSkew, &[]);
}
