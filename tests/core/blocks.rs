//! Counters, on a folder. The behaviour suite of `store-tests` runs them on every store.

use std::fs;

use snowmint::binding::{self, Generator};
use snowmint::{Blocks, BlocksBuilder, Code, Poll, Snowflake, Waiter};

use crate::support::*;

const MAX: u64 = i64::MAX as u64;

fn of_size(block_size: u64) -> BlocksBuilder {
    Blocks::builder().block_size(block_size)
}

fn take(blocks: &Blocks, count: usize) -> Vec<u64> {
    (0..count).map(|_| blocks.next_id().unwrap()).collect()
}

/// How many numbers the store has given out, once `blocks` fetches no more.
fn taken(folder: &Folder, blocks: &Blocks) -> u64 {
    until(|| blocks.is_finished());
    let record = fs::read_to_string(folder.file("counter-t")).unwrap();
    record.lines().find_map(|line| line.strip_prefix("taken=")).unwrap().parse().unwrap()
}

#[test]
fn one_holder_counts_densely_across_blocks() {
    let folder = Folder::new();
    let blocks = of_size(7).open(&folder.url(), "t").unwrap();
    let mut numbers = take(&blocks, 30);
    numbers.resize(100, 0);
    blocks.fill(&mut numbers[30..]).unwrap();
    assert_eq!(numbers, Vec::from_iter(1..=100));
}

#[test]
fn the_next_block_is_fetched_once_a_tenth_is_used() {
    let folder = Folder::new();
    let blocks = Blocks::open(&folder.url(), "t").unwrap();
    take(&blocks, 99);
    assert_eq!(taken(&folder, &blocks), 1000);
    take(&blocks, 1);
    assert_eq!(taken(&folder, &blocks), 2000);
}

#[test]
fn a_ticket_server_never_fetches_ahead() {
    let folder = Folder::new();
    let [a, b] = [(); 2].map(|()| of_size(1).open(&folder.url(), "t").unwrap());
    assert_eq!(taken(&folder, &a), 0);
    assert_eq!([&a, &b, &b, &a].map(|blocks| blocks.next_id().unwrap()), [1, 2, 3, 4]);
    a.fill(&mut [0; 500]).unwrap();
    assert_eq!(taken(&folder, &a), 504);

    let each = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| take(&a, 25))).map(|thread| thread.join().unwrap())
    });
    assert_distinct(each.concat());
    assert_eq!(taken(&folder, &a), 604);
}

#[test]
fn two_stores_are_the_odd_and_even_pair() {
    let (odd, even) = (Folder::new(), Folder::new());
    let open = |folder: &Folder, start| of_size(2).start(start).step(2).open(&folder.url(), "t");
    assert_eq!(take(&open(&odd, 1).unwrap(), 5), [1, 3, 5, 7, 9]);
    assert_eq!(take(&open(&even, 2).unwrap(), 5), [2, 4, 6, 8, 10]);
    assert_fails(open(&odd, 2), Code::InvalidArgument, &["`start` 1 and `step` 2"]);
    assert_fails(of_size(1).open(&odd.url(), "t"), Code::InvalidArgument, &["not 1 and 1"]);
}

#[test]
fn a_counter_at_its_end_refuses_and_never_wraps() {
    for (block_size, step) in [(1, 1), (2, 3), (MAX, MAX / 2)] {
        let folder = Folder::new();
        let open = || of_size(block_size).start(MAX - 2 * step).step(step).open(&folder.url(), "t");
        let blocks = open().unwrap();
        assert_eq!(take(&blocks, 3), [MAX - 2 * step, MAX - step, MAX]);
        for blocks in [&blocks, &blocks, &open().unwrap()] {
            assert_fails(blocks.next_id(), Code::CounterExhausted, &["\"t\""]);
        }
    }
}

#[test]
fn try_next_and_an_event_loop_start_a_fetch_and_never_wait() {
    let folder = Folder::new();
    let blocks = of_size(1).lazy(true).open(&folder.url(), "t").unwrap();
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 0);
    assert_eq!(blocks.try_next_id().unwrap(), None);
    assert_eq!(taken(&folder, &blocks), 1);
    assert_eq!(blocks.try_next_id().unwrap(), Some(1));

    let briefly = || blocks.poll(1, &mut binding::waiter_for_clock_only());
    assert_fails(briefly(), Code::LeaseExpired, &["asynchronous"]);
    assert_eq!(taken(&folder, &blocks), 2);
    assert!(matches!(briefly(), Ok(Poll::Ready(run)) if run.first() == 2));
}

