//! Pools in a folder, under the rules that only Windows has.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::thread;
use std::time::Duration;

use snowmint::store::Pool;
use snowmint::{Blocks, Code, Snowflake};

use crate::support::*;

const SHARE_NOTHING: u32 = 0;
const SHARE_READ: u32 = 1;

/// The next number of a counter, which takes a read and a write of its record.
fn take_number(folder: &Folder) -> snowmint::Result<u64> {
    Blocks::builder().block_size(1).open(&folder.url(), "tickets")?.next_id()
}

/// Opens a file as a virus scanner or a backup does.
fn hold(folder: &Folder, name: &str, sharing: u32) -> File {
    File::options().read(true).share_mode(sharing).open(folder.file(name)).unwrap()
}

/// Runs `action`, and a moment after its start `end_obstacle`.
fn with_brief_obstacle<T>(end_obstacle: impl FnOnce() + Send, action: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(80));
            end_obstacle();
        });
        action()
    })
}

#[test]
fn a_file_that_another_program_holds_for_a_moment_fails_no_call() {
    let folder = Folder::new();
    let mut last = take_number(&folder).unwrap();
    for name in ["counter-tickets", "counter-tickets.lock", "counter-tickets.tmp"] {
        for sharing in [SHARE_NOTHING, SHARE_READ] {
            fs::write(folder.file("counter-tickets.tmp"), "left by a crash").unwrap();
            let held = hold(&folder, name, sharing);
            let number = with_brief_obstacle(|| drop(held), || take_number(&folder));
            assert_eq!(number.unwrap(), last + 1, "{name}, sharing {sharing}");
            last += 1;
        }
    }
}

#[test]
fn a_record_that_stays_open_fails_the_call_and_loses_nothing() {
    let folder = Folder::new();
    assert_eq!(take_number(&folder).unwrap(), 1);
    let held = hold(&folder, "counter-tickets", SHARE_READ);
    assert_fails(take_number(&folder), Code::StoreUnavailable, &["holds its files open"]);
    drop(held);
    assert_eq!(take_number(&folder).unwrap(), 2);
}

#[test]
fn a_record_that_a_rename_hides_for_a_moment_is_still_listed() {
    let folder = Folder::new();
    drop(Snowflake::builder().workers("7").open(folder.url()).unwrap());
    let (record, draft) = (folder.file("worker-7"), folder.file("worker-7.tmp"));
    let lock = File::open(folder.file("worker-7.lock")).unwrap();
    lock.lock().unwrap();
    fs::rename(&record, &draft).unwrap();
    let end_write = move || {
        fs::rename(draft, record).unwrap();
        drop(lock);
    };
    let pool = Pool::open(&folder.url(), "default").unwrap();
    let listed = with_brief_obstacle(end_write, || pool.list().unwrap());
    assert_eq!(Vec::from_iter(listed.iter().map(|entry| entry.worker)), [7]);
}

#[test]
fn every_spelling_of_a_folder_is_one_pool() {
    let folder = Folder::new();
    let open = |url: &str| Snowflake::builder().workers("0").acquire_timeout_ms(0).open(url);
    let _held = Snowflake::builder().workers("0").permanent(true).open(folder.url()).unwrap();
    let path = folder.0.path().display().to_string();
    let with_slashes = path.replace('\\', "/");
    for url in [
        format!("file:///{with_slashes}"),
        format!("file://localhost/{with_slashes}/"),
        format!("file:///{}", with_slashes.replace(':', "%3A")),
        format!("file:{}", path.to_uppercase()),
    ] {
        assert_fails(open(&url), Code::NoFreeWorker, &[]);
    }
}

#[test]
fn a_folder_without_a_drive_is_refused_with_an_example_that_has_one() {
    for url in ["file:///var/lib/ids", "file:///C:ids", "file://server/share"] {
        assert_fails(Snowflake::open(url), Code::InvalidArgument, &["file:///C:/"]);
    }
}

#[test]
fn a_counter_may_have_any_name_that_windows_reserves_or_alters() {
    let folder = Folder::new();
    let longer_than_max_path = "?".repeat(80);
    for name in ["con", "NUL", "nul", "a", "a.", "a ", "a:b", "a.lock", "*", &longer_than_max_path]
    {
        let counter = Blocks::builder().namespace(name).open(&folder.url(), name).unwrap();
        assert_eq!(counter.next_id().unwrap(), 1, "{name:?} met another counter");
    }
}
