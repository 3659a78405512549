//! The generators, and what they share: one interface, one way to wait, and one way to refill.

#[cfg(not(target_family = "wasm"))]
mod backfill;
#[cfg(any(feature = "http", not(target_family = "wasm")))]
mod blocks;
mod interface;
mod options;
mod refill;
mod snowflake;
mod wait;

#[cfg(not(target_family = "wasm"))]
pub use self::backfill::{Backfill, BackfillBuilder, at_index};
#[cfg(any(feature = "http", not(target_family = "wasm")))]
pub use self::blocks::{Blocks, BlocksBuilder};
pub use self::interface::Generator;
pub(crate) use self::refill::CLOSE_TIMEOUT;
pub use self::snowflake::{Builder, InShard, Snowflake, Stats};
pub use self::wait::{Pause, Poll, Waiter};
