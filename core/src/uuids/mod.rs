//! UUIDs of versions 7 and 4 (RFC 9562).

mod fault;
mod hex;
mod piece;
mod v7;

use std::sync::atomic::AtomicU64;

use uuid::{Builder, Uuid, Variant};

pub use self::fault::Fault;
pub use self::hex::hyphenated;
use self::piece::in_one_piece;
pub use self::v7::Uuid7Generator;
use crate::error::{Result, bail};
use crate::text::check_id_length;
use crate::{IntoTimestamp, entropy};

const MAX_MS: u64 = (1 << 48) - 1;

static PROCESS_WIDE: v7::Counter = v7::Counter::new();

/// A UUIDv7, above every other that this process has made, unless the clock has since stepped
/// back by over 10 s.
///
/// # Panics
///
/// If the system has no secure randomness. [`try_uuid7`] returns that as an error.
#[inline(always)]
pub fn uuid7() -> Uuid {
    in_one_piece(uuid7_bits().unwrap_or_else(|fault| give_up(fault)))
}

/// [`uuid7`], with an error in place of the panic.
#[inline(always)]
pub fn try_uuid7() -> Result<Uuid> {
    Ok(in_one_piece(uuid7_bits()?))
}

/// [`try_uuid7`] as a number, which is the cheapest form to pass on.
#[inline(always)]
pub fn uuid7_bits() -> Result<u128, Fault> {
    PROCESS_WIDE.next()
}

/// The word that holds all of the order of `generator`, or else of [`uuid7`].
#[inline]
pub fn uuid7_order(generator: Option<&Uuid7Generator>) -> &AtomicU64 {
    &generator.map_or(&PROCESS_WIDE, |generator| &generator.counter).0
}

/// Fills `uuids` as [`uuid7`] would, but claims many at each step.
pub fn uuid7_fill(uuids: &mut [Uuid]) -> Result<()> {
    Ok(PROCESS_WIDE.fill(uuids)?)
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

/// The Unix time that a UUIDv7 carries.
pub fn uuid7_timestamp_ms(uuid: Uuid) -> Result<u64> {
    match (uuid.get_version_num(), uuid.get_variant()) {
        (7, Variant::RFC4122) => Ok((uuid.as_u128() >> 80) as u64),
        (7, _) => bail!(InvalidId, "{uuid} is not of RFC 9562's variant; pass a UUIDv7"),
        (version, _) => bail!(InvalidId, "{uuid} is a UUID of version {version}; pass a UUIDv7"),
    }
}

/// A UUIDv4: all random, so it reveals no time.
///
/// # Panics
///
/// If the system has no secure randomness. [`try_uuid4`] returns that as an error.
pub fn uuid4() -> Uuid {
    Uuid::from_u128(uuid4_bits().unwrap_or_else(|fault| give_up(fault)))
}

/// [`uuid4`], with an error in place of the panic.
pub fn try_uuid4() -> Result<Uuid> {
    Ok(Uuid::from_u128(uuid4_bits()?))
}

/// [`try_uuid4`] as a number.
#[inline]
pub fn uuid4_bits() -> Result<u128, Fault> {
    Ok(Builder::from_random_bytes(entropy::random_u128()?.to_ne_bytes()).as_uuid().as_u128())
}

#[cold]
fn give_up(fault: Fault) -> ! {
    panic!("{}", crate::Error::from(fault))
}

/// A UUID as people paste it: in any case, bare, in braces or as a URN.
pub(crate) fn parse(text: &str) -> Result<Option<Uuid>> {
    const URN: &str = "urn:uuid:";
    check_id_length(text)?;
    let text = text.trim();
    let bare = match text.split_at_checked(URN.len()) {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case(URN) => rest,
        _ => text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(text),
    };
    Ok(Uuid::try_parse(bare).ok())
}

#[inline]
fn check_time(unix_ms: u64) -> Result<u64, Fault> {
    if unix_ms > MAX_MS { Err(Fault::TooLate) } else { Ok(unix_ms) }
}

/// A UUIDv7 whose bits, but for time, version and variant, are those of `rest`.
#[inline]
fn stamped(unix_ms: u64, rest: u128) -> u128 {
    packed(unix_ms, (rest >> 64) as u64 & 0xfff, rest as u64 & u64::MAX >> 2)
}

/// A UUIDv7 from its 48, 12 and 62 bits, around the version and the variant.
#[inline(always)]
fn packed(unix_ms: u64, high: u64, low: u64) -> u128 {
    debug_assert!(unix_ms <= MAX_MS && high < 1 << 12 && low < 1 << 62);
    u128::from(unix_ms << 16 | 0x7000 | high) << 64 | u128::from(1 << 63 | low)
}
