//! IDs as text in base32: TypeID, TSID, ULID, and a codec's.

use serde_json::{Value as Json, json};
use snowmint::binding::{self, TypeIdText};
use snowmint::{Codec, Id, Result};

use crate::argument::Argument;

/// What follows the prefix in the TypeID of the UUID with these bits, as ASCII.
#[inline(always)]
pub fn typeid_suffix(bits: u128) -> [u8; 26] {
    let text = TypeIdText::new("", bits).expect("a TypeID needs no prefix");
    text.as_bytes().try_into().expect("a TypeID's suffix has 26 characters")
}

pub fn typeid(prefix: &Argument, uuid: Option<&Argument>) -> Result<String> {
    let prefix = prefix.prefix()?;
    match uuid {
        Some(uuid) => snowmint::to_typeid(prefix, binding::uuid(uuid.value())?),
        None => snowmint::typeid(prefix),
    }
}

pub fn parse_typeid(text: &Argument, prefix: Option<&Argument>) -> Result<String> {
    let prefix = prefix.map(Argument::prefix).transpose()?;
    Ok(snowmint::parse_typeid(text.id_text()?, prefix)?.to_string())
}

pub fn from_base32(text: &Argument) -> Result<Json> {
    let id = snowmint::from_base32(text.id_text()?)?;
    Ok(json!({ "id": id.to_string(), "isUuid": matches!(id, Id::Uuid(_)) }))
}

pub fn codec(prefix: &Argument, key: Option<&Argument>) -> Result<Codec> {
    match key {
        Some(key) => Codec::with_key(prefix.prefix()?, key.bytes()?),
        None => Codec::new(prefix.prefix()?),
    }
}
