//! The generators, and what they share: one interface, one way to wait, and one way to refill.

#[cfg(not(target_family = "wasm"))]
mod blocks;
mod interface;
mod options;
mod refill;
mod snowflake;
mod source;
mod wait;

#[cfg(not(target_family = "wasm"))]
pub use self::blocks::{Blocks, BlocksBuilder};
pub use self::interface::Generator;
pub(crate) use self::refill::CLOSE_TIMEOUT;
pub use self::snowflake::{Builder, Snowflake, Stats};
pub use self::source::IntoLeaser;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::source::open_store;
#[cfg(feature = "http")]
pub(crate) use self::source::split;
pub(crate) use self::source::{LEASER_FORMS, Source};
pub use self::wait::{Pause, Poll, Waiter};
