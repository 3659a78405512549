//! Where a server is, and how long it gets.

use std::fmt;
use std::time::Duration;

/// The limits of the time that one host gets for one call, connecting included.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(5);

/// A short span needs a short wait, but a handshake and a disk write must still fit.
const SHORTEST_TIMEOUT_FOR_TTL: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) struct Address {
    /// A name, an IP address, MySQL's Unix socket, or the folder of PostgreSQL's.
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl Address {
    pub(crate) fn is_folder(&self) -> bool {
        self.host.starts_with('/')
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') && !self.is_folder() {
            true => write!(f, "[{}]:{}", self.host, self.port),
            false => write!(f, "{}:{}", self.host, self.port),
        }
    }
}

/// The time that one host gets for one call, so that each has its turn inside `acquire_timeout`.
pub(crate) fn timeout(hosts: &[Address], acquire_timeout: Duration, ttl: Duration) -> Duration {
    (acquire_timeout / hosts.len() as u32)
        .min((ttl / 3).max(SHORTEST_TIMEOUT_FOR_TTL))
        .clamp(SHORTEST_TIMEOUT, LONGEST_TIMEOUT)
}
