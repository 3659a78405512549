//! Reads a UUID.

use uuid::{Uuid, Variant};

use crate::error::{Result, bail, error};
use crate::quote::quoted;
use crate::text::check_id_length;

/// UUIDs of versions 1 and 6 count steps of 100 ns from 1582-10-15.
const STEPS_IN_MS: u64 = 10_000;
const STEPS_BEFORE_1970: u64 = 12_219_292_800_000 * STEPS_IN_MS;

/// The Unix time that a UUIDv7 carries.
pub fn uuid7_timestamp_ms(uuid: Uuid) -> Result<u64> {
    match (uuid.get_version_num(), uuid.get_variant()) {
        (7, Variant::RFC4122) => Ok(leading_ms(uuid)),
        (7, _) => {
            bail!(InvalidId, "{uuid} does not have the variant bits of RFC 9562; pass a UUIDv7")
        }
        (version, _) => bail!(InvalidId, "{uuid} is a UUID of version {version}; pass a UUIDv7"),
    }
}

/// The Unix time that a UUID of version 1, 6 or 7 carries. A ULID has no version, so give its text
/// to [`decode`](crate::decode()).
pub fn uuid_timestamp_ms(uuid: Uuid) -> Result<u64> {
    const REMEDY: &str = "pass a UUID of version 1, 6 or 7";
    let (first, second, third, _) = uuid.as_fields();
    let (first, second, third) = (u64::from(first), u64::from(second), u64::from(third & 0xfff));
    let steps = match (uuid.get_version_num(), uuid.get_variant()) {
        (7, Variant::RFC4122) => return Ok(leading_ms(uuid)),
        (6, Variant::RFC4122) => first << 28 | second << 12 | third,
        (1, Variant::RFC4122) => third << 48 | second << 32 | first,
        (1 | 6 | 7, _) => {
            bail!(InvalidId, "{uuid} does not have the variant bits of RFC 9562; {REMEDY}")
        }
        (version, _) => {
            bail!(InvalidId, "{uuid} is a UUID of version {version}, which gives no time; {REMEDY}")
        }
    };
    match steps.checked_sub(STEPS_BEFORE_1970) {
        Some(steps) => Ok(steps / STEPS_IN_MS),
        None => bail!(InvalidId, "{uuid} carries a time before 1970; pass a later UUID"),
    }
}

/// The first 48 bits, which are the time of a UUIDv7 and of a ULID.
pub(super) fn leading_ms(uuid: Uuid) -> u64 {
    (uuid.as_u128() >> 80) as u64
}

/// Reads a UUID as people paste it: in any case, with or without hyphens, in braces or as a URN.
pub fn parse_uuid(text: &str) -> Result<Uuid> {
    try_parse_uuid(text)?.ok_or_else(|| {
        let found = quoted(text);
        error!(InvalidId, "{found} is not a UUID; pass its 32 hex digits, with or without hyphens")
    })
}

/// As [`parse_uuid`], for text that may be something else.
pub(super) fn try_parse_uuid(text: &str) -> Result<Option<Uuid>> {
    const URN: &str = "urn:uuid:";
    check_id_length(text)?;
    let text = text.trim();
    let bare = match text.split_at_checked(URN.len()) {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case(URN) => rest,
        _ => text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(text),
    };
    Ok(Uuid::try_parse(bare).ok())
}
