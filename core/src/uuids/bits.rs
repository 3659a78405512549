//! Where the fields of a UUIDv7 lie.

use super::error::UuidError;

const MAX_MS: u64 = (1 << 48) - 1;

#[inline]
pub(super) fn check_time(unix_ms: u64) -> Result<u64, UuidError> {
    if unix_ms > MAX_MS { Err(UuidError::TooLate) } else { Ok(unix_ms) }
}

/// A UUIDv7 whose bits, but for time, version and variant, are those of `rest`.
#[inline]
pub(super) fn stamped(unix_ms: u64, rest: u128) -> u128 {
    packed(unix_ms, (rest >> 64) as u64 & 0xfff, rest as u64 & u64::MAX >> 2)
}

/// A UUIDv7 from its 48, 12 and 62 bits, around the version and the variant.
#[inline(always)]
pub(super) fn packed(unix_ms: u64, high: u64, low: u64) -> u128 {
    debug_assert!(unix_ms <= MAX_MS && high < 1 << 12 && low < 1 << 62);
    u128::from(unix_ms << 16 | 0x7000 | high) << 64 | u128::from(1 << 63 | low)
}
