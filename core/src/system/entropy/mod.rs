//! Cryptographic randomness: a buffered keystream for each thread. There is no weak fallback.
//!
//! Nothing tells a process that it was copied, as a restored snapshot is. So a seed serves only in
//! the millisecond in which it was drawn, and the copies part in the next.

mod keystream;
mod seed;

use std::cell::{Cell, RefCell};
use std::mem::{self, ManuallyDrop};

use self::keystream::{BLOCKS, Keystream};
pub(crate) use self::seed::NoEntropy;
use self::seed::Seeder;
use crate::error::Result;
use crate::system::{clock, fork};

const WORDS: usize = BLOCKS * 2;

thread_local! {
    static STREAM: Stream = const { Stream::unseeded() };
}

/// Made of cells, so that taking a word sets no flag and checks none.
struct Stream {
    generation: Cell<u64>,
    /// The system's time at the last seeding.
    seeded_at_ms: Cell<u64>,
    /// How many words are unused. They are taken from the end.
    left: Cell<usize>,
    words: [Cell<u64>; WORDS],
    keystream: RefCell<Option<ManuallyDrop<Keystream>>>,
    seeder: Seeder,
}

// A thread-local with a destructor would be gone when exit handlers run.
const _: () = assert!(!mem::needs_drop::<Stream>());

impl Stream {
    const fn unseeded() -> Self {
        Self {
            generation: Cell::new(0),
            seeded_at_ms: Cell::new(0),
            left: Cell::new(0),
            words: [const { Cell::new(0) }; WORDS],
            keystream: RefCell::new(None),
            seeder: Seeder::new(),
        }
    }

    #[inline(always)]
    fn take(&self, now_ms: u64) -> Result<u64, NoEntropy> {
        let mut index = self.left.get().wrapping_sub(1);
        if !(index < WORDS && self.is_fresh(now_ms)) {
            self.refill(now_ms)?;
            index = self.left.get().wrapping_sub(1) % WORDS;
        }
        self.left.set(index);
        Ok(self.words[index].get())
    }

    /// From 1 to `most` words.
    #[inline]
    fn take_many(&self, now_ms: u64, most: usize) -> Result<&[Cell<u64>], NoEntropy> {
        if self.left.get() == 0 || !self.is_fresh(now_ms) {
            self.refill(now_ms)?;
        }
        let end = self.left.get().min(WORDS);
        let start = end.saturating_sub(most);
        self.left.set(start);
        Ok(&self.words[start..end])
    }

    /// Not after a fork, nor in another millisecond.
    #[inline(always)]
    fn is_fresh(&self, now_ms: u64) -> bool {
        now_ms == self.seeded_at_ms.get() && fork::is_current(self.generation.get())
    }

    /// Asks the system once in a millisecond, and twice where a thread turns from quiet to busy.
    #[cold]
    #[inline(never)]
    fn refill(&self, now_ms: u64) -> Result<(), NoEntropy> {
        let mut slot = self.keystream.try_borrow_mut().map_err(|_| NoEntropy)?;
        if !self.is_fresh(now_ms) {
            let is_next_ms = now_ms.wrapping_sub(self.seeded_at_ms.replace(now_ms)) == 1;
            let is_busy = is_next_ms && slot.is_some();
            self.generation.set(fork::generation());
            // Nothing old may stay, in case the system now fails.
            self.left.set(0);
            *slot = None;
            if !is_busy {
                // A seed is enough for one UUID, so a quiet thread sets up no cipher.
                self.store(self.seeder.draw()?);
                return Ok(());
            }
        }
        let keystream = match &mut *slot {
            Some(keystream) => keystream,
            empty => empty.insert(ManuallyDrop::new(Keystream::new(self.seeder.draw_key()?))),
        };
        let blocks = keystream.next_blocks();
        self.store(blocks.as_flattened().as_chunks().0.iter().copied().map(u64::from_ne_bytes));
        Ok(())
    }

    #[inline]
    fn store(&self, words: impl IntoIterator<Item = u64>) {
        let stored = self.words.iter().zip(words).map(|(cell, word)| cell.set(word));
        self.left.set(stored.count());
    }
}

