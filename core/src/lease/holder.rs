//! A holder's name changes at each renewal, so that only one copy of a cloned process can renew.
//!
//! The holder draws its next name itself. When a reply is lost, it then knows every name that the
//! record may have, and keeps its worker. Each request has a new name, which no other copy knows.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::Result;
use crate::system::{self, entropy};

/// More than the retries of a whole span. A name that is forgotten can cost the lease, and no more.
pub(crate) const MAX_UNCONFIRMED: usize = 64;

/// 128 random bits as hex digits, for a holder or any other name that must never recur.
pub(crate) fn random_name() -> Result<String> {
    // Clones of a virtual machine can share the kernel's randomness, but hardly a nanosecond too.
    Ok(format!("{:032x}", entropy::system_u128()? ^ system::monotonic().as_nanos()))
}

/// The names that were proposed for one lease, in renewals that got no answer. The clones of a
/// [`Lease`](crate::Lease) share the list, so a retry knows what the try before it proposed.
#[derive(Clone, Default)]
pub(crate) struct UnconfirmedHolders(Arc<Mutex<Vec<String>>>);

impl UnconfirmedHolders {
    #[cfg(any(
        test,
        all(any(feature = "http", feature = "postgres"), not(target_family = "wasm"))
    ))]
    pub(crate) fn new(names: Vec<String>) -> Self {
        Self(Arc::new(Mutex::new(names)))
    }

    /// Draws the name for one request, and remembers it.
    pub(crate) fn propose(&self) -> Result<String> {
        let name = random_name()?;
        let mut names = self.lock();
        if names.len() == MAX_UNCONFIRMED {
            // A reply is most often lost as an outage begins or ends.
            names.remove(MAX_UNCONFIRMED / 2);
        }
        names.push(name.clone());
        Ok(name)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.lock().clone()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Leases are equal by what a user can see of them.
impl PartialEq for UnconfirmedHolders {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for UnconfirmedHolders {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_outage_keeps_the_first_and_the_last_names() {
        let unconfirmed = UnconfirmedHolders::default();
        let proposed: Vec<_> = (0..200).map(|_| unconfirmed.propose().unwrap()).collect();
        assert_eq!(unconfirmed.names(), [&proposed[..32], &proposed[168..]].concat());
    }
}
