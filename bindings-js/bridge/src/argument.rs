//! A JavaScript value of any type, as `arguments.ts` describes it. The core judges it.

use std::num::ParseIntError;

use serde::Deserialize;
use snowmint::binding::{self, Value};
use snowmint::{Layout, Result, SnowflakeId, Timestamp};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Argument {
    Boolean(bool),
    /// In digits, as JSON has no such integers.
    Bigint(String),
    /// As text, as JSON has no `NaN` or `Infinity`.
    Number(String),
    String(String),
    Date(i64),
    Bytes(Vec<u8>),
    /// The name of any other type.
    Other(String),
}

impl Argument {
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Boolean(flag) => Value::Bool(*flag),
            Self::Bigint(digits) => {
                let saturated = if digits.starts_with('-') { i128::MIN } else { i128::MAX };
                Value::Integer(digits.parse().unwrap_or(saturated))
            }
            Self::Number(text) => Value::Number(text.parse().unwrap_or(f64::NAN)),
            Self::String(text) => Value::Text(text),
            Self::Date(_) => Value::Other("Date"),
            Self::Bytes(bytes) => Value::Bytes(bytes),
            Self::Other(name) => Value::Other(name),
        }
    }

    pub fn id(&self) -> Result<SnowflakeId> {
        binding::snowflake_id(self.value())
    }

    pub fn id_text(&self) -> Result<&str> {
        binding::id_text(self.value())
    }

    pub fn prefix(&self) -> Result<&str> {
        binding::prefix(self.value())
    }

    /// A cipher's key or tweak.
    pub fn bytes(&self) -> Result<&[u8]> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            other => Err(binding::not_a_key(other.value())),
        }
    }

    pub fn timestamp(&self) -> Result<Timestamp> {
        match self {
            Self::Date(ms) => binding::instant((*ms).into()),
            other => binding::timestamp(other.value()),
        }
    }
}

pub type Options = Vec<(String, Argument)>;

/// 64 bits that JavaScript carries from one instance to another, in digits.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Digits(pub u64);

impl TryFrom<String> for Digits {
    type Error = ParseIntError;

    fn try_from(digits: String) -> Result<Self, ParseIntError> {
        digits.parse().map(Self)
    }
}

pub fn layout_or_default(layout: Option<Argument>) -> Result<Layout> {
    layout.map_or_else(|| Ok(Layout::default()), |layout| binding::layout(layout.value()))
}

pub fn shard(value: Value<'_>) -> Result<u64> {
    binding::whole("shard", value)
}
