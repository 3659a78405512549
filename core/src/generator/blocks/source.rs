//! Where a counter's blocks come from.

#[cfg(not(target_family = "wasm"))]
use super::stores::Stores;
#[cfg(all(feature = "http", not(target_family = "wasm")))]
use crate::backends::NodeCounter;

pub(super) enum Source {
    #[cfg(not(target_family = "wasm"))]
    Stores(Stores),
    #[cfg(all(feature = "http", not(target_family = "wasm")))]
    Nodes(Box<NodeCounter>),
    /// Nodes that only a binding can reach, by their description.
    #[cfg(feature = "http")]
    External(String),
}

impl Source {
    pub(super) fn describe(&self) -> String {
        match self {
            #[cfg(not(target_family = "wasm"))]
            Self::Stores(stores) => stores.describe(),
            #[cfg(all(feature = "http", not(target_family = "wasm")))]
            Self::Nodes(nodes) => nodes.describe(),
            #[cfg(feature = "http")]
            Self::External(description) => description.clone(),
        }
    }

    /// Whether a binding makes the fetches, in place of our thread.
    pub(super) fn is_external(&self) -> bool {
        #[cfg(feature = "http")]
        if matches!(self, Self::External(_)) {
            return true;
        }
        false
    }
}
