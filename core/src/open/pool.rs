//! The methods of [`Pool`] that know of back ends.

use super::store::open_store;
use crate::endpoint::Timeouts;
use crate::error::{Result, bail};
use crate::lease::check_namespace;
use crate::store::{Pool, Relocated};

impl Pool {
    /// The pool `namespace` of a store, which is `"local"`, `"file:///dir"`, or the URL of one whose
    /// cargo feature is on. It connects to nothing and creates nothing.
    pub fn open(store: &str, namespace: &str) -> Result<Self> {
        check_namespace(namespace)?;
        Ok(Self::new(open_store(store, Timeouts::FULL)?, namespace))
    }

    /// Moves a pool in PostgreSQL, with every other namespace of its table, into the schema
    /// `snowmint`, where migration tools leave it alone. Generators may keep running. With any other
    /// store the error is `unsupported`.
    pub fn relocate(&self) -> Result<Relocated> {
        #[cfg(feature = "postgres")]
        if let Some(store) = self.store_as::<crate::backends::network::NetworkStore>() {
            return store.relocate();
        }
        bail!(Unsupported, "this store is not PostgreSQL; {}", Relocated::ONLY_IN_POSTGRES)
    }
}
