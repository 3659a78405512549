//! Makes a `Uuid` that is stored by one instruction. One that is stored in two halves and then
//! moved whole stalls the processor, for a quarter of the time of a call.

use uuid::Uuid;

/// As `Uuid::from_u128`.
#[cfg(all(target_arch = "x86_64", not(miri)))]
#[inline(always)]
pub(super) fn in_one_piece(bits: u128) -> Uuid {
    use std::arch::asm;
    use std::arch::x86_64::__m128i;
    use std::mem::transmute;

    // SAFETY: any 16 bytes are a valid vector, and the reverse. The assembly is only a comment,
    // which keeps the compiler from taking the vector apart again.
    unsafe {
        let mut vector = transmute::<[u8; 16], __m128i>(bits.to_be_bytes());
        asm!("/* {0} */", inout(xmm_reg) vector, options(pure, nomem, nostack, preserves_flags));
        Uuid::from_bytes(transmute::<__m128i, [u8; 16]>(vector))
    }
}

#[cfg(not(all(target_arch = "x86_64", not(miri))))]
#[inline(always)]
pub(super) fn in_one_piece(bits: u128) -> Uuid {
    Uuid::from_u128(bits)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_bytes_are_in_the_order_of_the_text() {
        let uuid = super::in_one_piece(0x00010203_0405_0607_0809_0a0b0c0d0e0f);
        assert_eq!(uuid.to_string(), "00010203-0405-0607-0809-0a0b0c0d0e0f");
    }
}
