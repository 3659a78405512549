//! UUIDs of versions 7 and 4 (RFC 9562).

mod bits;
mod error;
mod hex;
mod piece;
mod v7;

use std::sync::atomic::AtomicU64;

use uuid::{Builder, Uuid};

use self::bits::{check_time, stamped};

pub use self::error::UuidError;
pub use self::hex::hyphenated;
use self::piece::in_one_piece;
pub use self::v7::Uuid7Generator;
use crate::error::Result;
use crate::system::entropy;
use crate::{IntoTimestamp, to_typeid};

static PROCESS_WIDE: v7::Uuid7Sequence = v7::Uuid7Sequence::new();

/// A UUIDv7, above every other that this process has made, unless the clock has since stepped
/// back by over 10 s.
///
/// # Panics
///
/// If the system has no secure randomness. [`try_uuid7`] returns that as an error.
#[inline(always)]
pub fn uuid7() -> Uuid {
    in_one_piece(uuid7_bits().unwrap_or_else(|error| give_up(error)))
}

/// [`uuid7`], with an error in place of the panic.
#[inline(always)]
pub fn try_uuid7() -> Result<Uuid> {
    Ok(in_one_piece(uuid7_bits()?))
}

/// [`try_uuid7`] as a number, which is the cheapest form to pass on.
#[inline(always)]
pub fn uuid7_bits() -> Result<u128, UuidError> {
    PROCESS_WIDE.next()
}

/// The word that holds all of the order of `generator`, or else of [`uuid7`].
#[inline]
pub fn uuid7_order(generator: Option<&Uuid7Generator>) -> &AtomicU64 {
    &generator.map_or(&PROCESS_WIDE, |generator| &generator.counter).0
}

/// Fills `uuids` as [`uuid7`] would, but reserves many at each step.
pub fn uuid7_fill(uuids: &mut [Uuid]) -> Result<()> {
    Ok(PROCESS_WIDE.fill(uuids)?)
}

/// A new UUIDv7 as a TypeID, such as `user_01h455vb4pex5vsknk084sn02q`. The texts of one prefix
/// increase as [`uuid7`] does.
pub fn typeid(prefix: &str) -> Result<String> {
    to_typeid(prefix, try_uuid7()?)
}

/// A random UUIDv7 that carries `time`, for backfills. It leaves the live order alone.
pub fn uuid7_at(time: impl IntoTimestamp) -> Result<Uuid> {
    let unix_ms = check_time(time.into_timestamp()?.as_ms())?;
    Ok(Uuid::from_u128(stamped(unix_ms, entropy::random_u128()?)))
}

/// The least and the greatest UUIDv7 of a millisecond, for range scans.
pub fn uuid7_bounds(time: impl IntoTimestamp) -> Result<(Uuid, Uuid)> {
    let unix_ms = check_time(time.into_timestamp()?.as_ms())?;
    Ok([0, u128::MAX].map(|rest| Uuid::from_u128(stamped(unix_ms, rest))).into())
}

/// A UUIDv4: all random, so it reveals no time.
///
/// # Panics
///
/// If the system has no secure randomness. [`try_uuid4`] returns that as an error.
pub fn uuid4() -> Uuid {
    Uuid::from_u128(uuid4_bits().unwrap_or_else(|error| give_up(error)))
}

/// [`uuid4`], with an error in place of the panic.
pub fn try_uuid4() -> Result<Uuid> {
    Ok(Uuid::from_u128(uuid4_bits()?))
}

/// [`try_uuid4`] as a number.
#[inline]
pub fn uuid4_bits() -> Result<u128, UuidError> {
    Ok(Builder::from_random_bytes(entropy::random_u128()?.to_ne_bytes()).as_uuid().as_u128())
}

#[cold]
fn give_up(error: UuidError) -> ! {
    panic!("{}", crate::Error::from(error))
}
