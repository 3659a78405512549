//! The order of UUIDv7s: 48 bits of time, a 24-bit counter, and 50 fresh random bits.
//!
//! | the clock, against the last timestamp | the next UUID                          |
//! |---------------------------------------|----------------------------------------|
//! | ahead                                 | the clock's time, and a random counter |
//! | equal, or up to 10 s behind           | the last timestamp, and counter + 1    |
//! | the same, with the counter at its end | the last timestamp + 1, and random     |
//! | over 10 s behind                      | the clock's time, and a random counter |

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use uuid::Uuid;

use super::bits::{check_time, packed};
use super::error::UuidError;
use super::piece::in_one_piece;
use crate::error::Result;
use crate::system::clock::{self, Clock, TimeSource};
use crate::system::{self, entropy, sync};

const COUNTER_BITS: u32 = 24;
const MAX_COUNTER: u64 = (1 << COUNTER_BITS) - 1;
const RANDOM_BITS: u32 = 50;

/// A longer step back is followed, so that one wrong reading does not date every later UUID.
const MAX_STEP_BACK_MS: i64 = 10_000;

/// A batch reads the clock again after this many, so that its timestamps stay true.
const MAX_RESERVED: usize = 4096;

/// The last timestamp's low 40 bits and the last counter, in one word. The clock supplies the
/// timestamp's high bits, which change every 34 years. 0 means unused.
#[repr(align(128))]
pub(super) struct Uuid7Sequence(pub(super) AtomicU64);

/// The first of the counters that a call has reserved.
#[derive(Clone, Copy)]
struct Stamp {
    unix_ms: u64,
    counter: u64,
    /// As in [`Reading`].
    system_ms: u64,
}

/// The time for one reserve.
#[derive(Clone, Copy)]
struct Reading {
    /// By the generator's clock.
    now_ms: u64,
    /// Randomness ages by the system's clock, since an injected one may stand still.
    system_ms: u64,
}

impl Stamp {
    #[inline(always)]
    fn bits(self, offset: u64, random: u64) -> u128 {
        let counter = self.counter + offset;
        let low = (counter & 0xfff) << RANDOM_BITS | random & ((1 << RANDOM_BITS) - 1);
        packed(self.unix_ms, counter >> 12, low)
    }

    #[inline(always)]
    fn one(self) -> Result<u128, UuidError> {
        Ok(self.bits(0, entropy::word(self.system_ms)?))
    }

    fn write(self, uuids: &mut [Uuid]) -> Result<(), UuidError> {
        let uuid = |offset, random| Uuid::from_u128(self.bits(offset, random));
        Ok(entropy::fill_with(self.system_ms, uuids, uuid)?)
    }
}

impl Uuid7Sequence {
    pub(super) const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// As a number, which stays in registers: a `Uuid` in a `Result` is moved byte by byte.
    #[inline(always)]
    pub(super) fn next(&self) -> Result<u128, UuidError> {
        let now_ms = clock::system_ms();
        // Before the swap, which holds up every load that follows it.
        let random = entropy::word(now_ms)?;
        match self.continue_ms(now_ms) {
            Some(stamp) => Ok(stamp.bits(0, random)),
            None => self.next_slowly(),
        }
    }

    pub(super) fn fill(&self, uuids: &mut [Uuid]) -> Result<(), UuidError> {
        self.fill_on(system_clock, uuids)
    }

    /// The fast path: one more counter of a millisecond that has begun.
    #[inline(always)]
    fn continue_ms(&self, now_ms: u64) -> Option<Stamp> {
        let last = self.0.load(Acquire);
        // The counter, if the times are the same, and else something far greater.
        let counter = last ^ now_ms << COUNTER_BITS;
        // Only in JavaScript can a test make the system's clock read past the year 10889.
        if counter >= MAX_COUNTER || cfg!(target_family = "wasm") && check_time(now_ms).is_err() {
            return None;
        }
        sync::swap_or_back_off(self.0.compare_exchange(last, last + 1, AcqRel, Relaxed))?;
        Some(Stamp { unix_ms: now_ms, counter: counter + 1, system_ms: now_ms })
    }

    #[cold]
    #[inline(never)]
    fn next_slowly(&self) -> Result<u128, UuidError> {
        self.reserve(system_clock, 1)?.one()
    }

    fn fill_on<E: From<UuidError>>(
        &self,
        clock: impl Fn() -> Result<Reading, E>,
        uuids: &mut [Uuid],
    ) -> Result<(), E> {
        let mut chunks = uuids.chunks_mut(MAX_RESERVED);
        chunks.try_for_each(|chunk| Ok(self.reserve(&clock, chunk.len() as u64)?.write(chunk)?))
    }

