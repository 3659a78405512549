//! Stores on other machines. A back end speaks its protocol on one connection; deadlines, TLS and
//! failover are here, once.
//!
//! A connection lasts one session, on blocking sockets. So there is no runtime, pool or idle
//! socket that a fork or a daemon could break, and a fleet holds no connections between renewals.

#![cfg_attr(
    not(any(feature = "etcd", feature = "postgres", feature = "redis", feature = "zookeeper")),
    allow(unused, reason = "the `http` feature alone has no store")
)]

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::endpoint::{self, Address, Timeouts, Url};
use crate::error::{Code, Error, Result};
use crate::net::error::{ServerError, ServerResult};
use crate::net::socket::Deadline;
use crate::store::{Key, Listing, Name, ONLY_POSTGRES_RELOCATES, Relocated, Session, Store};
use crate::system::{self, entropy};

const LONGEST_BUSY_PAUSE_MS: u64 = 200;

/// A merge may have many records to write.
const RELOCATION_TIMEOUT: Duration = Duration::from_secs(60);

/// One kind of server, with the settings of its URL.
pub(crate) trait Backend: Send + Sync + 'static {
    /// A connection that is signed in, to a server that takes durable writes.
    fn connect(
        &self,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Box<dyn Connection + '_>>;
}

/// As [`Session`], on one server. It is dropped after any error.
pub(crate) trait Connection {
    fn read(&mut self, key: Key<'_>) -> ServerResult<Option<Vec<u8>>>;

    /// Every name in the namespace, with its value.
    fn list(&mut self, namespace: &str) -> ServerResult<Vec<(String, Vec<u8>)>>;

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> ServerResult<bool>;

    fn clock_ms(&mut self) -> ServerResult<RangeInclusive<u64>>;

    fn relocate(&mut self) -> ServerResult<Relocated> {
        Err(ServerError::new(Code::Unsupported, "is not PostgreSQL", ONLY_POSTGRES_RELOCATES))
    }
}

pub(crate) struct NetworkStore {
    backend: Box<dyn Backend>,
    hosts: Vec<Address>,
    name: String,
    timeout: Duration,
    /// The host that answered last, or the one after a host that failed.
    preferred: AtomicUsize,
}

impl NetworkStore {
    /// Connects to nothing. `url` is what `backend` has left of its leaser string.
    pub(crate) fn new(backend: Box<dyn Backend>, url: Url, timeouts: Timeouts) -> Result<Self> {
        let (name, hosts) = url.finish()?;
        let timeout = endpoint::timeout(&hosts, timeouts.acquire_timeout, timeouts.ttl);
        Ok(Self { backend, hosts, name, timeout, preferred: 0.into() })
    }
}

impl Store for NetworkStore {
    fn session(&self) -> Box<dyn Session + '_> {
        Box::new(Failover { store: self, deadline: Deadline::default(), connection: None })
    }

    fn describe(&self) -> String {
        self.name.clone()
    }
}

struct Failover<'a> {
    store: &'a NetworkStore,
    deadline: Deadline,
    connection: Option<Box<dyn Connection + 'a>>,
}

#[derive(PartialEq)]
enum Repeat {
    OnNextHost,
    /// A write that failed may have been applied, and a second would then seem to lose a race.
    Never,
}

impl<'a> Failover<'a> {
    fn call<T>(
        &mut self,
        repeat: Repeat,
        action: impl Fn(&mut dyn Connection) -> ServerResult<T>,
    ) -> Result<T> {
        let NetworkStore { hosts, preferred, timeout, name, .. } = self.store;
        let mut errors = Vec::new();
        for index in (0..hosts.len()).cycle().skip(preferred.load(Relaxed)).take(hosts.len()) {
            self.deadline.set(*timeout);
            let mut was_sent = false;
            let outcome = self.connection(&hosts[index]).and_then(|mut connection| {
                was_sent = true;
                let value = action(&mut *connection)?;
                self.connection = Some(connection);
                Ok(value)
            });
            match outcome {
                Ok(value) => return Ok(value),
                Err(error) => errors.push((&hosts[index], error)),
            }
            preferred.store((index + 1) % hosts.len(), Relaxed);
            if was_sent && repeat == Repeat::Never {
                break;
            }
        }
        Err(summary(name, &errors))
    }

    /// The records whose names `parse` knows.
    fn list_as<T>(&mut self, namespace: &str, parse: fn(&str) -> Option<T>) -> Result<Listing<T>> {
        let named = self.call(Repeat::OnNextHost, |connection| connection.list(namespace))?;
        let known = |(name, value): (String, _)| Some((parse(&name)?, Ok(value)));
        Ok(named.into_iter().filter_map(known).collect())
    }

    fn connection(&mut self, address: &Address) -> ServerResult<Box<dyn Connection + 'a>> {
        if let Some(open) = self.connection.take() {
            return Ok(open);
        }
        loop {
            let connected = self.store.backend.connect(address, &self.deadline);
            let pause = entropy::random_below(LONGEST_BUSY_PAUSE_MS).map(Duration::from_millis);
            let has_time = |pause| self.deadline.remaining().is_ok_and(|left| left > 2 * pause);
            match (connected, pause) {
                // A fleet that starts together must not fail on a limit of connections.
                (Err(error), Ok(pause)) if error.is_busy && has_time(pause) => system::sleep(pause),
                (connected, _) => return connected,
            }
        }
    }
}

/// What each host said, under the code and remedy of the most telling error.
fn summary(store: &str, errors: &[(&Address, ServerError)]) -> Error {
    let causes: Vec<_> = errors.iter().map(|(host, error)| format!("{host} {error}")).collect();
    let telling = errors.iter().min_by_key(|(_, error)| error.code == Code::StoreUnavailable);
    let (_, ServerError { code, remedy, .. }) = telling.expect("a store has a host");
    Error::new(*code, format!("cannot use {store}: {}; {remedy}", causes.join(", and ")))
}

impl Session for Failover<'_> {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>> {
        self.call(Repeat::OnNextHost, |connection| connection.read(key))
    }

    fn list(&mut self, namespace: &str) -> Result<Listing> {
        self.list_as(namespace, Name::parse_worker)
    }

    fn list_counters(&mut self, namespace: &str) -> Result<Listing<String>> {
        self.list_as(namespace, Name::parse_counter)
    }

    fn compare_and_swap(&mut self, key: Key<'_>, old: Option<&[u8]>, new: &[u8]) -> Result<bool> {
        self.call(Repeat::Never, |connection| connection.compare_and_swap(key, old, new))
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>> {
        self.call(Repeat::OnNextHost, |connection| connection.clock_ms())
    }

    fn relocate(&mut self) -> Result<Relocated> {
        let deadline = self.deadline.clone();
        self.call(Repeat::Never, |connection| {
            deadline.set(RELOCATION_TIMEOUT);
            connection.relocate()
        })
    }
}
