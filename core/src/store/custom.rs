//! Keeps a forked child away from a user's store, unless the store says that it is safe there.

use super::{Session, Store};
use crate::error::{BoxError, error};
use crate::system::fork;

pub(crate) const CUSTOM_STORE_FORK_HAZARD: &str = "the child's copy of the store may not share its \
    data with the parent's; if it does, return true from `Store::fork_safe`, and otherwise open a \
    store in each child";

/// It asks the store everything else at the start, since a child may inherit its locks held.
pub(crate) struct CustomStore {
    store: Box<dyn Store>,
    description: String,
    is_fork_safe: bool,
    generation: u64,
}

impl CustomStore {
    pub(crate) fn boxed(store: impl Store) -> Box<dyn Store> {
        Box::new(Self {
            description: store.describe(),
            is_fork_safe: store.fork_safe(),
            generation: fork::generation(),
            store: Box::new(store),
        })
    }
}

impl Store for CustomStore {
    fn session(&self) -> Result<Box<dyn Session + '_>, BoxError> {
        if !self.is_fork_safe && !fork::is_current(self.generation) {
            let error =
                error!(Forked, "a forked child cannot use this store: {CUSTOM_STORE_FORK_HAZARD}");
            return Err(error.into());
        }
        self.store.session()
    }

    fn describe(&self) -> String {
        self.description.clone()
    }

    fn fork_safe(&self) -> bool {
        self.is_fork_safe
    }
}
