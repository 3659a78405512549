//! Pools in a folder.

use std::fs::{self, File};
use std::path::Path;

use snowmint::store::Pool;
use snowmint::{Builder, Code, Snowflake};

use crate::support::*;

fn only(workers: &str) -> Builder {
    Snowflake::builder().workers(workers)
}

#[test]
fn a_generator_for_each_call_gives_increasing_ids_without_waiting_out_a_span() {
    let folder = Folder::new();
    // A span that was not released would outlast the time-out.
    let builder = only("0").lease_ttl_ms(10_000).acquire_timeout_ms(5000);
    let mint = |_| builder.clone().open(folder.url()).unwrap().next_id().unwrap();
    assert_increasing(&(0..2000).map(mint).collect::<Vec<_>>());
}

#[test]
fn the_third_generator_on_two_workers_is_refused() {
    let folder = Folder::new();
    let builder = only("0-1").lease_ttl_ms(10_000).acquire_timeout_ms(100);
    let open = || builder.clone().open(folder.url());
    let held = [open().unwrap(), open().unwrap()];
    assert_eq!(held.iter().map(|ids| 1 << ids.stats().worker.unwrap()).sum::<u64>(), 0b11);
    assert_fails(open(), Code::NoFreeWorker, &["0-1", "\"default\"", "frees in", "leases list"]);
}

#[test]
fn a_worker_that_frees_after_the_time_out_is_not_waited_for() {
    let folder = Folder::new();
    let _held = only("0").permanent(true).open(folder.url()).unwrap();
    let a_day = only("0").acquire_timeout_ms(86_400_000);
    assert_fails(a_day.open(folder.url()), Code::NoFreeWorker, &[]);
}

#[test]
fn racing_opens_share_out_a_pool_exactly() {
    let folder = Folder::new();
    let held = std::thread::scope(|scope| {
        let open = || only("0-15").lease_ttl_ms(10_000).open(folder.url()).unwrap();
        [(); 16].map(|()| scope.spawn(open)).map(|thread| thread.join().unwrap())
    });
    assert_distinct(held.iter().map(|ids| ids.stats().worker).collect());
}

#[test]
fn a_holder_whose_worker_was_taken_mints_nothing_more_on_it() {
    let (slow, fast, folder) = (ManualClock::at(T), ManualClock::at(T + 60_000), Folder::new());
    let paused = slow.builder().workers("5").acquire_timeout_ms(0).open(folder.url()).unwrap();
    paused.next_id().unwrap();
    let successor = fast.builder().workers("5").open(folder.url()).unwrap();
    let theirs = successor.next_id().unwrap();
    slow.set(T + 60_000);
    assert_fails(paused.next_id(), Code::LeaseExpired, &["no_free_worker"]);

    drop(successor);
    slow.set(T + 60_001);
    assert!(eventually(|| paused.next_id().ok()) > theirs);
}

#[test]
fn another_layout_is_refused_but_another_name_or_split_is_not() {
    let folder = Folder::new();
    let open = |spec: &str| Snowflake::builder().layout(spec.parse().unwrap()).open(folder.url());
    open("discord").unwrap();
    open("epoch=2015-01-01,time=42,datacenter=2").unwrap();
    for other in ["tick=2", "time=41", "worker=9", "sequence=11", "order=sequence-worker"] {
        assert_fails(open(&format!("discord,{other}")), Code::LayoutMismatch, &[other]);
    }
    assert_fails(open("tsid"), Code::LayoutMismatch, &["1420070400000"]);
}

#[test]
fn a_damaged_record_is_never_taken_and_does_not_stop_the_pool() {
    let folder = Folder::new();
    drop(only("0").open(folder.url()).unwrap());
    drop(only("2").open(folder.url()).unwrap());
    let whole = fs::read(folder.file("worker-0")).unwrap();
    let cut_short = (0..whole.len()).map(|length| whole[..length].to_vec());
    let garbled = (0..whole.len()).map(|place| {
        let mut bytes = whole.clone();
        bytes[place] ^= 1;
        bytes
    });
    let misplaced = ["worker-2", "marker"].map(|name| fs::read(folder.file(name)).unwrap());
    for damaged in cut_short.chain(garbled).chain(misplaced) {
        fs::write(folder.file("worker-0"), &damaged).unwrap();
        assert_fails(only("0").open(folder.url()), Code::StoreCorrupt, &["worker 0", "--force"]);
        assert_eq!(fs::read(folder.file("worker-0")).unwrap(), damaged);
    }
    for _ in 0..20 {
        assert_eq!(only("0-1").open(folder.url()).unwrap().stats().worker, Some(1));
    }
    let pool = Pool::open(&folder.url(), "default").unwrap();
    assert_fails(pool.release(0, false), Code::StoreCorrupt, &[]);
    assert!(pool.release(0, true).unwrap().forced);
    assert_eq!(states(&folder)[0], (0, "released"));
}