/// Straight from the system, for a name that even two copies of one snapshot must not share.
pub(crate) fn system_u128() -> Result<u128> {
    let [high, low, ..] = Seeder::new().draw()?;
    Ok(u128::from(high) << 64 | u128::from(low))
}

/// 64 bits from this thread's stream, for a caller who has just read the system's clock.
#[inline(always)]
pub(crate) fn word(now_ms: u64) -> Result<u64, NoEntropy> {
    STREAM.with(|stream| stream.take(now_ms))
}

/// Makes each of `items` from its index and a word of its own. `make` must take no randomness.
#[inline]
pub(crate) fn fill_with<T>(
    now_ms: u64,
    items: &mut [T],
    make: impl Fn(u64, u64) -> T,
) -> Result<(), NoEntropy> {
    STREAM.with(|stream| {
        let mut done = 0;
        while let Some(rest @ [_, ..]) = items.get_mut(done..) {
            let words = stream.take_many(now_ms, rest.len())?;
            for ((item, word), index) in rest.iter_mut().zip(words).zip(done as u64..) {
                *item = make(index, word.get());
            }
            done += words.len();
        }
        Ok(())
    })
}

#[inline]
pub(crate) fn random_u128() -> Result<u128, NoEntropy> {
    let now_ms = clock::system_ms();
    Ok(u128::from(word(now_ms)?) << 64 | u128::from(word(now_ms)?))
}

/// A number below `bound`, or 0 if that is 0.
pub(crate) fn random_below(bound: u64) -> Result<u64> {
    #[cfg(test)]
    if let Some(rolled) = crate::system::simulated::with_dice(|dice| dice.u64(..bound.max(1))) {
        return Ok(rolled);
    }
    let random = word(clock::system_ms())?;
    Ok(((u128::from(random) * u128::from(bound)) >> 64) as u64)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const T: u64 = 1_718_150_400_000;

    const DRAWS: [fn(Stream, u64) -> u64; 2] = [
        |stream, now_ms| stream.take(now_ms).unwrap(),
        |stream, now_ms| stream.take_many(now_ms, 2).unwrap()[0].get(),
    ];

    /// In the middle of its buffer.
    fn snapshot() -> Stream {
        let stream = Stream::unseeded();
        stream.refill(T).unwrap();
        stream.keystream.replace(Some(ManuallyDrop::new(Keystream::plain([7; 32]))));
        stream.left.set(0);
        stream.take(T).unwrap();
        stream
    }

    #[test]
    fn copies_of_a_snapshot_part_in_any_other_millisecond() {
        for draw in DRAWS {
            let are_one = |now_ms| draw(snapshot(), now_ms) == draw(snapshot(), now_ms);
            assert_eq!([T, T + 1, T + 2, T - 1].map(are_one), [true, false, false, false]);
        }
    }

    #[test]
    fn only_a_busy_thread_sets_up_a_cipher() {
        let stream = Stream::unseeded();
        let has_cipher_after = |(now_ms, words)| {
            (0..words).for_each(|_| _ = stream.take(now_ms).unwrap());
            stream.keystream.borrow().is_some()
        };
        let steps = [(T, 4), (T + 1, 4), (T + 2, 5), (T + 3, 1), (T + 5, 1)];
        assert_eq!(steps.map(has_cipher_after), [false, false, true, true, false]);
    }

    #[test]
    #[cfg(unix)]
    fn the_buffer_of_another_generation_is_not_used() {
        for draw in DRAWS {
            let inherited = Stream { generation: (fork::generation() + 1).into(), ..snapshot() };
            assert_ne!(draw(inherited, T), draw(snapshot(), T));
        }
    }

    #[test]
    fn no_word_is_given_twice_singly_or_in_runs_even_at_the_time_0() {
        let mut words = Vec::new();
        for length in 0..3 * WORDS {
            let mut run = vec![(0, 0); length];
            fill_with(0, &mut run, |index, word| (index, word)).unwrap();
            assert!(run.iter().map(|(index, _)| *index).eq(0..length as u64));
            words.extend(run.iter().map(|(_, word)| *word).chain(word(0)));
        }
        assert!(HashSet::<_>::from_iter(&words).len() == words.len() && !words.contains(&0));
    }
}
