//! Stores, and the one algorithm that makes a leaser of any of them.

mod admin;
mod algorithm;
mod counter;
mod document;
mod export;
mod marker;
pub(crate) mod merge;
pub(crate) mod record;

use std::fmt;
use std::ops::RangeInclusive;

use percent_encoding::percent_decode_str;

pub use self::admin::{Advanced, CounterEntry, Pool, PoolEntry, Released, Relocated};
pub(crate) use self::algorithm::StoreLeaser;
pub(crate) use self::counter::{Block, Counter, MAX_NUMBER, Series};
pub use self::export::{Export, Imported};
use crate::error::{Result, bail};
use crate::quote::quoted;

pub(crate) const ONLY_POSTGRES_RELOCATES: &str = "only a pool in PostgreSQL can be relocated, and `snowmint \
                                       pool export` and `import` move one to another store";

/// Durable bytes under keys. A store knows no lease rule, and holds nothing open between sessions.
pub(crate) trait Store: Send + Sync + 'static {
    /// The calls of one acquisition, renewal or release, which may share a connection.
    fn session(&self) -> Box<dyn Session + '_>;

    /// A leaser string for this store, without secrets.
    fn describe(&self) -> String;
}

/// Each worker, or counter, that has a record, in any order. One unreadable record does not hide
/// the rest.
pub(crate) type Listing<T = u64> = Vec<(T, Result<Vec<u8>>)>;

/// Every call has a deadline, and sees every write that was acknowledged before the session began.
pub(crate) trait Session {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>>;

    fn list(&mut self, namespace: &str) -> Result<Listing>;

    fn list_counters(&mut self, namespace: &str) -> Result<Listing<String>>;

    /// Writes `new` if the key still holds `old`, and is true once that is durable.
    /// False means that nothing was written. After an error, it may have been.
    fn compare_and_swap(&mut self, key: Key<'_>, old: Option<&[u8]>, new: &[u8]) -> Result<bool>;

    /// The store's own clock, in Unix milliseconds. A coarse one gives a wide range.
    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>>;

    /// Moves every namespace to where migration tools leave it alone.
    fn relocate(&mut self) -> Result<Relocated> {
        bail!(Unsupported, "this store is not PostgreSQL; {ONLY_POSTGRES_RELOCATES}")
    }
}

/// One namespace of a store, for the length of a session.
struct NamespaceSession<'a> {
    store: &'a dyn Store,
    session: Box<dyn Session + 'a>,
    namespace: &'a str,
}

impl<'a> NamespaceSession<'a> {
    fn begin(store: &'a dyn Store, namespace: &'a str) -> Self {
        Self { store, session: store.session(), namespace }
    }

    fn read(&mut self, name: Name<'_>) -> Result<Option<Vec<u8>>> {
        self.session.read(Key { namespace: self.namespace, name })
    }

    fn list(&mut self) -> Result<Listing> {
        self.session.list(self.namespace)
    }

    fn list_counters(&mut self) -> Result<Listing<String>> {
        self.session.list_counters(self.namespace)
    }

    fn swap(&mut self, name: Name<'_>, old: Option<&[u8]>, new: &[u8]) -> Result<bool> {
        self.session.compare_and_swap(Key { namespace: self.namespace, name }, old, new)
    }
}

impl fmt::Display for NamespaceSession<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "namespace {} of {}", quoted(self.namespace), self.store.describe())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Key<'a> {
    pub(crate) namespace: &'a str,
    pub(crate) name: Name<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Name<'a> {
    Marker,
    Worker(u64),
    Counter(&'a str),
}

impl Name<'_> {
    const WORKER_PREFIX: &'static str = "worker-";
    const COUNTER_PREFIX: &'static str = "counter-";

    /// Whether its first write makes the namespace. A worker needs a marker first.
    pub(crate) fn may_found_namespace(self) -> bool {
        !matches!(self, Self::Worker(_))
    }

    /// The worker that `name` stands for. Only the spelling that we write counts.
    pub(crate) fn parse_worker(name: &str) -> Option<u64> {
        let worker = name.strip_prefix(Self::WORKER_PREFIX)?.parse().ok()?;
        (Self::Worker(worker).to_string() == name).then_some(worker)
    }

    /// The counter that `name` stands for, likewise.
    pub(crate) fn parse_counter(name: &str) -> Option<String> {
        let counter = percent_decode_str(name.strip_prefix(Self::COUNTER_PREFIX)?);
        let counter = counter.decode_utf8().ok()?;
        (Name::Counter(&counter).to_string() == name).then(|| counter.into_owned())
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Marker => f.write_str("marker"),
            Self::Worker(worker) => write!(f, "{}{worker}", Self::WORKER_PREFIX),
            Self::Counter(name) => write!(f, "{}{}", Self::COUNTER_PREFIX, escaped(name)),
        }
    }
}

/// A name as every store spells it. Capitals are escaped, since some file systems ignore case.
pub(crate) fn escaped(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    name.bytes().map(escape).collect()
}

/// 128 random bits as text: a holder, a nonce or an incarnation.
pub(crate) fn fresh_name() -> Result<String> {
    Ok(format!("{:032x}", crate::system::entropy::system_u128()?))
}
