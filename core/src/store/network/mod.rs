//! Stores on other machines. A back end speaks its protocol on one connection; deadlines, TLS and
//! failover are here, once.
//!
//! A connection lasts one session, on blocking sockets. So there is no runtime, pool or idle
//! socket that a fork or a daemon could break, and a fleet holds no connections between renewals.

// The `http` feature alone has no back end, and uses only the sockets.
#![cfg_attr(
    not(any(feature = "etcd", feature = "postgres", feature = "redis", feature = "zookeeper")),
    allow(unused)
)]

mod allowance;
#[cfg(feature = "etcd")]
mod etcd;
mod fault;
#[cfg(any(feature = "etcd", feature = "http"))]
mod http;
mod open;
mod password;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "redis")]
mod redis;
#[cfg(feature = "http")]
mod service;
mod socket;
mod tls;
#[cfg(feature = "zookeeper")]
mod zookeeper;

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use self::fault::{Fault, Outcome};
pub(crate) use self::open::open;
#[cfg(feature = "http")]
pub(crate) use self::service::ServiceLeaser;
use self::socket::Deadline;
use super::{Key, Listing, Name, ONLY_POSTGRES_RELOCATES, Relocated, Session, Store};
use crate::endpoint::Address;
use crate::error::{Code, Error, Result};
use crate::{entropy, platform};

const LONGEST_BUSY_PAUSE_MS: u64 = 200;

/// A merge may have many records to write.
const RELOCATION_TIMEOUT: Duration = Duration::from_secs(60);

/// One kind of server, with the settings of its URL.
trait Backend: Send + Sync + 'static {
    /// A connection that is signed in, to a server that takes durable writes.
    fn connect(&self, address: &Address, deadline: &Deadline) -> Outcome<Box<dyn Connection + '_>>;
}

/// As [`Session`], on one server. It is dropped after any fault.
trait Connection {
    fn read(&mut self, key: Key<'_>) -> Outcome<Option<Vec<u8>>>;

    /// Every name in the namespace, with its value.
    fn list(&mut self, namespace: &str) -> Outcome<Vec<(String, Vec<u8>)>>;

    fn compare_and_swap(&mut self, key: Key<'_>, old: Option<&[u8]>, new: &[u8]) -> Outcome<bool>;

    fn clock_ms(&mut self) -> Outcome<RangeInclusive<u64>>;

    fn relocate(&mut self) -> Outcome<Relocated> {
        Err(Fault::new(Code::Unsupported, "is not PostgreSQL", ONLY_POSTGRES_RELOCATES))
    }
}

struct NetworkStore {
    backend: Box<dyn Backend>,
    hosts: Vec<Address>,
    name: String,
    timeout: Duration,
    /// The host that answered last, or the one after a host that failed.
    preferred: AtomicUsize,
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
        action: impl Fn(&mut dyn Connection) -> Outcome<T>,
    ) -> Result<T> {
        let NetworkStore { hosts, preferred, timeout, name, .. } = self.store;
        let mut faults = Vec::new();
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
                Err(fault) => faults.push((&hosts[index], fault)),
            }
            preferred.store((index + 1) % hosts.len(), Relaxed);
            if was_sent && repeat == Repeat::Never {
                break;
            }
        }
        Err(summary(name, &faults))
    }

    /// The records whose names `parse` knows.
    fn list_as<T>(&mut self, namespace: &str, parse: fn(&str) -> Option<T>) -> Result<Listing<T>> {
        let named = self.call(Repeat::OnNextHost, |connection| connection.list(namespace))?;
        let known = |(name, value): (String, _)| Some((parse(&name)?, Ok(value)));
        Ok(named.into_iter().filter_map(known).collect())
    }

    fn connection(&mut self, address: &Address) -> Outcome<Box<dyn Connection + 'a>> {
        if let Some(open) = self.connection.take() {
            return Ok(open);
        }
        loop {
            let connected = self.store.backend.connect(address, &self.deadline);
            let pause = entropy::random_below(LONGEST_BUSY_PAUSE_MS).map(Duration::from_millis);
            let has_time = |pause| self.deadline.remaining().is_ok_and(|left| left > 2 * pause);
            match (connected, pause) {
                // A fleet that starts together must not fail on a limit of connections.
                (Err(fault), Ok(pause)) if fault.is_busy && has_time(pause) => {
                    platform::sleep(pause)
                }
                (connected, _) => return connected,
            }
        }
    }
}

/// What each host said, under the code and remedy of the most telling fault.
fn summary(store: &str, faults: &[(&Address, Fault)]) -> Error {
    let causes: Vec<_> = faults.iter().map(|(host, fault)| format!("{host} {fault}")).collect();
    let telling = faults.iter().min_by_key(|(_, fault)| fault.code == Code::StoreUnavailable);
    let (_, Fault { code, remedy, .. }) = telling.expect("a store has a host");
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
