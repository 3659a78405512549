//! The caller's numbers, IDs and times, and how they become the core's.

use snowmint::binding::{self, Value};
use snowmint::{Result, SnowflakeId, Timestamp};

use crate::error::{SnowmintError, boundary};

/// An ID as a number, as text or as its big-endian bytes. A number cannot hold all 64 bits.
#[derive(uniffi::Enum)]
pub enum Id {
    Number { value: i64 },
    Text { value: String },
    Bytes { value: Vec<u8> },
}

impl Id {
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Number { value } => integer(*value),
            Self::Text { value } => Value::Text(value),
            Self::Bytes { value } => Value::Bytes(value),
        }
    }

    pub fn snowflake(&self) -> Result<SnowflakeId> {
        binding::snowflake_id(self.value())
    }
}

/// A moment.
#[derive(uniffi::Enum)]
pub enum Time {
    /// Unix milliseconds. A number that looks like seconds is refused.
    UnixMs { value: i64 },
    /// The parts of the language's own type, whose unit is not in doubt.
    Instant { seconds: i64, ms: i32 },
    /// RFC 3339, or a date.
    Text { value: String },
}

impl Time {
    pub fn timestamp(&self) -> Result<Timestamp> {
        match *self {
            Self::UnixMs { value } => binding::timestamp(integer(value)),
            Self::Instant { seconds, ms } => {
                binding::instant(i128::from(seconds) * 1000 + i128::from(ms))
            }
            Self::Text { ref value } => binding::timestamp(Value::Text(value)),
        }
    }
}

pub fn integer(number: i64) -> Value<'static> {
    Value::Integer(number.into())
}

/// For times, fields, counts and minted IDs, all of which the core keeps below 2^63.
#[inline]
pub fn signed(number: impl Into<u64>) -> i64 {
    number.into().try_into().expect("the core gave a number of 64 bits")
}

/// Fails unless one call may allocate `count` IDs.
#[uniffi::export]
fn check_count(count: i32) -> Result<(), SnowmintError> {
    boundary(|| binding::count(integer(count.into())).map(drop))
}

pub fn batch(count: i32, fill: impl FnOnce(&mut [u64]) -> Result<()>) -> Result<Vec<i64>> {
    let mut ids = vec![0; binding::count(integer(count.into()))?];
    fill(&mut ids)?;
    Ok(ids.into_iter().map(signed).collect())
}

pub fn shard(number: i64) -> Result<u64> {
    binding::whole("shard", integer(number))
}
