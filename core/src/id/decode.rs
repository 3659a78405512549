//! Takes apart an ID of either kind, as people paste it.

use std::fmt;

use uuid::Uuid;

use super::layout::Fields;
use super::uuid::{parse_uuid, uuid7_timestamp_ms};
use crate::error::Result;
use crate::{Layout, SnowflakeId};

/// An ID of either kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Id {
    /// A Snowflake ID.
    Snowflake(SnowflakeId),
    /// A UUID.
    Uuid(Uuid),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Snowflake(id) => id.fmt(f),
            Self::Uuid(uuid) => uuid.fmt(f),
        }
    }
}

/// The fields of an ID of either kind. A UUID has only its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// The ID itself.
    pub id: Id,
    /// The first millisecond of its tick, in Unix time.
    pub timestamp_ms: u64,
    /// The whole worker field.
    pub worker: Option<u64>,
    /// Its place in its tick.
    pub sequence: Option<u64>,
    /// The worker's top bits, where the layout splits it.
    pub datacenter: Option<u64>,
    /// The worker's other bits, where the layout splits it.
    pub machine: Option<u64>,
}

impl Decoded {
    pub(crate) fn of_snowflake(id: SnowflakeId, layout: &Layout) -> Result<Self> {
        let Fields { timestamp_ms, worker, sequence, datacenter, machine } = layout.decode(id)?;
        let (id, worker, sequence) = (Id::Snowflake(id), Some(worker), Some(sequence));
        Ok(Self { id, timestamp_ms, worker, sequence, datacenter, machine })
    }

    pub(crate) fn of_uuid(uuid: Uuid) -> Result<Self> {
        Ok(Self {
            id: Id::Uuid(uuid),
            timestamp_ms: uuid7_timestamp_ms(uuid)?,
            worker: None,
            sequence: None,
            datacenter: None,
            machine: None,
        })
    }
}

/// Decodes a Snowflake ID of `layout`, or a UUIDv7 in any usual spelling.
pub fn decode(text: &str, layout: &Layout) -> Result<Decoded> {
    match parse_uuid(text)? {
        Some(uuid) => Decoded::of_uuid(uuid),
        None => Decoded::of_snowflake(text.parse()?, layout),
    }
}