#[test]
fn a_holder_whose_record_is_damaged_moves_to_another_worker() {
    let folder = Folder::new();
    let ids = only("0-1").lease_ttl_ms(200).open(folder.url()).unwrap();
    let (before, first) = (ids.next_id().unwrap(), ids.stats().worker.unwrap());
    until(|| {
        fs::write(folder.file(&format!("worker-{first}")), "").unwrap();
        ids.stats().worker == Some(1 - first)
    });
    assert!(ids.next_id().unwrap() > before);
}

#[test]
fn a_holder_whose_folder_is_wiped_leases_afresh() {
    let folder = Folder::new();
    let ids = only("0").lease_ttl_ms(200).open(folder.url()).unwrap();
    let before = ids.next_id().unwrap();
    fs::rename(folder.file(""), folder.0.path().join("wiped")).unwrap();
    until(|| ids.stats().renewal_failures > 0 && folder.file("worker-0").exists());
    assert!(eventually(|| ids.next_id().ok()) > before);
}

#[test]
fn a_stuck_writer_blocks_one_worker_and_not_the_pool() {
    let folder = Folder::new();
    drop(only("0").open(folder.url()).unwrap());
    let lock = File::open(folder.file("worker-0.lock")).unwrap();
    lock.lock().unwrap();
    for _ in 0..6 {
        assert_eq!(only("0-1").open(folder.url()).unwrap().stats().worker, Some(1));
    }
    assert_fails(only("0").acquire_timeout_ms(0).open(folder.url()), Code::NoFreeWorker, &[]);
}

#[test]
fn no_namespace_leaves_the_folder_or_meets_another() {
    let outer = Folder::new();
    let root = outer.0.path().join("a b%/ids");
    let url = format!("FILE://{}/a%20b%/ids", outer.0.path().display());
    let names = ["../x", "..", ".", "/etc", "a/b", "a%2Fb", "a\\b", "A", "a", "ä", "nul", " "];
    let open = |name: &str| only("0").namespace(name).acquire_timeout_ms(0).open(&url);
    let _held = names.map(|name| open(name).unwrap());
    let count = |folder: &Path| folder.read_dir().unwrap().count();
    assert_eq!([outer.0.path(), root.parent().unwrap(), &root].map(count), [1, 1, names.len()]);

    open(&"/".repeat(80)).unwrap();
    for refused in ["a\nb", "a\0", &"x".repeat(81)] {
        assert_fails(open(refused), Code::InvalidArgument, &["namespace"]);
    }
}

#[test]
fn the_name_in_the_stats_leads_to_the_same_folder() {
    let url = format!("{}/ids%3F%20", Folder::new().url());
    assert_eq!(Snowflake::builder().lazy(true).open(&url).unwrap().stats().leaser, url);
}

#[test]
fn a_folder_that_is_relative_or_a_file_is_refused() {
    for url in ["file://ids", "file:ids", "file://", "file", "file:///a%00"] {
        assert_fails(Snowflake::open(url), Code::InvalidArgument, &["three slashes"]);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    let quoted = path.escape_debug().to_string();
    assert_fails(Snowflake::open(format!("file://{path}")), Code::StoreUnavailable, &[&quoted]);
}

#[test]
fn a_far_future_record_is_skipped_and_shown_and_only_force_lowers_it() {
    let (clock, folder) = (ManualClock::at(now_ms() + 3_600_000), Folder::new());
    clock.builder().workers("0").open(folder.url()).unwrap().next_id().unwrap();
    assert_fails(only("0").open(folder.url()), Code::NoFreeWorker, &[]);
    assert_eq!(states(&folder), [(0, "far_future")]);

    let (pool, before) = (Pool::open(&folder.url(), "default").unwrap(), now_ms());
    assert_fails(pool.release(0, false), Code::InvalidArgument, &["--force"]);
    let until_ms = pool.release(0, true).unwrap().reserved_until.as_ms();
    assert!((before..=now_ms()).contains(&(until_ms - 10_000)));
}

#[test]
fn a_permanent_worker_needs_its_store_only_once() {
    let (clock, folder) = (ManualClock::at(T), Folder::new());
    let ids = clock.builder().permanent(true).open(folder.url()).unwrap();
    fs::remove_dir_all(folder.file("")).unwrap();
    clock.set(ids.layout().end_ms());
    assert_eq!(time_of(ids.next_id().unwrap()), ids.layout().end_ms());
    assert!(!folder.file("").exists());
}
