//! Cryptographic randomness: a buffered ChaCha stream for each thread. There is no weak fallback.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};

use chacha20::ChaCha12Rng;
use chacha20::rand_core::{Rng, SeedableRng};

use crate::clock;
use crate::error::{Result, error};
use crate::platform::{fork, random};

/// Two copies of one snapshot are restored at other times than it was taken, so they reseed.
const RESEED_AFTER_MS: u64 = 1000;

thread_local! {
    static STREAM: RefCell<Option<Stream>> = const { RefCell::new(None) };
}

pub(crate) struct Stream {
    generation: u64,
    seeded_at_ms: u64,
    rng: ManuallyDrop<ChaCha12Rng>,
}

// A thread-local with a destructor would be gone when exit handlers run.
const _: () = assert!(!mem::needs_drop::<Stream>());

impl Stream {
    #[inline]
    pub(crate) fn next_u64(&mut self) -> u64 {
        self.rng.next_u64()
    }

    pub(crate) fn next_u128(&mut self) -> u128 {
        u128::from(self.next_u64()) << 64 | u128::from(self.next_u64())
    }

    /// `slot`'s stream, seeded anew after a fork or when the clock has moved a second either way.
    #[inline]
    fn current(slot: &mut Option<Self>, now_ms: u64) -> Result<&mut Self> {
        let is_fresh = slot.as_ref().is_some_and(|stream| {
            stream.generation == fork::generation()
                && stream.seeded_at_ms.abs_diff(now_ms) < RESEED_AFTER_MS
        });
        match (is_fresh, slot) {
            (true, Some(stream)) => Ok(stream),
            (_, slot) => Self::reseed(slot, now_ms),
        }
    }

    #[cold]
    fn reseed(slot: &mut Option<Self>, now_ms: u64) -> Result<&mut Self> {
        let generation = fork::generation();
        let rng = ManuallyDrop::new(ChaCha12Rng::from_seed(from_system()?));
        Ok(slot.insert(Self { generation, seeded_at_ms: now_ms, rng }))
    }
}

fn from_system<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    random::fill(&mut bytes).ok_or_else(|| {
        let source = match cfg!(target_family = "wasm") {
            true => "crypto.getRandomValues",
            false => "the getrandom system call or /dev/urandom",
        };
        error!(EntropyUnavailable, "there is no secure randomness; provide {source}")
    })?;
    Ok(bytes)
}

/// Straight from the system, for a name that even two copies of one snapshot must not share.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn system_u128() -> Result<u128> {
    from_system().map(u128::from_ne_bytes)
}

/// Lends this thread's stream to `draw`, which must not call a user's code.
#[inline]
pub(crate) fn with_stream<T>(now_ms: u64, draw: impl FnOnce(&mut Stream) -> T) -> Result<T> {
    STREAM.with_borrow_mut(|slot| Stream::current(slot, now_ms).map(draw))
}

pub(crate) fn random_u128() -> Result<u128> {
    with_stream(clock::system_ms(), Stream::next_u128)
}

/// A number below `bound`, or 0 if that is 0.
pub(crate) fn random_below(bound: u64) -> Result<u64> {
    #[cfg(test)]
    if let Some(rolled) = crate::platform::simulated::with_dice(|dice| dice.u64(..bound.max(1))) {
        return Ok(rolled);
    }
    let random = with_stream(clock::system_ms(), Stream::next_u64)?;
    Ok(((u128::from(random) * u128::from(bound)) >> 64) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    const T: u64 = 1_718_150_400_000;

    fn draws_of_two_copies_at(now_ms: u64) -> [u64; 2] {
        [(); 2].map(|()| {
            let rng = ManuallyDrop::new(ChaCha12Rng::from_seed([7; 32]));
            let mut copy = Some(Stream { generation: fork::generation(), seeded_at_ms: T, rng });
            Stream::current(&mut copy, now_ms).unwrap().next_u64()
        })
    }

    #[test]
    fn copies_of_a_snapshot_part_once_the_clock_is_a_second_away() {
        let [a, b] = draws_of_two_copies_at(T + 999);
        assert_eq!(a, b, "within a second the copies are still one stream");
        for now_ms in [T + 1000, T + 2000, T - 1000] {
            let [a, b] = draws_of_two_copies_at(now_ms);
            assert_ne!(a, b);
        }
    }
}
