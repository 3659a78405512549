//! Seeds that differ between two copies of a process.
//!
//! A restored process usually gets other bytes from its kernel. But a cloned machine may go on with
//! the kernel's old state, and Node's `crypto` keeps its state inside the process. Then only the
//! clocks' finest digits differ, so they are mixed in. That cannot weaken the system's bytes.

use std::cell::Cell;

use crate::system::random;

/// The system gave no seed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NoEntropy;

pub(super) struct Seeder {
    /// A hash of every reading so far, so that copies which have parted stay apart.
    readings: Cell<u64>,
}

impl Seeder {
    pub(super) const fn new() -> Self {
        Self { readings: Cell::new(0) }
    }

    pub(super) fn draw(&self) -> Result<[u64; 4], NoEntropy> {
        let mut words = [[0; 8]; 4];
        random::fill(words.as_flattened_mut()).ok_or(NoEntropy)?;
        Ok(self.mix(words.map(u64::from_ne_bytes), random::fine_time()))
    }

    pub(super) fn draw_key(&self) -> Result<[u8; 32], NoEntropy> {
        let words = self.draw()?.map(u64::to_ne_bytes);
        Ok(std::array::from_fn(|index| words[index / 8][index % 8]))
    }

    fn mix(&self, words: [u64; 4], reading: u64) -> [u64; 4] {
        words.map(|word| {
            self.readings.set(split_mix(self.readings.get() ^ reading));
            word ^ self.readings.get()
        })
    }
}

/// One step of SplitMix64, in which each bit of `state` changes about half of the result.
fn split_mix(state: u64) -> u64 {
    let bits = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn clones_that_get_the_same_bytes_part_by_one_nanosecond_and_stay_apart() {
        const NS: u64 = 1_718_150_400_000_000_000;
        let clone = |first_ns| {
            let seeder = Seeder::new();
            [first_ns, NS + 1_000_000, NS + 2_000_000].map(|ns| seeder.mix([7; 4], ns))
        };
        let words: Vec<_> = (NS..NS + 100).flat_map(clone).flatten().collect();
        // A UUIDv7 takes only the low 50 bits of a word.
        let used: HashSet<_> = words.iter().map(|word| word << 14).collect();
        assert_eq!(used.len(), words.len());
    }

    #[test]
    fn every_bit_from_the_system_reaches_the_seed() {
        let seed = |words| Seeder::new().mix(words, 5);
        assert_eq!(seed([u64::MAX; 4]), seed([0; 4]).map(|word| !word));
    }
}