#[test]
fn a_newcomer_does_not_take_the_number_that_an_earlier_call_waits_for() {
    let folder = Folder::new();
    let blocks = of_size(1).open(&folder.url(), "t").unwrap();
    let [mut first, mut cancelled] = [(); 2].map(|()| Waiter::new());
    let poll = |waiter: &mut _| blocks.poll(1, waiter).unwrap();
    assert!(matches!(poll(&mut first), Poll::Wait(_)));
    assert_eq!(taken(&folder, &blocks), 1);
    assert!(matches!(poll(&mut cancelled), Poll::Wait(_)));
    assert!(matches!(poll(&mut first), Poll::Ready(run) if run.first() == 1));

    assert_eq!(taken(&folder, &blocks), 2);
    drop(cancelled);
    assert_eq!(blocks.try_next_id().unwrap(), Some(2));
}

#[test]
fn a_holder_raises_a_counter_that_was_rolled_back_or_wiped() {
    let folder = Folder::new();
    let blocks = of_size(1).open(&folder.url(), "t").unwrap();
    let backup = fs::read(folder.file("counter-t")).unwrap();
    take(&blocks, 3);
    fs::write(folder.file("counter-t"), backup).unwrap();
    assert_eq!(take(&blocks, 1), [4]);
    fs::remove_dir_all(folder.file("")).unwrap();
    assert_eq!(take(&blocks, 1), [5]);
    assert_eq!(take(&Blocks::open(&folder.url(), "t").unwrap(), 1), [6]);
}

#[test]
fn a_damaged_counter_is_never_taken_for_a_new_one() {
    let folder = Folder::new();
    for name in ["t", "u"] {
        Blocks::open(&folder.url(), name).unwrap().close();
    }
    let [whole, other] = ["counter-t", "counter-u"].map(|it| fs::read(folder.file(it)).unwrap());
    let garbled = String::from_utf8_lossy(&whole).replace("taken=1000", "taken=0000");
    for damaged in [&[][..], &whole[..whole.len() - 2], garbled.as_bytes(), &other] {
        fs::write(folder.file("counter-t"), damaged).unwrap();
        assert_fails(Blocks::open(&folder.url(), "t"), Code::StoreCorrupt, &["\"t\"", "`start`"]);
        assert_eq!(fs::read(folder.file("counter-t")).unwrap(), damaged);
    }
}

#[test]
fn names_stay_text_and_counters_have_no_layout() {
    let folder = Folder::new();
    let longest = "É".repeat(40);
    for name in ["t", "T", "../t", "t.lock", "marker", "worker-0", "a=b %41", &longest] {
        assert_eq!(take(&Blocks::open(&folder.url(), name).unwrap(), 1), [1], "{name}");
    }
    assert_eq!(take(&Blocks::builder().namespace("b").open(&folder.url(), "t").unwrap(), 1), [1]);
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
    Snowflake::builder().layout("discord".parse().unwrap()).open(folder.url()).unwrap();
}

#[test]
fn bad_arguments_and_a_closed_counter_are_refused() {
    let folder = Folder::new();
    let url = &folder.url();
    for (opened, mention) in [
        (of_size(0).open(url, "t"), "`block_size`"),
        (Blocks::builder().step(0).open(url, "t"), "`step`"),
        (Blocks::builder().start(MAX + 1).open(url, "t"), "`start`"),
        (Blocks::builder().namespace("").open(url, "t"), "namespace"),
        (Blocks::open(url, ""), "name"),
        (Blocks::open(url, "a\nb"), "name"),
        (Blocks::open("fixed:7", "t"), "name a store"),
    ] {
        assert_fails(opened, Code::InvalidArgument, &[mention]);
    }
    let blocks = Blocks::open(url, "t").unwrap();
    blocks.close();
    assert_fails(blocks.next_id(), Code::Closed, &[]);
}
