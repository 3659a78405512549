//! How long a store gets.

use std::time::Duration;

/// What a store's deadlines are made from.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "__network"), expect(dead_code, reason = "files have a fixed deadline"))]
pub(crate) struct Timeouts {
    pub(crate) acquire_timeout: Duration,
    pub(crate) ttl: Duration,
}

impl Timeouts {
    /// An operator's, who waits as long as a store ever gets.
    pub(crate) const FULL: Self = Self { acquire_timeout: Duration::MAX, ttl: Duration::MAX };
}
