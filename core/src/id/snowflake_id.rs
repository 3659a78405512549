//! A Snowflake ID as a value and as text.

use std::fmt;
use std::str::FromStr;

use super::uuid::try_parse_uuid;
use crate::error::{Error, Result, bail, error};
use crate::quote::quoted;
use crate::text::{check_id_length, is_digits};

/// A Snowflake ID. Serde writes it as a string, because JSON numbers lose digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SnowflakeId(u64);

impl From<u64> for SnowflakeId {
    #[inline]
    fn from(id: u64) -> Self {
        Self(id)
    }
}

/// From big-endian bytes, as a `BINARY(8)` column gives them.
impl From<[u8; 8]> for SnowflakeId {
    #[inline]
    fn from(bytes: [u8; 8]) -> Self {
        Self(u64::from_be_bytes(bytes))
    }
}

impl From<SnowflakeId> for u64 {
    #[inline]
    fn from(id: SnowflakeId) -> Self {
        id.0
    }
}

/// For a signed column. Every minted ID fits; one from elsewhere may not.
impl TryFrom<SnowflakeId> for i64 {
    type Error = Error;

    fn try_from(id: SnowflakeId) -> Result<Self> {
        id.0.try_into()
            .map_err(|_| error!(InvalidId, "{id} has its sign bit set; keep it as a u64"))
    }
}

impl TryFrom<i64> for SnowflakeId {
    type Error = Error;

    fn try_from(id: i64) -> Result<Self> {
        Self::from_integer(id.into())
    }
}

impl SnowflakeId {
    pub(crate) fn from_integer(id: i128) -> Result<Self> {
        match u64::try_from(id) {
            Ok(id) => Ok(Self(id)),
            Err(_) if id < 0 => bail!(InvalidId, "the ID is negative; pass its unsigned value"),
            Err(_) => bail!(InvalidId, "the ID is wider than 64 bits; check that it is one ID"),
        }
    }
}

impl fmt::Display for SnowflakeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for SnowflakeId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        check_id_length(text)?;
        let text = text.trim();
        if is_digits(text) {
            return Self::from_integer(text.parse().unwrap_or(i128::MAX));
        }
        if text.strip_prefix('-').is_some_and(is_digits) {
            return Self::from_integer(-1);
        }
        if is_float(text) {
            bail!(
                InvalidId,
                "a spreadsheet or a float has already destroyed the ID {}; \
                 fetch it again from its source, as text",
                quoted(text)
            );
        }
        if let Some(uuid) = try_parse_uuid(text)? {
            bail!(
                InvalidId,
                "{uuid} is a UUID, which this call does not take; pass a Snowflake ID"
            );
        }
        bail!(InvalidId, "{} is not an ID; pass decimal digits, or a UUID", quoted(text))
    }
}

/// `1.75929E+17`, also with a decimal comma, or `175928847299117060.0`.
fn is_float(text: &str) -> bool {
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, part) = number.split_once(['.', ',']).unwrap_or((number, "0"));
    is_digits(whole) && is_digits(part) && is_digits(exponent.trim_start_matches('+'))
}

#[cfg(feature = "serde")]
mod serde_support {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    use super::{SnowflakeId, fmt};

    impl Serialize for SnowflakeId {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_str(self)
        }
    }

    impl<'de> Deserialize<'de> for SnowflakeId {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_str(Digits)
        }
    }

    struct Digits;

    impl de::Visitor<'_> for Digits {
        type Value = SnowflakeId;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a Snowflake ID as a string, since a number may have lost digits")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<SnowflakeId, E> {
            text.parse().map_err(E::custom)
        }
    }
}
