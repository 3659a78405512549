//! From a leaser string to an operator's view of its pool.

use super::leaser::open_store;
use crate::endpoint::Timeouts;
use crate::error::Result;
use crate::lease::check_namespace;
use crate::store::Pool;

impl Pool {
    /// A namespace of the store that a leaser string names. Creates nothing.
    pub fn open(leaser: &str, namespace: &str) -> Result<Self> {
        check_namespace(namespace)?;
        Ok(Self::new(open_store(leaser, Timeouts::FULL)?, namespace))
    }
}
