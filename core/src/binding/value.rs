//! Judges the values of languages that check no types.

use std::fmt;

use crate::error::{Error, Result, bail, error};
use crate::id::timestamp::{MAX_MS, fraction_error};
use crate::id::uuid_text_timestamp_ms;
use crate::open::LEASER_FORMS;
use crate::quote::quoted;
use crate::{Decoded, Id, Layout, SnowflakeId, Timestamp, Uuid, parse_uuid};

/// The most IDs for which one call allocates.
const MAX_COUNT: u64 = 10_000_000;

/// An argument as its language gave it.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// True or false.
    Bool(bool),
    /// An exact integer. A wider one saturates.
    Integer(i128),
    /// A floating-point number, which may have lost digits.
    Number(f64),
    /// A string.
    Text(&'a str),
    /// Raw bytes, as a `BINARY` column gives them.
    Bytes(&'a [u8]),
    /// The name of any other type.
    Other(&'a str),
}

/// Names only the type, since the value may be a secret.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(_) => f.write_str("a boolean"),
            Self::Integer(_) => f.write_str("an integer"),
            Self::Number(_) => f.write_str("a number"),
            Self::Text(_) => f.write_str("a string"),
            Self::Bytes(_) => f.write_str("a byte string"),
            Self::Other(name) => f.write_str(quoted(name).trim_matches('"')),
        }
    }
}

/// A whole number that is not negative. `name` is for the message.
pub fn whole(name: &str, value: Value<'_>) -> Result<u64> {
    let found = match value {
        Value::Integer(integer) => match u64::try_from(integer) {
            Ok(whole) => return Ok(whole),
            Err(_) if integer < 0 => "a negative one".to_owned(),
            Err(_) => "one wider than 64 bits".to_owned(),
        },
        Value::Number(number)
            if number.fract() == 0.0 && (0.0..=MAX_MS as f64).contains(&number) =>
        {
            return Ok(number as u64);
        }
        Value::Number(number) if number.abs() < 1e21 => number.to_string(),
        Value::Number(number) => format!("{number:e}"),
        other => other.to_string(),
    };
    bail!(InvalidArgument, "{name} must be a whole number from 0 up, not {found}")
}

/// How many IDs a call is to allocate.
pub fn count(value: Value<'_>) -> Result<usize> {
    match whole("the count", value)? {
        count @ ..=MAX_COUNT => Ok(count as usize),
        count => bail!(
            InvalidArgument,
            "the count is {count}; ask for at most 10,000,000 IDs in one call"
        ),
    }
}

/// Whole Unix milliseconds, or a time as text.
pub fn timestamp(value: Value<'_>) -> Result<Timestamp> {
    match value {
        Value::Integer(unix_ms) => Timestamp::from_number(unix_ms),
        Value::Number(unix_ms) if unix_ms.fract() == 0.0 => Timestamp::from_number(unix_ms as i128),
        Value::Number(unix_ms) if unix_ms.is_finite() => Err(fraction_error()),
        Value::Number(_) => {
            bail!(InvalidArgument, "the time is not finite; pass Unix milliseconds")
        }
        Value::Text(text) => text.parse(),
        other => bail!(InvalidArgument, "{other} is not a time; pass Unix milliseconds or a date"),
    }
}

/// The time of a language's own date type, whose unit is not in doubt.
pub fn instant(unix_ms: i128) -> Result<Timestamp> {
    Timestamp::from_instant(unix_ms)
}

/// A preset or a spec string.
pub fn layout(value: Value<'_>) -> Result<Layout> {
    match value {
        Value::Text(spec) => spec.parse(),
        other => bail!(InvalidArgument, "{other} is not a layout; pass a preset or a spec string"),
    }
}

/// Takes apart an ID of either kind.
pub fn decode(value: Value<'_>, layout: &Layout) -> Result<Decoded> {
    match value {
        Value::Text(text) => crate::id::decode(text, layout),
        Value::Bytes(_) => match id(value)? {
            Id::Snowflake(id) => Decoded::of_snowflake(id, layout),
            Id::Uuid(uuid) => Decoded::of_uuid(uuid),
        },
        other => Decoded::of_snowflake(snowflake_id(other)?, layout),
    }
}

