//! What `host` needs of a generator's settings and state, beyond minting and driving it.

use std::time::Duration;

use super::keeper::Keeper;
use super::waiter::GRACE;

impl Keeper {
    /// Only before the first lease, whose ticks then come after that of `id`.
    pub(crate) fn continue_after(&self, id: u64) {
        self.sequencer.continue_after(id);
    }

    pub(crate) fn is_lazy(&self) -> bool {
        self.settings.lazy
    }

    pub(crate) fn leaser_name(&self) -> &str {
        &self.settings.leaser_name
    }

    /// As long as a caller waits for a lease, so no answer that a caller could use is cut off.
    pub(crate) fn leaser_timeout(&self) -> Duration {
        self.settings.terms.acquire_timeout + GRACE
    }
}
