//! Snowflake IDs and UUIDv7 that stay unique across forks, restarts and clock steps.
//!
//! ```no_run
//! let ids = snowmint::Snowflake::open("local")?;
//! let id: u64 = ids.next_id()?.into();
//! let key: snowmint::Uuid = snowmint::uuid7();
//! # Ok::<(), snowmint::Error>(())
//! ```
//!
//! Uniqueness rests on one invariant. A [`Lease`] is a worker number and a span of time. Spans of
//! one worker never overlap, and a [`Snowflake`] stamps an ID only with a tick that lies wholly
//! inside its span. A wrong clock, a pause, a crash or a fork can therefore cost availability,
//! but never a duplicate.
//!
//! That promise has four limits:
//! 1. The store loses a write that it acknowledged, or your own [`Leaser`] grants spans that overlap.
//! 2. A running process is cloned whole. IDs can then repeat inside the span that it was cloned with.
//! 3. Two pools that do not know each other feed one column.
//! 4. An operator forces the release of a worker whose holder lives, or had stamped future IDs.
//!
//! # Where to start
//!
//! | for | use |
//! |---|---|
//! | 64-bit IDs that sort by time | [`Snowflake`], with the options of [`Builder`] |
//! | UUIDs, which need no lease | [`uuid7`], [`uuid4`] |
//! | small dense numbers | `Blocks`, which in WebAssembly fetches only from a node |
//! | IDs for existing rows, from their times | `Backfill`, everywhere but in WebAssembly |
//! | taking IDs apart, and range scans | [`Layout`], [`decode()`], [`uuid7_bounds`] |
//! | IDs as text, such as `user_01h4…` | [`typeid`], [`Codec`], [`to_base32`] |
//! | IDs for URLs, or for a store that splits by key range | `Cipher`, [`scatter`] |
//! | administering a pool, or writing your own store | the module `store`, everywhere but in WebAssembly |
//! | telling failures apart | [`Error::code`] |
//!
//! # Features
//!
//! | feature | adds |
//! |---|---|
//! | `serde` (default) | a [`SnowflakeId`] as a string, and [`Uuid`]'s own support |
//! | `cipher` (default) | `Cipher`, and `Codec::with_key` |
//! | `sqlx` | a [`SnowflakeId`] as a `BIGINT` in sqlx |
//! | `etcd`, `kubernetes`, `mysql`, `postgres`, `redis`, `zookeeper` | the URLs of that store |
//! | `http` | leases and blocks from a `snowmint serve` node |
//! | `all-stores` | every store, and `http`. None brings an async runtime. |

#![warn(missing_docs)]

// The layers, in the order of `docs/architecture.md`, are listed in `layering.rs`.
#[cfg(not(target_family = "wasm"))]
mod backends;
#[doc(hidden)]
pub mod binding;
mod endpoint;
mod error;
mod generator;
mod id;
#[cfg(test)]
mod layering;
mod lease;
#[cfg(all(feature = "__network", not(target_family = "wasm")))]
mod net;
#[cfg(feature = "http")]
mod node;
mod open;
mod quote;
mod sequencer;
#[cfg(all(feature = "postgres", not(target_family = "wasm")))]
#[doc(hidden)]
pub mod sql;
#[cfg(not(target_family = "wasm"))]
pub mod store;
mod system;
mod text;
mod uuids;

pub use uuid::Uuid;

pub use self::error::{BoxError, Code, Error, Result};
#[cfg(not(target_family = "wasm"))]
pub use self::generator::{Backfill, BackfillBuilder, Blocks, BlocksBuilder};
pub use self::generator::{Builder, Pause, Poll, Snowflake, Stats, Waiter};
#[cfg(feature = "cipher")]
pub use self::id::Cipher;
pub use self::id::{
    Codec, Decoded, Fields, Id, IntoTimestamp, Layout, Order, SnowflakeId, Timestamp, decode,
    from_base32, parse_typeid, parse_uuid, scatter, to_base32, to_typeid, uuid_timestamp_ms,
    uuid7_timestamp_ms,
};
pub use self::lease::{Lease, LeaseRequest, Leaser};
pub use self::open::IntoLeaser;
pub use self::system::clock::Clock;
pub use self::uuids::{
    Uuid7Generator, try_uuid4, try_uuid7, typeid, uuid4, uuid7, uuid7_at, uuid7_bounds, uuid7_fill,
};
