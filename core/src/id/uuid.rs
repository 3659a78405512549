//! Reads a UUID.

use uuid::{Uuid, Variant};

use crate::error::{Result, bail};
use crate::text::check_id_length;

/// The Unix time that a UUIDv7 carries.
pub fn uuid7_timestamp_ms(uuid: Uuid) -> Result<u64> {
    match (uuid.get_version_num(), uuid.get_variant()) {
        (7, Variant::RFC4122) => Ok((uuid.as_u128() >> 80) as u64),
        (7, _) => {
            bail!(InvalidId, "{uuid} does not have the variant bits of RFC 9562; pass a UUIDv7")
        }
        (version, _) => bail!(InvalidId, "{uuid} is a UUID of version {version}; pass a UUIDv7"),
    }
}

/// A UUID as people paste it: in any case, bare, in braces or as a URN.
pub(crate) fn parse_uuid(text: &str) -> Result<Option<Uuid>> {
    const URN: &str = "urn:uuid:";
    check_id_length(text)?;
    let text = text.trim();
    let bare = match text.split_at_checked(URN.len()) {
        Some((prefix, rest)) if prefix.eq_ignore_ascii_case(URN) => rest,
        _ => text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(text),
    };
    Ok(Uuid::try_parse(bare).ok())
}
