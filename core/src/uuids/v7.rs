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
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use uuid::Uuid;

use super::{check_time, stamped};
use crate::clock::{Clock, TimeSource};
use crate::entropy::{Stream, with_stream};
use crate::error::Result;

const COUNTER_BITS: u32 = 24;
const MAX_COUNTER: u64 = (1 << COUNTER_BITS) - 1;
const RANDOM_BITS: u32 = 50;

/// A longer step back is followed, so that one wrong reading does not date every later UUID.
const MAX_STEP_BACK_MS: i64 = 10_000;

/// A batch reads the clock again after this many, so that its timestamps stay true.
const MAX_CLAIM: usize = 4096;

/// The last timestamp's low 40 bits and the last counter, in one word. The clock supplies the
/// timestamp's high bits, which change every 34 years. 0 means unused.
#[repr(align(128))]
pub(super) struct Counter(AtomicU64);

#[derive(Clone, Copy)]
struct Stamp {
    unix_ms: u64,
    counter: u64,
}

impl Stamp {
    #[inline]
    fn uuid(self, offset: u64, random: &mut Stream) -> Uuid {
        let counter = self.counter + offset;
        let low = (counter & 0xfff) << RANDOM_BITS | random.next_u64() >> (64 - RANDOM_BITS);
        stamped(self.unix_ms, u128::from(counter >> 12) << 64 | u128::from(low))
    }
}

impl Counter {
    pub(super) const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    #[inline]
    pub(super) fn next(&self, clock: &TimeSource) -> Result<Uuid> {
        self.claim(clock, 1, |stamp, random| stamp.uuid(0, random))
    }

    pub(super) fn fill(&self, clock: &TimeSource, uuids: &mut [Uuid]) -> Result<()> {
        uuids.chunks_mut(MAX_CLAIM).try_for_each(|chunk| {
            self.claim(clock, chunk.len() as u64, |stamp, random| {
                for (offset, uuid) in (0..).zip(chunk) {
                    *uuid = stamp.uuid(offset, random);
                }
            })
        })
    }

    /// Claims `count` counters of one millisecond, and hands the first to `mint`.
    #[inline(always)]
    fn claim<T>(
        &self,
        clock: &TimeSource,
        count: u64,
        mint: impl FnOnce(Stamp, &mut Stream) -> T,
    ) -> Result<T> {
        loop {
            // The word before the clock: else a thread that paused would see a step back.
            let last = self.0.load(Acquire);
            let now_ms = check_time(clock.now_ms()?)?;
            let counter = last & MAX_COUNTER;
            let is_same_ms = last ^ now_ms << COUNTER_BITS <= MAX_COUNTER;
            let stamp = if is_same_ms && counter + count <= MAX_COUNTER {
                Stamp { unix_ms: now_ms, counter: counter + 1 }
            } else {
                stamp_after(last, confirmed(clock, now_ms)?, count)?
            };
            let word = stamp.unix_ms << COUNTER_BITS | (stamp.counter + count - 1);
            if self.0.compare_exchange(last, word, AcqRel, Acquire).is_ok() {
                return with_stream(now_ms, |random| mint(stamp, random));
            }
        }
    }
}

/// A cached reading may be from before a step forward, and would then look like a step back.
#[cold]
fn confirmed(clock: &TimeSource, now_ms: u64) -> Result<u64> {
    if clock.is_system() { check_time(clock.exact_ms()?) } else { Ok(now_ms) }
}

#[cold]
fn stamp_after(last: u64, now_ms: u64, count: u64) -> Result<Stamp> {
    let counter = last & MAX_COUNTER;
    let behind_ms = last.wrapping_sub(now_ms << COUNTER_BITS) as i64 >> COUNTER_BITS;
    let mut unix_ms = now_ms;
    if last != 0 && (0..=MAX_STEP_BACK_MS).contains(&behind_ms) {
        unix_ms += behind_ms as u64;
        if counter + count <= MAX_COUNTER {
            return Ok(Stamp { unix_ms, counter: counter + 1 });
        }
        unix_ms += 1;
    }
    // The top bit stays clear, which leaves room for 8 million in each millisecond.
    let counter = with_stream(now_ms, Stream::next_u64)? & MAX_COUNTER >> 1;
    Ok(Stamp { unix_ms: check_time(unix_ms)?, counter })
}

/// Makes UUIDv7s in an order of its own, so that a test can inject the clock.
/// Otherwise use [`uuid7`](crate::uuid7), whose order covers the whole process.
pub struct Uuid7Generator {
    counter: Box<Counter>,
    clock: TimeSource,
}

impl Uuid7Generator {
    /// A generator on the system's clock.
    pub fn new() -> Self {
        Self { counter: Box::new(Counter::new()), clock: TimeSource::System }
    }

    /// A generator on `clock`.
    pub fn with_clock(clock: impl Clock) -> Self {
        Self { clock: TimeSource::Injected(Arc::new(clock)), ..Self::new() }
    }

    /// A UUID above every earlier one of this generator.
    pub fn next_uuid(&self) -> Result<Uuid> {
        self.counter.next(&self.clock)
    }

    /// Fills `uuids` with increasing UUIDs.
    pub fn fill(&self, uuids: &mut [Uuid]) -> Result<()> {
        self.counter.fill(&self.clock, uuids)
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
        uuids
            .counter
            .0
            .store(T << COUNTER_BITS | (MAX_COUNTER - 1), std::sync::atomic::Ordering::Relaxed);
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
