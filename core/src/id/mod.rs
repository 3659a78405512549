//! What an ID is made of: layouts, times, decoding and text forms. It reads no clock and keeps no state.

mod decode;
pub(crate) mod layout;
mod public_id;
mod snowflake_id;
pub(crate) mod timestamp;
mod uuid;

pub use self::decode::{Decoded, Id, decode};
pub use self::layout::{Fields, Layout, Order};
#[cfg(feature = "cipher")]
pub use self::public_id::Cipher;
pub use self::public_id::scatter;
pub use self::snowflake_id::SnowflakeId;
pub use self::timestamp::{IntoTimestamp, Timestamp};
pub(crate) use self::uuid::parse_uuid;
pub use self::uuid::uuid7_timestamp_ms;
