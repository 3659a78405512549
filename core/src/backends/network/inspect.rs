//! A network store as `snowmint doctor` looks at it. Nothing here writes.

use super::{NetworkStore, Repeat, summary};
use crate::error::Result;
use crate::net::error::ServerError;
use crate::net::socket::Deadline;
use crate::store::Key;
use crate::store::inspection::Inspection;
use crate::system::skew::ClockReading;

/// A host, and its value under a key.
pub(crate) type HostValue = (String, Result<Option<Vec<u8>>>);

impl NetworkStore {
    pub(crate) fn inspect(&self, marker: Key<'_>) -> Result<Inspection> {
        self.failover().call(Repeat::OnNextHost, |connection| Ok(connection.inspect(marker)?))
    }

    pub(crate) fn peek_clock(&self) -> Result<ClockReading> {
        self.failover().call(Repeat::OnNextHost, |connection| {
            ClockReading::take(|| connection.peek_clock_ms())
        })
    }

    /// Nothing for a URL with one host.
    pub(crate) fn read_on_each_host(&self, key: Key<'_>) -> Vec<HostValue> {
        let hosts = self.hosts.iter().filter(|_| self.hosts.len() > 1);
        let read = hosts.map(|host| {
            let deadline = Deadline::default();
            deadline.set(self.timeout);
            let connected = self.backend.connect(host, &deadline);
            let value =
                connected.and_then(|mut it| it.read(key).map_err(ServerError::from_session));
            (host.to_string(), value.map_err(|error| summary("one of the hosts", &[(host, error)])))
        });
        read.collect()
    }
}