    /// Reserves `count` counters of one millisecond.
    fn reserve<E: From<UuidError>>(
        &self,
        clock: impl Fn() -> Result<Reading, E>,
        count: u64,
    ) -> Result<Stamp, E> {
        loop {
            // The word before the clock: else a thread that paused would see a step back.
            let mut last = self.0.load(Acquire);
            let reading = clock()?;
            check_time(reading.now_ms)?;
            loop {
                let stamp = stamp_after(last, reading, count)?;
                let word = stamp.unix_ms << COUNTER_BITS | (stamp.counter + count - 1);
                match self.0.compare_exchange(last, word, AcqRel, Acquire) {
                    Ok(_) => return Ok(stamp),
                    // The reading holds for this word too. Another would lose the next race as well.
                    Err(seen) if seen ^ last <= MAX_COUNTER => last = seen,
                    Err(_) => break,
                }
            }
        }
    }
}

/// Never a cached reading: one from before a step forward would look like a step back.
fn system_clock() -> Result<Reading, UuidError> {
    let now_ms = system::wall_ms();
    Ok(Reading { now_ms, system_ms: now_ms })
}

fn stamp_after(last: u64, reading: Reading, count: u64) -> Result<Stamp, UuidError> {
    let Reading { now_ms, system_ms } = reading;
    let counter = last & MAX_COUNTER;
    let behind_ms = last.wrapping_sub(now_ms << COUNTER_BITS) as i64 >> COUNTER_BITS;
    let mut unix_ms = now_ms;
    if last != 0 && (0..=MAX_STEP_BACK_MS).contains(&behind_ms) {
        unix_ms += behind_ms as u64;
        if counter + count <= MAX_COUNTER {
            return Ok(Stamp { unix_ms, counter: counter + 1, system_ms });
        }
        unix_ms += 1;
    }
    // The top bit stays clear, which leaves room for 8 million in each millisecond.
    let counter = entropy::word(system_ms)? & MAX_COUNTER >> 1;
    Ok(Stamp { unix_ms: check_time(unix_ms)?, counter, system_ms })
}

/// Makes UUIDv7s in an order of its own, so that a test can inject the clock, or so that busy
/// threads need not take turns. Otherwise use [`uuid7`](crate::uuid7), whose order covers the whole
/// process.
pub struct Uuid7Generator {
    pub(super) counter: Box<Uuid7Sequence>,
    clock: TimeSource,
}

impl Uuid7Generator {
    /// A generator on the system's clock.
    pub fn new() -> Self {
        Self { counter: Box::new(Uuid7Sequence::new()), clock: TimeSource::System }
    }

    /// A generator on `clock`.
    pub fn with_clock(clock: impl Clock) -> Self {
        Self { clock: TimeSource::Injected(Arc::new(clock)), ..Self::new() }
    }

    /// A UUID above every earlier one of this generator.
    #[inline(always)]
    pub fn next_uuid(&self) -> Result<Uuid> {
        Ok(in_one_piece(match self.clock.is_system() {
            true => self.counter.next()?,
            false => self.next_on_injected_clock()?,
        }))
    }

    #[cold]
    fn next_on_injected_clock(&self) -> Result<u128> {
        Ok(self.counter.reserve(|| self.read_clock(), 1)?.one()?)
    }

    /// Fills `uuids` with increasing UUIDs.
    pub fn fill(&self, uuids: &mut [Uuid]) -> Result<()> {
        self.counter.fill_on(|| self.read_clock(), uuids)
    }

    fn read_clock(&self) -> Result<Reading> {
        let now_ms = self.clock.exact_ms()?;
        let system_ms = if self.clock.is_system() { now_ms } else { clock::system_ms() };
        Ok(Reading { now_ms, system_ms })
    }
}

impl Default for Uuid7Generator {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Uuid7Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Uuid7Generator").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::uuid7_timestamp_ms;

    #[test]
    fn a_full_counter_advances_the_timestamp_by_one() {
        const T: u64 = 1_718_150_400_000;
        let uuids = Uuid7Generator::with_clock(|| T);
        uuids.counter.0.store(T << COUNTER_BITS | (MAX_COUNTER - 1), Relaxed);
        let made = [(); 3].map(|()| uuids.next_uuid().unwrap());
        assert_eq!(made.map(|uuid| uuid7_timestamp_ms(uuid).unwrap()), [T, T + 1, T + 1]);
        assert!(made.is_sorted());
    }

    #[test]
    fn a_counter_starts_in_its_lower_half_and_then_counts_by_one() {
        let starts = [(); 100].map(|()| {
            let uuids = Uuid7Generator::with_clock(|| 1_718_150_400_000);
            let [first, second] = [(); 2].map(|()| {
                let bits = uuids.next_uuid().unwrap().as_u128();
                (bits >> 64 & 0xfff) << 12 | bits >> RANDOM_BITS & 0xfff
            });
            assert!(first < 1 << 23 && second == first + 1, "{first}, then {second}");
            first
        });
        assert!(starts.iter().any(|start| *start >= 1 << 22));
    }
}
