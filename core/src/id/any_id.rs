//! An ID of either kind, as a value.

use std::fmt;

use uuid::Uuid;

use crate::SnowflakeId;

/// An ID of either kind. It parses from every text that [`decode`](crate::decode()) reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Id {
    /// A Snowflake ID.
    Snowflake(SnowflakeId),
    /// A UUID.
    Uuid(Uuid),
}

impl From<SnowflakeId> for Id {
    fn from(id: SnowflakeId) -> Self {
        Self::Snowflake(id)
    }
}

impl From<u64> for Id {
    fn from(id: u64) -> Self {
        Self::Snowflake(id.into())
    }
}

impl From<Uuid> for Id {
    fn from(uuid: Uuid) -> Self {
        Self::Uuid(uuid)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Snowflake(id) => id.fmt(f),
            Self::Uuid(uuid) => uuid.fmt(f),
        }
    }
}
