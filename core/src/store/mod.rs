//! Stores, and the one algorithm that makes a leaser of any of them.

mod admin;
mod algorithm;
mod document;
mod file;
mod marker;
mod record;

use std::fmt;

pub use self::admin::{Pool, PoolEntry, Released};
pub(crate) use self::algorithm::StoreLeaser;
pub(crate) use self::file::FileStore;
use crate::error::Result;

/// Durable bytes under keys. A store knows no lease rule, and every call has a deadline.
pub(crate) trait Store: Send + Sync + 'static {
    fn read(&self, key: Key<'_>) -> Result<Option<Vec<u8>>>;

    /// Each worker that has a record, in any order. One unreadable record does not hide the rest.
    fn list(&self, namespace: &str) -> Result<Vec<(u64, Result<Vec<u8>>)>>;

    /// Writes `value` if the key still holds `expected`, and is true once that is durable.
    /// False means that nothing was written. After an error, it may have been.
    fn compare_and_swap(&self, key: Key<'_>, expected: Option<&[u8]>, value: &[u8])
    -> Result<bool>;

    /// The store's own clock, if it has one.
    fn now_ms(&self) -> Result<Option<u64>>;

    /// A leaser string for this store, without secrets.
    fn describe(&self) -> String;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Key<'a> {
    pub(crate) namespace: &'a str,
    pub(crate) name: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Name {
    Marker,
    Worker(u64),
}

impl Name {
    const WORKER_PREFIX: &str = "worker-";

    /// The worker that `name` stands for. Only the spelling that we write counts.
    fn parse_worker(name: &str) -> Option<u64> {
        let worker = name.strip_prefix(Self::WORKER_PREFIX)?.parse().ok()?;
        (Self::Worker(worker).to_string() == name).then_some(worker)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Marker => f.write_str("marker"),
            Self::Worker(worker) => write!(f, "{}{worker}", Self::WORKER_PREFIX),
        }
    }
}

/// 128 random bits as text: a holder, a nonce or an incarnation.
fn fresh_name() -> Result<String> {
    Ok(format!("{:032x}", crate::entropy::system_u128()?))
}

#[cfg(test)]
mod tests;
