//! The random bits of UUIDs are balanced, and unrelated between bits, threads and processes.
//!
//! Every check counts the heads of `DRAWS` fair coins. By Hoeffding's inequality a count strays by
//! over `SLACK` with a chance below 2·exp(−2·SLACK²/DRAWS) = 2·exp(−40), or 10^-17. This file makes
//! fewer than 10^6 checks, so chance fails it less than once in 10^11 runs.

use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{iter, thread};

use snowmint::{Uuid, Uuid7Generator, uuid4, uuid7, uuid7_at, uuid7_fill};

use crate::support::*;

const DRAWS: usize = 32_768;
const SLACK: usize = 810;

const V4_BITS: u128 = 0xffff_ffff_ffff_0fff_3fff_ffff_ffff_ffff;
/// Those that are fresh in each UUIDv7.
const V7_BITS: u128 = (1 << 50) - 1;
/// With those of the counter, whose top bit starts clear.
const V7_FIRST_BITS: u128 = 0x07ff_3fff_ffff_ffff_ffff;
const BACKFILL_BITS: u128 = 0x0fff_3fff_ffff_ffff_ffff;

type Mint = fn() -> Uuid;
const LIVE_KINDS: [(Mint, u128); 2] = [(uuid4, V4_BITS), (uuid7, V7_BITS)];

fn draw(mint: impl Fn() -> Uuid) -> Vec<u128> {
    iter::repeat_with(|| mint().as_u128()).take(DRAWS).collect()
}

/// One bit of each draw, packed.
struct Coins {
    bit: u32,
    words: Vec<u128>,
}

fn coins(draws: &[u128], bits: u128) -> Vec<Coins> {
    assert_eq!(draws.len(), DRAWS);
    let pack = |bit| {
        let word = |chunk: &[u128]| chunk.iter().fold(0, |word, draw| word << 1 | draw >> bit & 1);
        Coins { bit, words: draws.chunks(128).map(word).collect() }
    };
    (0..128).filter(|bit| bits >> bit & 1 == 1).map(pack).collect()
}

fn check_fair(words: impl Iterator<Item = u128>, what: impl Fn() -> String) -> Result<(), String> {
    match words.map(|word| word.count_ones() as usize).sum::<usize>() {
        heads if heads.abs_diff(DRAWS / 2) <= SLACK => Ok(()),
        heads => Err(format!("{} in {heads} of {DRAWS} draws", what())),
    }
}

fn check_differ_by_chance(a: &Coins, b: &Coins) -> Result<(), String> {
    let differences = iter::zip(&a.words, &b.words).map(|(a, b)| a ^ b);
    check_fair(differences, || format!("bits {} and {} differ", a.bit, b.bit))
}

/// Each bit is fair, and follows neither another bit nor itself in the draw before.
fn check_balanced(draws: &[u128], bits: u128) -> Result<(), String> {
    let all = coins(draws, bits);
    let before = coins(&[&[0], &draws[..DRAWS - 1]].concat(), bits);
    for (index, one) in all.iter().enumerate() {
        check_fair(one.words.iter().copied(), || format!("bit {} is set", one.bit))?;
        all[..index].iter().try_for_each(|other| check_differ_by_chance(other, one))?;
        check_differ_by_chance(&before[index], one)?;
    }
    Ok(())
}

/// No bit follows that of another stream, and no stream is a part of another at any distance.
fn check_unrelated(streams: &[Vec<u128>], bits: u128) -> Result<(), String> {
    let all: Vec<_> = streams.iter().map(|draws| coins(draws, bits)).collect();
    for (index, one) in all.iter().enumerate() {
        let mut pairs = all[..index].iter().flat_map(|other| iter::zip(other, one));
        pairs.try_for_each(|(a, b)| check_differ_by_chance(a, b))?;
    }
    // Two draws in a row have 100 random bits or more, so chance repeats them once in 10^19 runs.
    let mut seen = HashSet::new();
    let mut pairs = streams.iter().flat_map(|draws| draws.windows(2));
    match pairs.find(|pair| !seen.insert([pair[0] & bits, pair[1] & bits])) {
        Some(pair) => Err(format!("the draws {pair:x?} came twice")),
        None => Ok(()),
    }
}

#[test]
fn every_random_bit_is_balanced() {
    for (mint, bits) in LIVE_KINDS {
        check_balanced(&draw(mint), bits).unwrap();
    }
    check_balanced(&draw(|| uuid7_at(T).unwrap()), BACKFILL_BITS).unwrap();

    let mut batch = vec![Uuid::nil(); DRAWS];
    uuid7_fill(&mut batch).unwrap();
    check_balanced(&batch.iter().map(Uuid::as_u128).collect::<Vec<_>>(), V7_BITS).unwrap();
}

#[test]
fn the_counter_starts_each_millisecond_at_random() {
    let ms = AtomicU64::new(T);
    let generator = Uuid7Generator::with_clock(move || ms.fetch_add(1, Relaxed));
    check_balanced(&draw(|| generator.next_uuid().unwrap()), V7_FIRST_BITS).unwrap();
}

#[test]
fn the_streams_of_threads_are_unrelated() {
    for (mint, bits) in LIVE_KINDS {
        let start = || thread::spawn(move || draw(mint));
        let together = [(); 3].map(|()| start()).map(|thread| thread.join().unwrap());
        // These may get the stack and the addresses of a thread that has ended.
        let in_turn = [(); 2].map(|()| start().join().unwrap());
        check_unrelated(&[&together[..], &in_turn].concat(), bits).unwrap();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_streams_of_a_parent_its_children_and_their_children_are_unrelated() {
    use crate::alone::alone;
    use crate::process::spawn;
    alone(|| {
        for (mint, bits) in LIVE_KINDS {
            // Each process has a stream before it forks.
            mint();
            let family = || {
                mint();
                [spawn(|| draw(mint)).join(), draw(mint)].concat()
            };
            let all = [spawn(family).join(), spawn(family).join(), draw(mint)].concat();
            check_unrelated(&all.chunks(DRAWS).map(Vec::from).collect::<Vec<_>>(), bits).unwrap();
        }
    });
}

#[test]
fn each_check_finds_a_generator_that_is_broken_in_its_way() {
    let (sound, other) = (draw(uuid4), draw(uuid4));
    let broken = |flaw: fn(u128, u128) -> u128| -> Vec<u128> {
        iter::zip(&sound, &other).map(|(own, other)| flaw(*own, *other)).collect()
    };
    let unbalanced = |draws: Vec<u128>| check_balanced(&draws, V4_BITS).unwrap_err();
    let leaning = broken(|own, other| own | u128::from(other % 8 == 0));
    assert!(unbalanced(leaning).starts_with("bit 0 is set"));
    let copied_bit = broken(|own, _| own & !1 | own >> 99 & 1);
    assert!(unbalanced(copied_bit).starts_with("bits 0 and 99"));
    let stuttering = sound[..DRAWS / 2].iter().flat_map(|draw| [*draw; 2]);
    assert!(unbalanced(stuttering.collect()).starts_with("bits 0 and 0"));

    let related = |draws| check_unrelated(&[sound.clone(), draws], V4_BITS).unwrap_err();
    assert!(related(broken(|own, other| other & !8 | !own & 8)).starts_with("bits 3 and 3"));
    assert!(related([&other[..5], &sound[..DRAWS - 5]].concat()).ends_with("came twice"));
}
