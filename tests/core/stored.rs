//! What the releases have stored, which every later release must open and continue.

use std::fs;
use std::path::{Path, PathBuf};

use snowmint::store::Export;
use snowmint::{Backfill, Blocks, BlocksBuilder, Code, Layout, Snowflake};

use crate::support::*;

/// The files of `tests/stored` stand for what a release wrote. They must never be changed.
fn path_of(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/stored").join(name)
}

/// A copy of a stored pool.
fn stored(name: &str) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.file("")).unwrap();
    for entry in path_of(name).join("ns-default").read_dir().unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.file(entry.file_name().to_str().unwrap())).unwrap();
    }
    folder
}

/// A new pool, into which a stored export was imported.
fn imported(name: &str) -> Folder {
    let (folder, text) = (Folder::new(), fs::read_to_string(path_of(name)).unwrap());
    pool(&folder).import(&Export::parse(&text).unwrap()).unwrap();
    folder
}

/// Leases `worker` as soon as it is free, which must be after `reserved_until_ms` and no sooner.
#[track_caller]
fn open_just_after(
    reserved_until_ms: u64,
    folder: &Folder,
    layout: Layout,
    worker: &str,
) -> Snowflake {
    let at = |ms| {
        let builder = ManualClock::at(ms).builder().layout(layout).workers(worker);
        builder.acquire_timeout_ms(0).open(folder.url())
    };
    assert_fails(at(reserved_until_ms), Code::NoFreeWorker, &[]);
    at(reserved_until_ms + 1).unwrap()
}

#[test]
fn a_pool_of_format_1_opens_whole() {
    let folder = stored("format-1");
    assert_eq!(states(&folder), [(1, "free"), (2, "free"), (3, "permanent")]);
    for (worker, reserved_until_ms) in [("1", T + 20), ("2", T + 3000)] {
        open_just_after(reserved_until_ms, &folder, Layout::default(), worker).next_id().unwrap();
    }
    let permanent = Snowflake::builder().workers("3").acquire_timeout_ms(0).open(folder.url());
    assert_fails(permanent, Code::NoFreeWorker, &[]);
    let tickets = Blocks::builder().step(2).open(&folder.url(), "tickets").unwrap();
    assert_eq!(tickets.next_id().unwrap(), 2001);
}

#[test]
fn a_pool_with_a_shard_opens_whole_and_so_does_its_export() {
    // The last ID that the command printed.
    const LAST: u64 = 59_069_222_268_979_909;
    let layout = "worker=8,sequence=8,shard=6".parse().unwrap();
    for folder in [stored("format-2/shard"), imported("format-2/shard.export")] {
        assert_eq!(states(&folder), [(1, "free")]);
        assert_fails(Snowflake::open(folder.url()), Code::LayoutMismatch, &["shard=6"]);
        let ids = open_just_after(T + 42, &folder, layout, "1");
        assert!(u64::from(ids.next_in_shard(0).unwrap()) > LAST);
    }
}

#[test]
fn workers_that_ran_ahead_or_were_backfilled_open_whole() {
    // The last ID that worker 1 printed, 2 seconds ahead of its clock.
    const LAST: u64 = 14_421_198_895_105;
    let (folder, layout) = (stored("format-2/ahead"), "sequence=0".parse().unwrap());
    assert_eq!(states(&folder), [(1, "free"), (2, "free"), (3, "free")]);
    let backfill = Backfill::builder().layout(layout).workers("3").open(&folder.url());
    assert_fails(backfill, Code::NoFreeWorker, &[]);

    // An import writes a record anew, from what it has understood of it.
    let copy = Folder::new();
    pool(&copy).import(&pool(&folder).export().unwrap()).unwrap();
    assert!(fs::read_to_string(copy.file("worker-2")).unwrap().contains("\nmax_ahead_ms=60000\n"));

    let first = |ms, worker| open_just_after(ms, &folder, layout, worker).next_id().unwrap();
    assert!(u64::from(first(T + 2046, "1")) > LAST);
    for (worker, until_ms) in [("2", T + 120_004), ("3", T + 6)] {
        assert_eq!(layout.decode(first(until_ms, worker)).unwrap().timestamp_ms, until_ms + 1);
    }
}

#[test]
fn counters_over_two_stores_open_whole_and_so_does_an_export_of_one_store() {
    for first in [stored("format-2/counter-1"), imported("format-2/counter-1.export")] {
        let stores = [first, stored("format-2/counter-2")];
        for (folder, place, greatest) in
            [(&stores[0], "1 of 2", 1231), (&stores[1], "2 of 2", 1174)]
        {
            let listed = pool(folder).counters().unwrap();
            assert_eq!(Vec::from_iter(listed.iter().map(|it| it.greatest)), [None, Some(greatest)]);
            assert!(listed.iter().all(|it| it.place.unwrap().to_string() == place));
        }
        let next_two = |builder: BlocksBuilder, name| {
            let urls = stores.each_ref().map(Folder::url);
            let blocks = builder.block_size(1).open_several(&urls, name).unwrap();
            [(); 2].map(|()| blocks.next_id().unwrap())
        };
        // Each store goes on one stride of 6 above its greatest.
        assert_eq!(next_two(Blocks::builder().step(3), "tickets"), [1180, 1237]);
        // One store had joined the set, and the other had only been proposed.
        assert_eq!(next_two(Blocks::builder().start(501), "orders"), [501, 502]);
    }
}

#[test]
fn a_newer_format_is_unsupported_and_never_overwritten() {
    let folder = stored("format-1");
    let newer = |kind: &str| {
        let body = format!("snowmint={kind}\nformat=3\n");
        format!("{body}crc32={:08x}\n", crc32fast::hash(body.as_bytes()))
    };
    let pool = pool(&folder);
    for (name, kind, worker) in [("worker-1", "lease", 1), ("marker", "marker", 2)] {
        fs::write(folder.file(name), newer(kind)).unwrap();
        let opened = Snowflake::builder().workers(worker.to_string()).open(folder.url());
        assert_fails(opened, Code::Unsupported, &["format 3", "upgrade"]);
        assert_fails(pool.release(worker, true), Code::Unsupported, &[]);
    }
}
