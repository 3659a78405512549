//! Writing your own store, and administering a pool.
//!
//! A *store* keeps bytes under names, durably. A *pool* is one namespace of a store: it has a
//! record for each worker that was ever leased, and for each counter.
//!
//! - [`Pool`] lists and releases workers, raises counters, and copies a pool to another store.
//! - [`Store`] and [`Session`] let you keep pools in a database that snowmint has no URL for. You
//!   write four operations, and snowmint keeps every rule about leases and counters.
//!
//! # A whole store
//!
//! This one is in memory, so it forgets its pools when the process ends. That is only safe in tests.
//!
//! ```
//! use std::collections::BTreeMap;
//! use std::ops::RangeInclusive;
//! use std::sync::{Arc, Mutex};
//! use std::time::UNIX_EPOCH;
//!
//! use snowmint::store::{Entry, Key, Pool, Session, Store, WorkerState};
//! use snowmint::{Blocks, BoxError, Snowflake};
//!
//! #[derive(Default)]
//! struct Memory(Mutex<BTreeMap<String, BTreeMap<String, Vec<u8>>>>);
//!
//! impl Store for Memory {
//!     fn session(&self) -> Result<Box<dyn Session + '_>, BoxError> {
//!         Ok(Box::new(self))
//!     }
//! }
//!
//! impl Session for &Memory {
//!     fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
//!         let namespaces = self.0.lock().unwrap();
//!         Ok(namespaces.get(key.namespace).and_then(|values| values.get(key.name)).cloned())
//!     }
//!
//!     fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
//!         let values = self.0.lock().unwrap().get(namespace).cloned().unwrap_or_default();
//!         Ok(values.into_iter().map(|(name, value)| Entry::new(name, value)).collect())
//!     }
//!
//!     fn compare_and_swap(
//!         &mut self,
//!         key: Key<'_>,
//!         old: Option<&[u8]>,
//!         new: &[u8],
//!     ) -> Result<bool, BoxError> {
//!         let mut namespaces = self.0.lock().unwrap();
//!         let values = namespaces.entry(key.namespace.to_owned()).or_default();
//!         if values.get(key.name).map(Vec::as_slice) != old {
//!             return Ok(false);
//!         }
//!         values.insert(key.name.to_owned(), new.to_vec());
//!         Ok(true)
//!     }
//!
//!     fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
//!         let now_ms = UNIX_EPOCH.elapsed()?.as_millis().try_into()?;
//!         Ok(now_ms..=now_ms)
//!     }
//! }
//!
//! let store = Arc::new(Memory::default());
//!
//! let ids = Snowflake::builder().open_store(store.clone())?;
//! assert!(ids.next_id()? < ids.next_id()?);
//!
//! let tickets = Blocks::builder().open_store(store.clone(), "tickets")?;
//! assert_eq!(tickets.next_id()?, 1);
//!
//! let pool = Pool::open_store(store, "default")?;
//! assert_eq!(pool.list()?[0].state, WorkerState::Held);
//! assert_eq!(pool.counters()?[0].name, "tickets");
//! # Ok::<(), snowmint::Error>(())
//! ```

mod algorithm;
mod claim;
mod counter;
mod credentials;
mod custom;
mod document;
mod interface;
mod marker;
pub(crate) mod merge;
mod name;
mod namespace;
mod pool;
pub(crate) mod record;
mod search;
mod update;

pub(crate) use self::algorithm::StoreLeaser;
#[cfg(test)]
pub(crate) use self::claim::CLAIM_LABEL;
pub(crate) use self::claim::claim_past;
pub use self::counter::Place;
pub(crate) use self::counter::{Counter, CounterSession, Series, Wanted};
pub(crate) use self::custom::{CUSTOM_STORE_FORK_HAZARD, CustomStore};
pub use self::interface::{Entry, Key, Session, Store};
#[cfg(any(test, feature = "postgres"))]
pub(crate) use self::name::Name;
pub use self::pool::{
    Advanced, CounterEntry, Export, Imported, Pool, Released, Relocated, WorkerEntry, WorkerState,
};
