//! The algorithm's rules, on a real folder whose replies can be lost or overtaken.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::FileStore;
use crate::error::{BoxError, Result, error};
use crate::id::block::Block;
use crate::store::record::Record;
use crate::store::*;
use crate::{Layout, Lease, LeaseRequest, Leaser};

const T: u64 = 1_718_150_400_000;
const KEY: Key = Key::new("default", "worker-0");

#[derive(Default)]
struct Faults {
    lost_replies: AtomicU32,
    writes: AtomicU32,
    /// Runs between a read and the write that it led to.
    overtaker: Mutex<Option<Box<dyn FnOnce() + Send>>>,
}

struct Faulty(FileStore, Arc<Faults>);

impl Store for Faulty {
    fn session(&self) -> Result<Box<dyn Session + '_>, BoxError> {
        Ok(Box::new(self))
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

impl Session for &Faulty {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        self.0.session()?.read(key)
    }

    fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
        self.0.session()?.list(namespace)
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        let overtaker = self.1.overtaker.lock().unwrap().take();
        overtaker.into_iter().for_each(|overtake| overtake());
        let swapped = self.0.session()?.compare_and_swap(key, old, new)?;
        self.1.writes.fetch_add(1, SeqCst);
        match self.1.lost_replies.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
            Ok(_) => Err(error!(StoreUnavailable, "timed out").into()),
            Err(_) => Ok(swapped),
        }
    }

    /// Slow and coarse, as a network store's may be.
    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        std::thread::sleep(Duration::from_millis(100));
        Ok(T + 1000..=T + 1999)
    }
}

struct Rig {
    folder: tempfile::TempDir,
    leaser: Arc<StoreLeaser>,
    faults: Arc<Faults>,
}

fn files(folder: &tempfile::TempDir) -> FileStore {
    FileStore::from_url(folder.path().to_str().unwrap()).unwrap()
}

fn request(now_ms: u64, until_ms: u64) -> LeaseRequest {
    let (namespace, layout) = ("default".into(), Layout::default().to_string());
    LeaseRequest {
        workers: vec![(0, 0)],
        now_ms,
        until_ms,
        namespace,
        layout,
        max_clock_skew_ms: 0,
    }
}

impl Rig {
    /// With worker 0 leased from T to T + 100.
    fn new() -> (Self, Lease) {
        let (folder, faults) = (tempfile::tempdir().unwrap(), Arc::<Faults>::default());
        let store = Box::new(Faulty(files(&folder), faults.clone()));
        let leaser = Arc::new(StoreLeaser::new(store, "default", Layout::default()));
        let lease = leaser.acquire(&request(T, T + 100)).unwrap().unwrap();
        (Self { folder, leaser, faults }, lease)
    }

    fn reserved_until_ms(&self) -> u64 {
        let bytes = files(&self.folder).session().unwrap().read(KEY).unwrap().unwrap();
        Record::decode(0, &bytes).unwrap().reserved_until_ms
    }

    /// Has a rival take the worker, from T + 500 to T + 600, just before the next write.
    fn overtake(&self) {
        let rival = self.leaser.clone();
        let take = move || drop(rival.acquire(&request(T + 500, T + 600)).unwrap().unwrap());
        *self.faults.overtaker.lock().unwrap() = Some(Box::new(take));
    }
}

#[test]
fn a_worker_is_free_only_after_its_last_reserved_millisecond() {
    let (rig, _) = Rig::new();
    assert!(rig.leaser.acquire(&request(T + 100, T + 200)).is_err());
    let next = rig.leaser.acquire(&request(T + 101, T + 200)).unwrap().unwrap();
    assert_eq!((next.not_before_ms, next.not_after_ms), (T + 101, T + 200));
}

#[test]
fn a_new_span_does_not_reach_back_into_a_tick_that_the_old_one_touched() {
    let folder = tempfile::tempdir().unwrap();
    let layout = "tick=10,time=38".parse().unwrap();
    let leaser = StoreLeaser::new(Box::new(files(&folder)), "default", layout);
    let start = |now_ms| leaser.acquire(&request(now_ms, now_ms + 100)).unwrap().unwrap();
    assert_eq!([T + 3, T + 107].map(|now_ms| start(now_ms).not_before_ms), [T, T + 104]);
}

#[test]
fn a_renewal_on_a_clock_that_fell_back_lowers_nothing() {
    let (rig, lease) = Rig::new();
    let renewed = rig.leaser.renew(&lease, &request(T - 500, T - 400)).unwrap().unwrap();
    assert_eq!((renewed.not_after_ms, rig.reserved_until_ms()), (T + 100, T + 100));
}

#[test]
fn a_release_keeps_the_last_tick_and_the_spans_start() {
    for (last_used_ms, expected_ms) in [(T + 40, T + 40), (T - 40, T), (u64::MAX, T + 100)] {
        let (rig, lease) = Rig::new();
        rig.leaser.release(&lease, last_used_ms).unwrap();
        assert_eq!(rig.reserved_until_ms(), expected_ms);
        assert_eq!(rig.leaser.renew(&lease, &request(T, T + 900)).unwrap(), None);
    }
}

