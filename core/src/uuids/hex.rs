//! A UUID as text, many digits at a time.

/// The usual lower-case form of the UUID with these bits, as ASCII.
#[inline(always)]
pub fn hyphenated(bits: u128) -> [u8; 36] {
    #[cfg(target_arch = "x86_64")]
    return vector_text(bits);
    #[cfg(not(target_arch = "x86_64"))]
    plain_text(bits)
}

/// The hyphens go in while the digits are in registers: memory that was written in small pieces
/// is slow to read in large ones.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn vector_text(bits: u128) -> [u8; 36] {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    // SAFETY: every x86-64 processor has SSE2, and any 16 bytes are a valid vector, and the reverse.
    let (head, middle, tail) = unsafe {
        let vector = |bytes: &[u8; 16]| transmute::<[u8; 16], __m128i>(*bytes);
        let bytes = transmute::<u128, __m128i>(bits.swap_bytes());
        let low = _mm_and_si128(bytes, _mm_set1_epi8(0xf));
        let high = _mm_and_si128(_mm_srli_epi16::<4>(bytes), _mm_set1_epi8(0xf));
        let ascii = |nibbles| {
            let is_letter = _mm_cmpgt_epi8(nibbles, _mm_set1_epi8(9));
            let gap = _mm_and_si128(is_letter, _mm_set1_epi8((b'a' - b'9' - 1) as i8));
            _mm_add_epi8(_mm_add_epi8(nibbles, _mm_set1_epi8(b'0' as i8)), gap)
        };
        let first = ascii(_mm_unpacklo_epi8(high, low));
        let second = ascii(_mm_unpackhi_epi8(high, low));
        // The pattern's hyphens, and each part's digits where the pattern has its letter.
        let weave = |pattern, parts: [(u8, __m128i); 3]| {
            let only = |letter: u8, part| {
                _mm_and_si128(part, _mm_cmpeq_epi8(vector(pattern), _mm_set1_epi8(letter as i8)))
            };
            let add = |text, (letter, part)| _mm_or_si128(text, only(letter, part));
            transmute::<__m128i, [u8; 16]>(parts.into_iter().fold(only(b'-', vector(pattern)), add))
        };
        let (b, c) = (_mm_slli_si128::<1>(first), _mm_slli_si128::<2>(first));
        let head = weave(b"aaaaaaaa-bbbb-cc", [(b'a', first), (b'b', b), (b'c', c)]);
        let c = _mm_srli_si128::<14>(first);
        let (d, e) = (_mm_slli_si128::<3>(second), _mm_slli_si128::<4>(second));
        let middle = weave(b"cc-dddd-eeeeeeee", [(b'c', c), (b'd', d), (b'e', e)]);
        (head, middle, _mm_cvtsi128_si32(_mm_srli_si128::<12>(second)).to_le_bytes())
    };
    let mut text = [0; 36];
    text[..16].copy_from_slice(&head);
    text[16..32].copy_from_slice(&middle);
    text[32..].copy_from_slice(&tail);
    text
}

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline]
fn plain_text(bits: u128) -> [u8; 36] {
    let [a, b, c, d] = [96, 64, 32, 0].map(|shift| eight_digits((bits >> shift) as u32));
    let mut text = [b'-'; 36];
    text[..8].copy_from_slice(&a);
    text[9..13].copy_from_slice(&b[..4]);
    text[14..18].copy_from_slice(&b[4..]);
    text[19..23].copy_from_slice(&c[..4]);
    text[24..28].copy_from_slice(&c[4..]);
    text[28..].copy_from_slice(&d);
    text
}

/// Spreads four bytes into the eight lanes of a word, then makes each lane a digit.
#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline]
fn eight_digits(number: u32) -> [u8; 8] {
    const LANES: u64 = 0x0101_0101_0101_0101;
    let word = u64::from(number >> 16) | u64::from(number & 0xffff) << 32;
    let word = (word >> 8 | word << 16) & 0x00ff_00ff_00ff_00ff;
    let nibbles = (word >> 4 | word << 8) & (LANES * 0xf);
    let is_letter = (nibbles + LANES * 6) >> 4 & LANES;
    (nibbles + LANES * u64::from(b'0') + is_letter * u64::from(b'a' - b'9' - 1)).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;

    #[test]
    fn both_forms_write_what_the_uuid_crate_writes() {
        for start in 0..=u8::MAX {
            let uuid = Uuid::from_bytes(std::array::from_fn(|i| start.wrapping_add(i as u8 * 17)));
            assert_eq!(hyphenated(uuid.as_u128()), uuid.to_string().as_bytes());
            assert_eq!(plain_text(uuid.as_u128()), uuid.to_string().as_bytes());
        }
    }
}
