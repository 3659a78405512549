//! From a leaser string to a back end. No other layer knows them all.

mod leaser;
#[cfg(all(feature = "__network", not(target_family = "wasm")))]
mod network;
#[cfg(not(target_family = "wasm"))]
mod pool;

pub use self::leaser::IntoLeaser;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::leaser::open_store;
pub(crate) use self::leaser::{DEFAULT_TTL_MS, LEASER_FORMS, LeaserChoice};
