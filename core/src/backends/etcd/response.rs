//! The parts of etcd's responses that we read. The rest is skipped, and so takes no memory.

use serde::Deserialize;

/// The gateway leaves out what is empty, zero or false.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Response {
    pub(super) header: Option<Header>,
    /// Why the request was refused.
    pub(super) message: Option<String>,
    pub(super) token: Option<String>,
    pub(super) succeeded: bool,
    pub(super) kvs: Vec<Pair>,
}

/// Only its presence matters.
#[derive(Deserialize)]
pub(super) struct Header {}

/// Both are in Base64.
#[derive(Deserialize)]
pub(super) struct Pair {
    pub(super) key: Box<str>,
    #[serde(default)]
    pub(super) value: Box<str>,
}
