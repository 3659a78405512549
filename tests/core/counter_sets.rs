//! Counters over several folders. The store suite kills real servers under one.

use std::fs;

use snowmint::store::{Export, Pool};
use snowmint::{Blocks, BlocksBuilder, Code};

use crate::support::*;

fn folders<const N: usize>() -> [Folder; N] {
    [(); N].map(|()| Folder::new())
}

fn open_with(builder: BlocksBuilder, set: &[&Folder]) -> snowmint::Result<Blocks> {
    builder.open_several(&Vec::from_iter(set.iter().map(|folder| folder.url())), "t")
}

fn open(set: &[&Folder]) -> snowmint::Result<Blocks> {
    open_with(Blocks::builder().block_size(1), set)
}

fn take(blocks: &Blocks, count: usize) -> Vec<u64> {
    (0..count).map(|_| blocks.next_id().unwrap()).collect()
}

fn advance(set: &[&Folder], above: u64, replace_lost: bool) -> snowmint::Result<Option<u64>> {
    let pools: Vec<_> = set.iter().map(|folder| pool(folder)).collect();
    Ok(Pool::advance_several(&pools, "t", above, None, None, replace_lost)?.next)
}

/// Runs `body` while the folder's record can be neither read nor written.
fn while_down<T>(folder: &Folder, body: impl FnOnce() -> T) -> T {
    let (path, aside) = (folder.file("counter-t"), folder.file("aside"));
    let was_there = fs::rename(&path, &aside).is_ok();
    fs::create_dir_all(&path).unwrap();
    let outcome = body();
    fs::remove_dir(&path).unwrap();
    if was_there {
        fs::rename(aside, path).unwrap();
    }
    outcome
}

/// Runs `body` while the folder's record can be read, but not written.
fn while_read_only<T>(folder: &Folder, body: impl FnOnce() -> T) -> T {
    fs::create_dir_all(folder.file("counter-t.tmp")).unwrap();
    let outcome = body();
    fs::remove_dir(folder.file("counter-t.tmp")).unwrap();
    outcome
}

#[test]
fn stores_take_turns_and_each_gives_every_nth_number() {
    let [a, b, c] = &folders();
    let series = || Blocks::builder().block_size(1).start(100).step(10);
    assert_eq!(take(&open_with(series(), &[a, b, c]).unwrap(), 4), [100, 110, 120, 130]);
    // A process that fetches once begins where the last one stopped.
    assert_eq!(take(&open_with(series(), &[a, b, c]).unwrap(), 1), [140]);
    let listed = [a, b, c].map(|folder| pool(folder).counters().unwrap().remove(0));
    assert_eq!(listed.each_ref().map(|it| it.greatest.unwrap()), [130, 140, 120]);
    assert_eq!(listed.each_ref().map(|it| it.place.unwrap().position), [1, 2, 3]);
    assert_fails(open(&[a, b, c]), Code::InvalidArgument, &["`start` 100 and `step` 10"]);
}

#[test]
fn the_numbers_of_one_holder_increase_from_store_to_store() {
    let [a, b] = &folders();
    let blocks = open_with(Blocks::builder().block_size(3), &[a, b]).unwrap();
    assert_eq!(take(&blocks, 8), [1, 3, 5, 6, 8, 10, 11, 13]);
}

#[test]
fn a_confirmed_set_works_and_opens_while_either_store_is_down() {
    let [a, b] = &folders();
    let running = open(&[a, b]).unwrap();
    let both = || [take(&running, 2), take(&open(&[a, b]).unwrap(), 2)].concat();
    assert_eq!(while_down(b, both), [1, 3, 5, 7]);
    assert_eq!(while_down(a, both), [4, 6, 8, 10]);
    while_down(a, || {
        let (called, opened) = while_down(b, || (running.next_id(), open(&[a, b])));
        assert_fails(
            called,
            Code::StoreUnavailable,
            &[a, b].map(|it| it.0.path().file_name().unwrap().to_str().unwrap()),
        );
        assert_fails(opened, Code::StoreUnavailable, &[]);
    });
    for parity in [0, 1] {
        until(|| running.next_id().is_ok_and(|number| number % 2 == parity));
    }
}

#[test]
fn no_store_gives_a_number_until_all_have_joined_and_anybody_can_finish_that() {
    for stuck in 0..2 {
        let [a, b, c] = &folders();
        let first = while_read_only([a, b][stuck], || open(&[a, b]));
        assert_fails(first, Code::StoreUnavailable, &["every store must answer"]);
        assert_fails(while_down(b, || open(&[a, b])), Code::StoreUnavailable, &["confirmed"]);
        assert_eq!(take(&open(&[a, c]).unwrap(), 2), [1, 2]);
    }

    // A refused list gives two stores their places. Then only the first can join the set.
    let [a, b, c, d, e] = &folders();
    open(&[c, b, b]).unwrap_err();
    assert_fails(open(&[a, b]), Code::InvalidArgument, &["2 of 3"]);
    while_read_only(b, || open(&[c, b, d])).unwrap_err();
    assert_fails(while_down(b, || open(&[c, b, d])), Code::StoreUnavailable, &["confirmed"]);
    assert_fails(open(&[c, b, e]), Code::InvalidArgument, &["is missing"]);
    assert_eq!(take(&open(&[c, b, d]).unwrap(), 3), [1, 2, 3]);
}

