//! UUIDs of versions 7 and 4 (RFC 9562).

mod hex;
mod v7;

use uuid::{Builder, Uuid, Variant};

pub use self::hex::hyphenated;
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
#[inline]
pub fn uuid7() -> Uuid {
    try_uuid7().unwrap_or_else(|error| panic!("{error}"))
}

/// [`uuid7`], with an error in place of the panic.
#[inline]
pub fn try_uuid7() -> Result<Uuid> {
    PROCESS_WIDE.next(&crate::clock::TimeSource::System)
}

/// Fills `uuids` as [`uuid7`] would, but claims many at each step.
pub fn uuid7_fill(uuids: &mut [Uuid]) -> Result<()> {
    PROCESS_WIDE.fill(&crate::clock::TimeSource::System, uuids)
}

/// A random UUIDv7 that carries `time`, for backfills. It leaves the live order alone.
pub fn uuid7_at(time: impl IntoTimestamp) -> Result<Uuid> {
    Ok(stamped(check_time(time.into_timestamp()?.as_ms())?, entropy::random_u128()?))
}

/// The least and the greatest UUIDv7 of a millisecond, for range scans.
pub fn uuid7_bounds(time: impl IntoTimestamp) -> Result<(Uuid, Uuid)> {
    let unix_ms = check_time(time.into_timestamp()?.as_ms())?;
    Ok((stamped(unix_ms, 0), stamped(unix_ms, u128::MAX)))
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
    try_uuid4().unwrap_or_else(|error| panic!("{error}"))
}

/// [`uuid4`], with an error in place of the panic.
pub fn try_uuid4() -> Result<Uuid> {
    Ok(Builder::from_random_bytes(entropy::random_u128()?.to_ne_bytes()).into_uuid())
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
fn check_time(unix_ms: u64) -> Result<u64> {
    #[cold]
    fn too_late(unix_ms: u64) -> Result<u64> {
        bail!(
            InvalidArgument,
            "the time {unix_ms} does not fit a UUIDv7; pass Unix milliseconds up to {MAX_MS}"
        )
    }
    if unix_ms > MAX_MS { too_late(unix_ms) } else { Ok(unix_ms) }
}

/// A UUIDv7 whose bits, but for time, version and variant, are those of `rest`.
#[inline]
fn stamped(unix_ms: u64, rest: u128) -> Uuid {
    const FREE_BITS: u128 = 0x0fff_3fff_ffff_ffff_ffff;
    const VERSION_AND_VARIANT: u128 = 0x7000_8000_0000_0000_0000;
    Uuid::from_u128(u128::from(unix_ms) << 80 | VERSION_AND_VARIANT | rest & FREE_BITS)
}
