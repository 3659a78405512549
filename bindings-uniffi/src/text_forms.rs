//! IDs as text in base32: TypeID, TSID, ULID, and a codec's.

use snowmint::{Code, Error, Uuid, binding};

use crate::error::{SnowmintError, boundary};
use crate::values::Id;

/// The TypeID of `uuid`, or else of a new UUIDv7.
#[uniffi::export(default(uuid = None))]
fn typeid(prefix: &str, uuid: Option<Uuid>) -> Result<String, SnowmintError> {
    boundary(|| snowmint::to_typeid(prefix, uuid.map_or_else(snowmint::try_uuid7, Ok)?))
}

/// The UUID of a TypeID, whose prefix must be `prefix` if that is given.
#[uniffi::export(default(prefix = None))]
fn parse_typeid(text: &str, prefix: Option<String>) -> Result<Uuid, SnowmintError> {
    boundary(|| snowmint::parse_typeid(text, prefix.as_deref()))
}

/// A Snowflake ID as a TSID's 13 characters, or a UUID as a ULID's 26.
#[uniffi::export]
fn to_base32(id: Id) -> Result<String, SnowmintError> {
    boundary(|| binding::id(id.value()).map(snowmint::to_base32))
}

/// The Snowflake ID of a TSID.
#[uniffi::export]
fn from_base32(text: &str) -> Result<i64, SnowmintError> {
    boundary(|| match snowmint::from_base32(text)? {
        snowmint::Id::Snowflake(id) => id.try_into(),
        _ => Err(Error::new(Code::InvalidId, "the text is a ULID; pass it to `uuidFromBase32`")),
    })
}

/// The UUID of a ULID.
#[uniffi::export]
fn uuid_from_base32(text: &str) -> Result<Uuid, SnowmintError> {
    boundary(|| match snowmint::from_base32(text)? {
        snowmint::Id::Uuid(uuid) => Ok(uuid),
        _ => Err(Error::new(Code::InvalidId, "the text is a TSID; pass it to `fromBase32`")),
    })
}

/// Writes Snowflake IDs as a prefix, an underscore and 13 characters, and reads them back.
#[derive(uniffi::Object)]
pub struct Codec(snowmint::Codec);

#[uniffi::export]
impl Codec {
    /// With a `key` of 32 random bytes, each ID is encrypted.
    #[uniffi::constructor(default(key = None))]
    fn new(prefix: &str, key: Option<Vec<u8>>) -> Result<Self, SnowmintError> {
        boundary(|| match key {
            Some(key) => snowmint::Codec::with_key(prefix, &key).map(Self),
            None => snowmint::Codec::new(prefix).map(Self),
        })
    }

    fn encode(&self, id: Id) -> Result<String, SnowmintError> {
        boundary(|| self.0.encode(id.snowflake()?))
    }

    fn decode(&self, text: &str) -> Result<i64, SnowmintError> {
        boundary(|| self.0.decode(text)?.try_into())
    }
}
