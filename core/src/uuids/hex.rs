//! A UUID as text, many digits at a time.

use uuid::Uuid;

/// The usual lower-case form, as ASCII.
#[inline]
pub fn hyphenated(uuid: Uuid) -> [u8; 36] {
    #[cfg(target_arch = "x86_64")]
    let digits = vector_digits(uuid.as_bytes());
    #[cfg(not(target_arch = "x86_64"))]
    let digits = plain_digits(uuid.as_bytes());
    let mut text = [b'-'; 36];
    text[..8].copy_from_slice(&digits[..8]);
    text[9..13].copy_from_slice(&digits[8..12]);
    text[14..18].copy_from_slice(&digits[12..16]);
    text[19..23].copy_from_slice(&digits[16..20]);
    text[24..].copy_from_slice(&digits[20..]);
    text
}

#[cfg(target_arch = "x86_64")]
#[inline]
fn vector_digits(bytes: &[u8; 16]) -> [u8; 32] {
    use std::arch::x86_64::*;

    // SAFETY: every x86-64 processor has SSE2, the load reads the 16 bytes that are there, and
    // any two vectors are 32 valid bytes.
    unsafe {
        let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
        let low = _mm_and_si128(bytes, _mm_set1_epi8(0xf));
        let high = _mm_and_si128(_mm_srli_epi16::<4>(bytes), _mm_set1_epi8(0xf));
        let ascii = |nibbles| {
            let is_letter = _mm_cmpgt_epi8(nibbles, _mm_set1_epi8(9));
            let gap = _mm_and_si128(is_letter, _mm_set1_epi8((b'a' - b'9' - 1) as i8));
            _mm_add_epi8(_mm_add_epi8(nibbles, _mm_set1_epi8(b'0' as i8)), gap)
        };
        let halves = [ascii(_mm_unpacklo_epi8(high, low)), ascii(_mm_unpackhi_epi8(high, low))];
        std::mem::transmute::<[__m128i; 2], [u8; 32]>(halves)
    }
}

/// Spreads four bytes into the eight lanes of a word, then makes each lane a digit.
#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline]
fn plain_digits(bytes: &[u8; 16]) -> [u8; 32] {
    const LANES: u64 = 0x0101_0101_0101_0101;
    let mut digits = [0; 32];
    for (four, eight) in bytes.as_chunks::<4>().0.iter().zip(digits.as_chunks_mut::<8>().0) {
        let word = u64::from(u32::from_le_bytes(*four));
        let word = (word | word << 16) & 0x0000_ffff_0000_ffff;
        let word = (word | word << 8) & 0x00ff_00ff_00ff_00ff;
        let nibbles = (word >> 4 | word << 8) & (LANES * 0xf);
        let is_letter = (nibbles + LANES * 6) >> 4 & LANES;
        let gap = is_letter * u64::from(b'a' - b'9' - 1);
        *eight = (nibbles + LANES * u64::from(b'0') + gap).to_le_bytes();
    }
    digits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_write_what_the_uuid_crate_writes() {
        for start in 0..=u8::MAX {
            let uuid = Uuid::from_bytes(std::array::from_fn(|i| start.wrapping_add(i as u8 * 17)));
            assert_eq!(hyphenated(uuid), uuid.to_string().as_bytes());
            assert_eq!(plain_digits(uuid.as_bytes()), uuid.simple().to_string().as_bytes());
        }
    }
}
