//! Stores on other machines. A back end speaks its protocol on one connection; deadlines, TLS and
//! failover are here, once.
//!
//! A connection lasts one session, on blocking sockets. So there is no runtime, pool or idle
//! socket that a fork or a daemon could break, and a fleet holds no connections between renewals.

#![cfg_attr(not(feature = "all-stores"), allow(dead_code))]

pub(crate) mod inspect;

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::endpoint::{self, Address, Timeouts, Url};
use crate::error::{BoxError, Code, Error, Result};
use crate::net::error::{Rejection, ServerError, ServerResult};
use crate::net::socket::Deadline;
use crate::store::inspection::Inspection;
use crate::store::{Entry, Key, Relocated, Session, Store};
use crate::system::{self, entropy};

const LONGEST_BUSY_PAUSE_MS: u64 = 200;

/// A merge may have many records to write.
const RELOCATION_TIMEOUT: Duration = Duration::from_secs(60);

/// An SQL server's time, which it gives as Unix milliseconds in digits.
#[cfg(any(feature = "mysql", feature = "postgres"))]
pub(crate) fn parse_clock_ms(reply: &[u8]) -> ServerResult<RangeInclusive<u64>> {
    let now_ms = str::from_utf8(reply).ok().and_then(crate::text::digits);
    now_ms.map(|ms| ms..=ms).ok_or_else(ServerError::garbled)
}

/// One kind of server, with the settings of its URL.
pub(crate) trait Backend: Send + Sync + 'static {
    /// A connection that is signed in, to a server that takes durable writes.
    fn connect(
        &self,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Box<dyn Connection + '_>>;
}

/// A [`Session`] on one server. Its calls fail with a [`ServerError`], and it is then dropped.
pub(crate) trait Connection: Session {
    /// What `snowmint doctor` should know of the pool that has `marker`. It writes nothing.
    fn inspect(&mut self, _marker: Key<'_>) -> ServerResult<Inspection> {
        Ok(Inspection::default())
    }

    /// As [`Session::clock_ms`], without a write. The range may then have no end.
    fn peek_clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        self.clock_ms()
    }

    /// Only PostgreSQL has this.
    fn relocate(&mut self) -> ServerResult<Relocated> {
        Err(ServerError::new(Code::Unsupported, "is not PostgreSQL", Relocated::ONLY_IN_POSTGRES))
    }

    /// Runs one statement, whose parameters are text. Only PostgreSQL has this.
    fn query(&mut self, _sql: &str, _values: &[&str]) -> ServerResult<Answer> {
        Err(ServerError::new(Code::Unsupported, "is not PostgreSQL", "name a PostgreSQL database"))
    }
}

/// A statement's rows as text, or why the server refused it.
pub(crate) type Answer = Result<Vec<Vec<String>>, Rejection>;

/// Statements on one connection. After an error, the next would go to a new one.
pub(crate) struct SqlSession<'a>(Failover<'a>);

impl SqlSession<'_> {
    pub(crate) fn query(&mut self, sql: &str, values: &[&str]) -> Result<Answer> {
        self.0.call(Repeat::Never, |connection| Ok(connection.query(sql, values)?))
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

/// Makes a back end from the parts of a URL that it knows, and leaves the rest there.
type NewBackend = fn(&mut Url) -> Result<Box<dyn Backend>>;

/// The store of a URL, where `rest` follows the scheme's colon. Connects to nothing.
pub(crate) fn open(
    scheme: &str,
    rest: &str,
    default_port: u16,
    new_backend: NewBackend,
    timeouts: Timeouts,
) -> Result<Box<dyn Store>> {
    // JDBC decodes its URL as a form, where a plus is a space.
    let rest = if scheme.starts_with("jdbc:") { &rest.replace('+', "%20") } else { rest };
    let mut url = Url::parse(scheme, rest, default_port)?;
    let backend = new_backend(&mut url)?;
    let (name, hosts) = url.finish()?;
    Ok(Box::new(NetworkStore::new(backend, hosts, name, timeouts)))
}

impl NetworkStore {
    /// `name` describes it, and holds no secret.
    pub(crate) fn new(
        backend: Box<dyn Backend>,
        hosts: Vec<Address>,
        name: String,
        timeouts: Timeouts,
    ) -> Self {
        let timeout = endpoint::timeout(&hosts, timeouts.acquire_timeout, timeouts.ttl);
        Self { backend, hosts, name, timeout, preferred: 0.into() }
    }

    pub(crate) fn relocate(&self) -> Result<Relocated> {
        let mut failover = self.failover();
        let deadline = failover.deadline.clone();
        failover.call(Repeat::Never, |connection| {
            deadline.set(RELOCATION_TIMEOUT);
            Ok(connection.relocate()?)
        })
    }

    pub(crate) fn sql_session(&self) -> SqlSession<'_> {
        SqlSession(self.failover())
    }

    fn failover(&self) -> Failover<'_> {
        Failover { store: self, deadline: Deadline::default(), connection: None }
    }
}

impl Store for NetworkStore {
    fn session(&self) -> Result<Box<dyn Session + '_>, BoxError> {
        Ok(Box::new(self.failover()))
    }

    fn fork_safe(&self) -> bool {
        true
    }

    fn describe(&self) -> String {
        self.name.clone()
    }
}

/// A session that moves on to the next host when one fails.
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
        action: impl Fn(&mut dyn Connection) -> Result<T, BoxError>,
    ) -> Result<T> {
        let NetworkStore { hosts, preferred, timeout, name, .. } = self.store;
        let mut errors = Vec::new();
        for index in (0..hosts.len()).cycle().skip(preferred.load(Relaxed)).take(hosts.len()) {
            self.deadline.set(*timeout);
            let mut was_sent = false;
            let outcome = self.connection(&hosts[index]).and_then(|mut connection| {
                was_sent = true;
                let value = action(&mut *connection).map_err(ServerError::from_session)?;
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

/// What each host said, under the code and remedy of the most specific error.
fn summary(store: &str, errors: &[(&Address, ServerError)]) -> Error {
    let causes: Vec<_> = errors.iter().map(|(host, error)| format!("{host} {error}")).collect();
    let specific = errors.iter().min_by_key(|(_, error)| error.code == Code::StoreUnavailable);
    let (_, ServerError { code, remedy, .. }) = specific.expect("a store has a host");
    Error::new(*code, format!("cannot use {store}: {}; {remedy}", causes.join(", and ")))
}

impl Session for Failover<'_> {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        Ok(self.call(Repeat::OnNextHost, |connection| connection.read(key))?)
    }

    fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
        Ok(self.call(Repeat::OnNextHost, |connection| connection.list(namespace))?)
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        Ok(self.call(Repeat::Never, |connection| connection.compare_and_swap(key, old, new))?)
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        Ok(self.call(Repeat::OnNextHost, |connection| connection.clock_ms())?)
    }
}
