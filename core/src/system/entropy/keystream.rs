//! The cipher behind a stream: AES-256 in counter mode where the processor has instructions for
//! it, which takes under half the time, and ChaCha12 everywhere else.

use chacha20::ChaCha12Rng;
use chacha20::rand_core::{Rng, SeedableRng};

/// With fewer than 64, the `aes` crate leaves AVX-512 unused, and encrypts one block at a time.
/// Elsewhere that many gain nothing, and make the WebAssembly module larger.
pub(super) const BLOCKS: usize = if cfg!(target_arch = "x86_64") { 64 } else { 32 };

#[allow(clippy::large_enum_variant, reason = "a box would leak with its thread")]
pub(super) enum Keystream {
    /// A key lasts a millisecond, which is far too few blocks to tell it from a random function.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    Aes {
        cipher: aes::Aes256Enc,
        next_block: u64,
    },
    ChaCha(ChaCha12Rng),
}

impl Keystream {
    pub(super) fn new(key: [u8; 32]) -> Self {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if aes::hardware_accelerated() {
            return Self::aes(key);
        }
        Self::plain(key)
    }

    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    fn aes(key: [u8; 32]) -> Self {
        Self::Aes { cipher: aes::cipher::KeyInit::new(&key.into()), next_block: 0 }
    }

    pub(super) fn plain(key: [u8; 32]) -> Self {
        Self::ChaCha(ChaCha12Rng::from_seed(key))
    }

    #[inline]
    pub(super) fn next_blocks(&mut self) -> [[u8; 16]; BLOCKS] {
        let mut blocks = [[0; 16]; BLOCKS];
        match self {
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            Self::Aes { cipher, next_block } => {
                use aes::cipher::BlockCipherEncrypt;

                for (number, block) in (*next_block..).zip(&mut blocks) {
                    *block = u128::from(number).to_le_bytes();
                }
                *next_block += BLOCKS as u64;
                cipher.encrypt_blocks(aes::Block::cast_slice_from_core_mut(&mut blocks));
            }
            Self::ChaCha(rng) => rng.fill_bytes(blocks.as_flattened_mut()),
        }
        blocks
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn blocks(mut keystream: Keystream) -> Vec<u128> {
        (0..100).flat_map(|_| keystream.next_blocks().map(u128::from_be_bytes)).collect()
    }

    /// The published first blocks for a key of zeros.
    #[test]
    fn each_cipher_gives_its_known_answer() {
        assert_eq!(blocks(Keystream::plain([0; 32]))[0], 0x9bf49a6a0755f953811fce125f2683d5);
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        assert_eq!(blocks(Keystream::aes([0; 32]))[0], 0xdc95c078a2408989ad48a21492842087);
    }

    #[test]
    fn no_block_comes_again_after_a_refill_or_under_another_key() {
        for start in [Keystream::new, Keystream::plain] {
            let all = [blocks(start([1; 32])), blocks(start([2; 32]))].concat();
            assert_eq!(HashSet::<_>::from_iter(&all).len(), all.len());
        }
    }
}
