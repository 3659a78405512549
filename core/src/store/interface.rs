//! What a store must do. It knows nothing of workers, leases or counters.

use std::any::Any;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::error::BoxError;
use crate::lease::CUSTOM;

/// Keeps bytes under keys. **It must never lose, expire or roll back a write that it has
/// acknowledged**, because the uniqueness of every ID rests on that.
///
/// Several threads may have a session at once. A [`snowmint::Error`](crate::Error) that a store
/// returns keeps its code. Any other error becomes the source of a `store_unavailable`.
pub trait Store: Any + Send + Sync {
    /// Begins a few calls that belong together, such as those of one renewal. They may share a
    /// connection. A session is not a transaction: each write stands alone.
    fn session(&self) -> Result<Box<dyn Session + '_>, BoxError>;

    /// A name for messages and [`Stats::leaser`](crate::Stats::leaser). It must hold no secret.
    fn describe(&self) -> String {
        CUSTOM.to_owned()
    }

    /// Whether a forked child can use its copy of this store. The copy must reach the same data,
    /// and share no connection or lock with the parent. If not, a child gets the error `forked`.
    fn fork_safe(&self) -> bool {
        false
    }
}

/// The operations of a [`Store`].
///
/// A session must see every write that was acknowledged before it began, so don't read from a cache
/// or a replica that lags. Give every call a time-out of a few seconds, because snowmint cannot
/// interrupt one.
pub trait Session {
    /// The value under `key`, or `None` if there is none.
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError>;

    /// Every entry of a namespace, in any order. A namespace that was never written to is empty.
    fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError>;

    /// In one atomic step, writes `new` if `key` holds exactly `old`. An `old` of `None` means that
    /// the key must have no value yet.
    ///
    /// Return `true` only once the write is durable, and `false` only if nothing was written. If you
    /// cannot tell, return an error, and don't try again yourself.
    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError>;

    /// The earliest and the latest that the store's own clock may read, in Unix milliseconds. They
    /// differ for a coarse clock. snowmint uses it to notice a generator whose clock is wrong.
    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError>;
}

macro_rules! forward_store {
    ($($pointer:ident),*) => {$(
        impl<S: Store + ?Sized> Store for $pointer<S> {
            fn session(&self) -> Result<Box<dyn Session + '_>, BoxError> {
                (**self).session()
            }

            fn describe(&self) -> String {
                (**self).describe()
            }

            fn fork_safe(&self) -> bool {
                (**self).fork_safe()
            }
        }
    )*};
}

forward_store!(Arc, Box);

/// Where a value is kept.
///
/// snowmint percent-encodes both parts, so each has 1 to 250 characters, out of ASCII letters,
/// digits, `_`, `-` and `%`. No two keys differ only in case. They are safe in a file name, and can
/// be joined with a `/`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Key<'a> {
    /// The pool.
    pub namespace: &'a str,
    /// The value's name within the pool.
    pub name: &'a str,
    /// Whether a first write may also create the folder or table that holds the namespace. If
    /// not, its absence means that the pool was deleted a moment ago.
    pub(crate) may_create_namespace: bool,
}

impl<'a> Key<'a> {
    /// A key, for a store's own tests.
    pub const fn new(namespace: &'a str, name: &'a str) -> Self {
        Self { namespace, name, may_create_namespace: true }
    }
}

/// One item of [`Session::list`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its [`Key::name`]. snowmint ignores a name that it does not know.
    pub name: String,
    /// Its value, if the listing has it.
    pub value: Option<Vec<u8>>,
}

impl Entry {
    /// An entry with its value.
    pub fn new(name: impl Into<String>, value: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), value: Some(value.into()) }
    }

    /// An entry of a store that lists only names. snowmint reads the value if it needs it.
    pub fn without_value(name: impl Into<String>) -> Self {
        Self { name: name.into(), value: None }
    }
}
