//! What a back end tells `snowmint doctor`, beyond what [`Session`](super::Session) can.
//!
//! To give it, a back end writes nothing. A risk that it logs in ordinary use needs no finding,
//! since the log is taken into the report.

#![cfg_attr(not(feature = "all-stores"), allow(dead_code))]

use percent_encoding::percent_decode_str;

use super::Key;
use super::finding::Finding;
use super::name::{Name, escaped};

/// A back end may stop its list of namespaces here.
pub(crate) const MAX_NAMESPACES: usize = 21;

/// The target of a log record that tells of another pool. All others are about durability.
pub(crate) const OTHER_POOLS_TARGET: &str = "snowmint::other_pools";

#[derive(Default)]
pub(crate) struct Inspection {
    /// Unless one is about durability, the report says that the store does not tell.
    pub(crate) findings: Vec<Finding>,
    /// As in [`Key::namespace`]. `None` if the store does not list them.
    pub(crate) namespaces: Option<Vec<String>>,
}

/// The key that shows whether a server has a pool, and by its value which one.
pub(crate) struct MarkerKey {
    namespace: String,
    name: String,
}

impl MarkerKey {
    pub(crate) fn of(namespace: &str) -> Self {
        Self { namespace: escaped(namespace), name: Name::Marker.to_string() }
    }

    pub(crate) fn key(&self) -> Key<'_> {
        Key::new(&self.namespace, &self.name)
    }
}

/// A [`Key::namespace`] as its user wrote it.
pub(crate) fn unescaped(namespace: &str) -> String {
    percent_decode_str(namespace).decode_utf8_lossy().into_owned()
}
