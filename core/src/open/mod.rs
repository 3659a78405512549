//! From a leaser string to a back end. No other layer knows them all.

mod leaser;
#[cfg(not(target_family = "wasm"))]
mod pool;
mod store;

#[cfg(feature = "http")]
pub(crate) use self::leaser::BUNDLER_ADVICE;
pub use self::leaser::IntoLeaser;
pub(crate) use self::leaser::{DEFAULT_TTL_MS, LeaserChoice};
pub(crate) use self::store::LEASER_FORMS;
#[cfg(all(feature = "postgres", not(target_family = "wasm")))]
pub(crate) use self::store::feature_of;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::store::open_store;
