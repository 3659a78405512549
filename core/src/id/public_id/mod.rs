//! Reversible maps of the 63-bit IDs onto themselves.

#[cfg(feature = "cipher")]
mod cipher;

#[cfg(feature = "cipher")]
pub use self::cipher::Cipher;
use crate::SnowflakeId;
use crate::error::{Result, bail};

/// The ID with its 63 low bits in reverse, which spreads new rows over a store that partitions by
/// key range. It is its own inverse, and hides nothing.
///
/// ```
/// let scattered = snowmint::scatter(1)?;
/// assert_eq!(u64::from(scattered), 1 << 62);
/// assert_eq!(snowmint::scatter(scattered)?, 1.into());
/// # Ok::<(), snowmint::Error>(())
/// ```
pub fn scatter(id: impl Into<SnowflakeId>) -> Result<SnowflakeId> {
    Ok((low_bits(id.into())?.reverse_bits() >> 1).into())
}

fn low_bits(id: SnowflakeId) -> Result<u64> {
    if i64::try_from(id).is_err() {
        bail!(InvalidId, "{id} is wider than 63 bits; pass an ID from 0 to {}", i64::MAX);
    }
    Ok(id.into())
}
