//! A session on one namespace, in the terms of the layers above: workers, counters and our errors.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use super::name::{Name, escaped};
use super::{Entry, Key, Session, Store};
use crate::error::{BoxError, Code, Error, Result};
use crate::quote::quoted;

/// The records of one kind, by worker or by counter. One that cannot be read hides no other.
pub(super) struct Listing<T> {
    pub(super) records: BTreeMap<T, Vec<u8>>,
    pub(super) unreadable: BTreeMap<T, Error>,
}

impl<T> Listing<T> {
    /// Every record, for a caller that cannot do without any.
    pub(super) fn complete(self) -> Result<BTreeMap<T, Vec<u8>>> {
        self.unreadable.into_values().next().map_or(Ok(self.records), Err)
    }
}

pub(super) struct NamespaceSession<'a> {
    store: &'a dyn Store,
    session: Box<dyn Session + 'a>,
    pub(super) namespace: &'a str,
    escaped_namespace: String,
}

impl<'a> NamespaceSession<'a> {
    pub(super) fn begin(store: &'a dyn Store, namespace: &'a str) -> Result<Self> {
        let session = store.session().map_err(store_error)?;
        Ok(Self { store, session, namespace, escaped_namespace: escaped(namespace) })
    }

    pub(super) fn read(&mut self, name: Name<'_>) -> Result<Option<Vec<u8>>> {
        self.read_named(&name.to_string())
    }

    pub(super) fn list_workers(&mut self) -> Result<Listing<u64>> {
        self.list(Name::parse_worker)
    }

    pub(super) fn list_counters(&mut self) -> Result<Listing<String>> {
        self.list(Name::parse_counter)
    }

    pub(super) fn swap(&mut self, name: Name<'_>, old: Option<&[u8]>, new: &[u8]) -> Result<bool> {
        let key = Key {
            namespace: &self.escaped_namespace,
            name: &name.to_string(),
            // A worker is written only after the marker, which has created the namespace.
            may_create_namespace: !matches!(name, Name::Worker(_)),
        };
        self.session.compare_and_swap(key, old, new).map_err(store_error)
    }

    pub(super) fn clock_ms(&mut self) -> Result<RangeInclusive<u64>> {
        self.session.clock_ms().map_err(store_error)
    }

    fn read_named(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        self.session.read(Key::new(&self.escaped_namespace, name)).map_err(store_error)
    }

    /// The records whose names `parse` knows.
    fn list<T: Ord>(&mut self, parse: fn(&str) -> Option<T>) -> Result<Listing<T>> {
        let (mut records, mut unreadable) = (BTreeMap::new(), BTreeMap::new());
        let entries = self.session.list(&self.escaped_namespace).map_err(store_error)?;
        for Entry { name, value } in entries {
            let Some(id) = parse(&name) else { continue };
            match value.map_or_else(|| self.read_named(&name), |value| Ok(Some(value))) {
                Ok(value) => records.extend(value.map(|value| (id, value))),
                Err(error) => unreadable.extend([(id, error)]),
            }
        }
        Ok(Listing { records, unreadable })
    }
}

impl fmt::Display for NamespaceSession<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "namespace {} of {}", quoted(self.namespace), self.store.describe())
    }
}

fn store_error(error: BoxError) -> Error {
    let message = "the store failed; see this error's source for the reason";
    Error::from_callback(error, Code::StoreUnavailable, message)
}
