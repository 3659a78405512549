//! TypeID 0.3: a prefix, an underscore, and a UUID in lower-case base32.

use uuid::Uuid;

use super::base32::{STRICT, UUID_LENGTH};
use super::prefix;
use crate::error::Result;

/// A TypeID that needs no allocation.
pub struct TypeIdText {
    ascii: [u8; Self::MAX_LENGTH],
    suffix_at: usize,
}

impl TypeIdText {
    /// The length of the longest TypeID.
    pub const MAX_LENGTH: usize = prefix::MAX_LENGTH + 1 + UUID_LENGTH;

    /// The TypeID of the UUID with these bits.
    #[inline]
    pub fn new(prefix: &str, bits: u128) -> Result<Self> {
        prefix::check(prefix)?;
        let suffix_at = if prefix.is_empty() { 0 } else { prefix.len() + 1 };
        let mut text = Self { ascii: [prefix::SEPARATOR as u8; Self::MAX_LENGTH], suffix_at };
        text.ascii[..prefix.len()].copy_from_slice(prefix.as_bytes());
        text.set_uuid(bits);
        Ok(text)
    }

    /// Keeps the prefix, so that many TypeIDs need only one check of it.
    #[inline]
    pub fn set_uuid(&mut self, bits: u128) {
        let suffix = &mut self.ascii[self.suffix_at..][..UUID_LENGTH];
        suffix.copy_from_slice(&STRICT.write::<UUID_LENGTH>(bits));
    }

    /// The text, which is ASCII.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.ascii[..self.suffix_at + UUID_LENGTH]
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(self.as_bytes()).expect("a TypeID is ASCII")
    }
}

/// The TypeID of `uuid`. A prefix has up to 63 lower-case letters, with underscores only between
/// them. For a new UUID, call [`typeid`](crate::typeid).
///
/// ```
/// let uuid = snowmint::parse_uuid("017f22e2-79b0-7cc3-98c4-dc0c0c07398f")?;
/// let text = snowmint::to_typeid("order", uuid)?;
/// assert_eq!(text, "order_01fwhe4ydgfk1shh6w1g60eecf");
/// assert_eq!(snowmint::parse_typeid(&text, Some("order"))?, uuid);
/// # Ok::<(), snowmint::Error>(())
/// ```
pub fn to_typeid(prefix: &str, uuid: Uuid) -> Result<String> {
    Ok(TypeIdText::new(prefix, uuid.as_u128())?.as_str().to_owned())
}

/// The UUID of a TypeID, whose prefix must be `prefix` if that is given. As the specification
/// demands, it refuses capitals, and space around the text.
pub fn parse_typeid(text: &str, prefix: Option<&str>) -> Result<Uuid> {
    prefix.map_or(Ok(()), prefix::check)?;
    Ok(Uuid::from_u128(STRICT.read(prefix::strip(text, prefix)?, 128, text, "a TypeID")?))
}
