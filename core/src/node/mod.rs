//! Leases and blocks from a `snowmint serve` node: the wire format, and what a client makes of each answer.
//! No socket is opened here, so the native client, `fetch` and the node share every rule.

pub(crate) mod blocks;
mod client;
pub(crate) mod token;
pub(crate) mod wire;

pub(crate) use self::client::{NodeError, Nodes, PendingCall, Post};
pub use self::client::{Response, is_url};
pub use self::wire::{MAX_REPLY_BYTES, RETRY_AFTER_MS, Route};