/// [`decode`], for a value that is known to be a Snowflake ID.
#[inline]
pub fn decode_snowflake(id: SnowflakeId, layout: &Layout) -> Result<Decoded> {
    Decoded::of_snowflake(id, layout)
}

/// An ID of either kind, in every form that [`decode`] reads.
pub fn id(value: Value<'_>) -> Result<Id> {
    match value {
        Value::Text(text) => text.parse(),
        Value::Bytes(bytes) => match bytes.len() {
            8 => snowflake_id(value).map(Id::from),
            16 => uuid(value).map(Id::from),
            _ => Err(wrong_length("a Snowflake ID has 8 bytes and a UUID has 16", bytes)),
        },
        other => snowflake_id(other).map(Id::from),
    }
}

/// The argument of `from_base32`, `parse_typeid` or a codec's `decode`.
pub fn id_text(value: Value<'_>) -> Result<&str> {
    match value {
        Value::Text(text) => Ok(text),
        other => {
            bail!(InvalidId, "this call cannot read {}; pass the ID's text", described(other))
        }
    }
}

/// The prefix of a TypeID or a codec, which check its letters.
#[inline]
pub fn prefix(value: Value<'_>) -> Result<&str> {
    match value {
        Value::Text(prefix) => Ok(prefix),
        other => {
            bail!(InvalidArgument, r#"the prefix must be a string such as "user", not {other}"#)
        }
    }
}

/// The Unix time of a UUID of version 1, 6 or 7, of its 16 bytes, of a TypeID or of a ULID.
pub fn uuid_timestamp_ms(value: Value<'_>) -> Result<u64> {
    match value {
        Value::Text(text) => uuid_text_timestamp_ms(text),
        other => crate::uuid_timestamp_ms(uuid(other)?),
    }
}

/// A Snowflake ID or a public one, as an exact integer, as text or as its 8 big-endian bytes.
pub fn snowflake_id(value: Value<'_>) -> Result<SnowflakeId> {
    match value {
        Value::Integer(id) => SnowflakeId::from_integer(id),
        Value::Text(text) => text.parse(),
        Value::Bytes(bytes) => match <[u8; 8]>::try_from(bytes) {
            Ok(bytes) => Ok(bytes.into()),
            Err(_) => Err(wrong_length("a Snowflake ID has 8 bytes", bytes)),
        },
        Value::Number(_) => bail!(
            InvalidId,
            "a floating-point number may already have lost digits of the ID; pass a string or \
             bigint (in Python, an int)"
        ),
        other => bail!(
            InvalidId,
            "{} is not an ID that this call can read; pass a string or bigint (in Python, an int)",
            described(other)
        ),
    }
}

/// A UUID as people paste it, or as its 16 big-endian bytes.
pub fn uuid(value: Value<'_>) -> Result<Uuid> {
    match value {
        Value::Text(text) => parse_uuid(text),
        Value::Bytes(bytes) => {
            Uuid::from_slice(bytes).map_err(|_| wrong_length("a UUID has 16 bytes", bytes))
        }
        other => bail!(
            InvalidId,
            "this call cannot read {}; pass the UUID as a string of 32 hex digits, or as its 16 \
             bytes",
            described(other)
        ),
    }
}

/// Another library's type may itself be named `UUID` or `ID`, so a bare name would be a riddle.
fn described(value: Value<'_>) -> String {
    match value {
        Value::Other(_) => format!("a value of type {value}"),
        _ => value.to_string(),
    }
}

fn wrong_length(expected: &str, bytes: &[u8]) -> Error {
    error!(
        InvalidId,
        "{expected}, but this value has {}; if the bytes hold text, pass them as a string",
        bytes.len()
    )
}

/// The error for a first argument that is neither a string nor a leaser.
pub fn not_a_leaser(value: Value<'_>) -> Error {
    error!(
        InvalidArgument,
        "the leaser is required, and {value} is not one; pass {LEASER_FORMS}, or an object with \
         acquire, renew and release"
    )
}

/// The error for a cipher's key or tweak that is not bytes.
pub fn not_a_key(value: Value<'_>) -> Error {
    error!(
        InvalidArgument,
        "a key or tweak must be bytes, not {value}; a key is 32 random bytes, so decode one that is \
         in hex or base64 first"
    )
}