#[test]
fn a_write_that_a_rival_overtook_changes_nothing() {
    let calls: [fn(&StoreLeaser, &Lease); 3] = [
        |leaser, _| assert!(leaser.acquire(&request(T + 500, T + 900)).is_err()),
        |leaser, lease| assert_eq!(leaser.renew(lease, &request(T, T + 900)).unwrap(), None),
        |leaser, lease| leaser.release(lease, T).unwrap(),
    ];
    for call in calls {
        let (rig, lease) = Rig::new();
        rig.overtake();
        call(&rig.leaser, &lease);
        assert_eq!(rig.reserved_until_ms(), T + 600);
    }
}

#[test]
fn a_write_whose_reply_was_lost_counts_only_once_it_is_written_again() {
    let (rig, _) = Rig::new();
    rig.faults.writes.store(0, SeqCst);
    rig.faults.lost_replies.store(1, SeqCst);
    let lease = rig.leaser.acquire(&request(T + 200, T + 300)).unwrap().unwrap();
    assert_eq!(rig.faults.writes.load(SeqCst), 2);

    rig.faults.lost_replies.store(1, SeqCst);
    assert!(rig.leaser.renew(&lease, &request(T + 200, T + 400)).is_err());
    assert!(rig.leaser.renew(&lease, &request(T + 200, T + 400)).unwrap().is_some());
    assert_eq!(rig.faults.writes.load(SeqCst), 4);

    rig.faults.lost_replies.store(2, SeqCst);
    assert!(rig.leaser.acquire(&request(T + 500, T + 600)).is_err());
}

#[test]
fn a_record_that_was_rolled_back_or_a_new_marker_loses_the_lease() {
    let (rig, lease) = Rig::new();
    let record = rig.folder.path().join("ns-default/worker-0");
    let backup = std::fs::read(&record).unwrap();
    let lease = rig.leaser.renew(&lease, &request(T, T + 200)).unwrap().unwrap();
    std::fs::write(record, backup).unwrap();
    assert_eq!(rig.leaser.renew(&lease, &request(T, T + 300)).unwrap(), None);

    let (rig, lease) = Rig::new();
    std::fs::remove_file(rig.folder.path().join("ns-default/marker")).unwrap();
    assert!(rig.leaser.acquire(&request(T, T + 100)).is_err());
    assert_eq!(rig.leaser.renew(&lease, &request(T, T + 300)).unwrap(), None);
}

#[test]
fn a_label_stays_text_and_no_two_writes_are_equal() {
    let record = Record {
        worker: 0,
        holder: None,
        span_start_ms: T,
        reserved_until_ms: T,
        written_at_ms: T,
        label: "ü%41\nholder=x\r\ncrc32=0".into(),
    };
    assert_eq!(Record::decode(0, &record.encode().unwrap()).unwrap(), record);
    assert_ne!(record.encode().unwrap(), record.encode().unwrap());
}

#[test]
fn neither_a_slow_answer_nor_a_coarse_clock_is_skew() {
    let (rig, lease) = Rig::new();
    let renew_at = |now_ms| {
        rig.leaser.renew(&lease, &LeaseRequest { max_clock_skew_ms: 10, ..request(now_ms, now_ms) })
    };
    let accepted = [T - 600_000, T + 900, T + 2009, T + 2010].map(|ms| renew_at(ms).is_ok());
    assert_eq!(accepted, [false, true, true, false]);
}

#[test]
fn a_renewal_notes_its_clock_and_loses_a_damaged_record_at_once() {
    let (rig, lease) = Rig::new();
    rig.leaser.renew(&lease, &request(T + 50, T + 200)).unwrap().unwrap();
    let path = rig.folder.path().join("ns-default/worker-0");
    assert_eq!(Record::decode(0, &std::fs::read(&path).unwrap()).unwrap().written_at_ms, T + 50);
    std::fs::write(path, "garbled").unwrap();
    assert_eq!(rig.leaser.renew(&lease, &request(T + 60, T + 300)).unwrap(), None);
}

#[test]
fn a_full_pool_says_when_its_next_worker_frees() {
    let (rig, _) = Rig::new();
    let full = rig.leaser.acquire_for(None, &request(T + 30, T + 200)).unwrap_err();
    assert_eq!(full.retry_after_ms(), Some(71));
}

#[test]
fn a_counter_that_a_rival_overtook_tries_again_only_if_it_may() {
    let (rig, _) = Rig::new();
    let counter = |store| Counter::new(store, "default", "t", Series { start: 1, step: 1 });
    let ours = counter(Box::new(Faulty(files(&rig.folder), rig.faults.clone())) as Box<dyn Store>);
    let overtaken = |try_again: bool| {
        let rival = counter(Box::new(files(&rig.folder)));
        let take = move || assert_eq!(rival.reserve(10, || false).unwrap().count, 10);
        *rig.faults.overtaker.lock().unwrap() = Some(Box::new(take));
        ours.reserve(5, || try_again).map_err(|error| error.code())
    };
    assert_eq!(overtaken(false), Err(crate::Code::StoreUnavailable));
    assert_eq!(overtaken(true), Ok(Block { first: 21, step: 1, count: 5 }));
}
