//! IDs as text in base32: TSID, ULID, TypeID and [`Codec`]. Each has a fixed width and an alphabet
//! in ASCII order, so the text sorts as its ID does.

pub(crate) mod base32;
mod codec;
pub(crate) mod prefix;
mod typeid;

pub use self::base32::{from_base32, to_base32};
pub use self::codec::Codec;
pub use self::typeid::{TypeIdText, parse_typeid, to_typeid};
