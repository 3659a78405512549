//! Leases over HTTP: the wire format, the client's half and the node's half. No socket is opened
//! here, so the native client, `fetch` and the server share every rule.

mod client;
#[cfg(not(target_family = "wasm"))]
mod lessor;
#[cfg(all(test, not(target_family = "wasm")))]
mod tests;
mod token;
mod wire;

pub(crate) use self::client::{Exchange, Nodes, Setback};
pub use self::client::{Response, is_url};
#[cfg(not(target_family = "wasm"))]
pub use self::lessor::{Answer, Caller, Lessor, Limits};
pub use self::wire::{RETRY_AFTER_MS, Route};
