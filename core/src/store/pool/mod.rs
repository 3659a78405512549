//! An operator's view of a pool. Each file adds the methods for one task.

mod counter_set;
mod counters;
mod export;
mod rewrite;
mod transfer;
mod workers;

use std::fmt;

pub use self::counters::{Advanced, CounterEntry};
pub use self::export::Export;
pub use self::transfer::{Imported, Relocated};
pub use self::workers::{Released, WorkerEntry, WorkerState};
use crate::error::Result;
use crate::lease::check_namespace;
use crate::store::Store;
use crate::store::custom::CustomStore;
use crate::store::namespace::NamespaceSession;

/// One namespace of a store, as an operator sees it. It does what the commands `snowmint leases`,
/// `snowmint counters` and `snowmint pool` do.
///
/// Every method blocks on the store, and may be called while generators use the pool.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = &format!("file://{}", folder.path().display());
/// let pool = snowmint::store::Pool::open(store, "default")?;
/// pool.advance("tickets", 5000, None, None)?;
/// assert_eq!(snowmint::Blocks::open(store, "tickets")?.next_id()?, 5001);
/// # Ok::<(), snowmint::Error>(())
/// ```
pub struct Pool {
    store: Box<dyn Store>,
    namespace: String,
}

impl Pool {
    /// The pool `namespace` of your own store. It reads nothing and creates nothing.
    pub fn open_store(store: impl Store, namespace: &str) -> Result<Self> {
        check_namespace(namespace)?;
        Ok(Self::new(CustomStore::boxed(store), namespace))
    }

    pub(crate) fn new(store: Box<dyn Store>, namespace: &str) -> Self {
        Self { store, namespace: namespace.to_owned() }
    }

    /// The store's name, without secrets. For a built-in store it is a leaser string.
    pub fn describe(&self) -> String {
        self.store.describe()
    }

    /// The store, if it is an `S`, for an operation that [`Store`] does not have.
    #[cfg(feature = "postgres")]
    pub(crate) fn store_as<S: Store>(&self) -> Option<&S> {
        (&*self.store as &dyn std::any::Any).downcast_ref()
    }

    fn session(&self) -> Result<NamespaceSession<'_>> {
        NamespaceSession::begin(&*self.store, &self.namespace)
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("store", &self.describe())
            .field("namespace", &self.namespace)
            .finish()
    }
}
