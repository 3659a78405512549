//! Leaser strings: their schemes, URLs and addresses. Does no I/O, so wasm has it too.

#[cfg(any(feature = "http", all(feature = "__network", not(target_family = "wasm"))))]
mod address;
#[cfg(any(feature = "http", all(feature = "__network", not(target_family = "wasm"))))]
mod options;
mod scheme;
#[cfg(not(target_family = "wasm"))]
mod timeouts;
#[cfg(any(feature = "http", all(feature = "__network", not(target_family = "wasm"))))]
mod url;

#[cfg(any(feature = "http", all(feature = "__network", not(target_family = "wasm"))))]
pub(crate) use self::address::{Address, timeout};
#[cfg(all(feature = "__network", not(target_family = "wasm")))]
pub(crate) use self::options::Options;
pub(crate) use self::scheme::split_scheme;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::timeouts::Timeouts;
#[cfg(any(feature = "http", all(feature = "__network", not(target_family = "wasm"))))]
pub(crate) use self::url::Url;