#[test]
fn another_order_or_another_set_is_refused() {
    let [a, b, c, d, empty] = &folders();
    open(&[a, b]).unwrap();
    open(&[c, d]).unwrap();
    for (list, mention) in [
        (&[b, a][..], "same order"),
        (&[a, b, empty], "1 of 3"),
        (&[a, a], "each store once"),
        (&[a, d], "another set"),
        (&[a, empty], "--replace-lost"),
        (&[empty, b], "--replace-lost"),
        (&[a], "list them all"),
        (&[], "1 to 16"),
        (&[a; 17], "1 to 16"),
    ] {
        assert_fails(open(list), Code::InvalidArgument, &[mention]);
    }
    assert_fails(while_down(a, || open(&[b, a])), Code::InvalidArgument, &["same order"]);
    assert_fails(while_down(a, || open(&[a, empty])), Code::StoreUnavailable, &[]);
    assert_eq!(pool(empty).counters().unwrap(), []);

    // A stranger that was down at the start is never used.
    let mixed = while_down(d, || open(&[a, d]).unwrap());
    assert_fails(while_down(a, || mixed.next_id()), Code::InvalidArgument, &["another set"]);
}

#[test]
fn one_store_under_two_spellings_is_refused_and_stays_usable() {
    for is_paired_later in [true, false] {
        let [a, b] = &folders();
        let twice = Blocks::builder().open_several(&[a.url(), a.url() + "/."], "t");
        assert_fails(twice, Code::InvalidArgument, &["each store once"]);
        let list: &[_] = if is_paired_later { &[a, b] } else { &[a] };
        assert_eq!(take(&open(list).unwrap(), 2), [1, 2]);
    }
}

#[test]
fn of_lists_that_race_for_shared_stores_at_most_one_gives_numbers() {
    for round in 0..20 {
        let [a, b, c] = &folders();
        let rival = [[a, b], [b, a], [a, c], [c, b]][round % 4];
        let outcomes = std::thread::scope(|scope| {
            let start = |list: [_; 2]| scope.spawn(move || open(&list).map(|it| take(&it, 2)));
            [[a, b], rival, [a, b], rival].map(start).map(|thread| thread.join().unwrap())
        });
        if round % 4 == 0 {
            assert!(outcomes.iter().all(Result::is_ok), "{outcomes:?}");
        }
        assert_distinct(outcomes.into_iter().flatten().flatten().collect());
    }
}

#[test]
fn a_store_that_was_emptied_gives_nothing_until_an_operator_replaces_it() {
    let [a, b] = &folders();
    let running = open(&[a, b]).unwrap();
    assert_eq!(take(&running, 4), [1, 2, 3, 4]);
    fs::remove_dir_all(b.file("")).unwrap();
    assert_eq!(take(&running, 3), [5, 7, 9]);
    assert_fails(open(&[a, b]), Code::InvalidArgument, &["is missing"]);
    assert_fails(advance(&[a, b], 50, false), Code::InvalidArgument, &["--replace-lost"]);
    assert_fails(advance(&[b, a], 50, true), Code::InvalidArgument, &["same order"]);

    assert_eq!(advance(&[a, b], 50, true).unwrap(), Some(51));
    assert_eq!(take(&open(&[a, b]).unwrap(), 2), [51, 52]);
    assert_eq!(while_down(a, || take(&running, 1)), [54]);

    // A replacement that has counted alone lifts the whole set.
    let used = &Folder::new();
    pool(used).advance("t", 5000, None, None).unwrap();
    assert_eq!(advance(&[a, used], 60, true).unwrap(), Some(5001));
}

#[test]
fn a_counter_that_exists_alone_continues_over_a_set_only_by_advance() {
    let [a, b] = &folders();
    let alone = open(&[b]).unwrap();
    take(&alone, 9);
    assert_fails(open(&[a, b]), Code::InvalidArgument, &["alone", "counters advance"]);
    assert_eq!(take(&alone, 1), [10]);

    // It stops half way, and the old counter goes on meanwhile.
    while_read_only(b, || advance(&[a, b], 0, false)).unwrap_err();
    assert_eq!(take(&alone, 3), [11, 12, 13]);
    assert_eq!(advance(&[a, b], 0, false).unwrap(), Some(14));
    assert_eq!(take(&open(&[a, b]).unwrap(), 3), [14, 15, 16]);
    assert_fails(alone.next_id(), Code::InvalidArgument, &["list them all"]);
}

#[test]
fn a_store_moves_by_export_and_import_and_keeps_its_place() {
    let [a, b, moved] = &folders();
    take(&open(&[a, b]).unwrap(), 4);
    let export = Export::parse(&pool(b).export().unwrap().to_string()).unwrap();
    pool(moved).import(&export).unwrap();
    assert_eq!(take(&open(&[a, moved]).unwrap(), 2), [5, 6]);

    let raised = pool(moved).advance("t", 100, None, None).unwrap();
    assert_eq!((raised.next, raised.place.unwrap().position), (Some(102), 2));

    // An import raises only one store, so it takes no record of another place.
    let plain = &Folder::new();
    take(&open(&[plain]).unwrap(), 20);
    for (from, into) in [(moved, a), (plain, a), (moved, plain)] {
        let imported = pool(into).import(&pool(from).export().unwrap());
        assert_fails(imported, Code::InvalidArgument, &["all its stores"]);
    }
    advance(&[a, moved], 100, false).unwrap();
    pool(a).import(&pool(plain).export().unwrap()).unwrap();
    assert_eq!(take(&open(&[a, moved]).unwrap(), 2), [101, 102]);
}

#[test]
fn a_set_gives_its_last_numbers_and_never_wraps() {
    let ([a, b], max) = (&folders(), i64::MAX as u64);
    let from = |start| open_with(Blocks::builder().block_size(1).start(start), &[a, b]);
    assert_fails(from(max), Code::InvalidArgument, &["too few numbers"]);
    let blocks = from(max - 2).unwrap();
    assert_eq!(take(&blocks, 3), [max - 2, max - 1, max]);
    assert_fails(blocks.next_id(), Code::CounterExhausted, &[]);
}
