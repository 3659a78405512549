//! What an ID is made of: layouts, times, decoding and text forms. It reads no clock and keeps no state.

mod any_id;
#[cfg(any(feature = "http", not(target_family = "wasm")))]
pub(crate) mod block;
mod decode;
pub(crate) mod layout;
mod public_id;
mod snowflake_id;
#[cfg(feature = "sqlx")]
mod sqlx;
mod text_form;
pub(crate) mod timestamp;
mod uuid;

pub use self::any_id::Id;
pub(crate) use self::decode::uuid_text_timestamp_ms;
pub use self::decode::{Decoded, decode};
pub use self::layout::{Fields, Layout, Order};
#[cfg(feature = "cipher")]
pub use self::public_id::Cipher;
pub use self::public_id::scatter;
pub use self::snowflake_id::SnowflakeId;
pub use self::text_form::{Codec, TypeIdText, from_base32, parse_typeid, to_base32, to_typeid};
pub use self::timestamp::{IntoTimestamp, Timestamp};
pub use self::uuid::{parse_uuid, uuid_timestamp_ms, uuid7_timestamp_ms};
