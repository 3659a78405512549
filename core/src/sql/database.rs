//! Transactions on the database that mints. Each holds the installers' lock, so they run one at a
//! time, and each keeps nothing in its session, so they work through a pooler.

use super::template::LOCK_CLASS;
use crate::backends::network::{NetworkStore, SqlSession};
use crate::backends::postgres::{DURABLY, INSUFFICIENT_PRIVILEGE, LOCK_NOT_AVAILABLE, SET_LIMITS};
use crate::endpoint::{Timeouts, split_scheme};
use crate::error::{Code, Error, Result, bail, error};
use crate::net::error::{Rejection, said};
use crate::open::{feature_of, open_store};
use crate::store::Store;

pub(super) struct Database(Box<dyn Store>);

impl Database {
    /// Connects to nothing.
    pub(super) fn open(url: &str) -> Result<Self> {
        if feature_of(&split_scheme(url)?.0) != Some("postgres") {
            bail!(InvalidArgument, "`database` must be a URL like postgres://user@host/database");
        }
        let store = open_store(url, Timeouts::FULL).map_err(|error| {
            let cause = error.message();
            Error::new(error.code(), format!("`database` is read as a leaser is, and {cause}"))
        })?;
        Ok(Self(store))
    }

    pub(super) fn describe(&self) -> String {
        self.0.describe()
    }

    pub(super) fn begin(&self) -> Result<Transaction<'_>> {
        let store = (&*self.0 as &dyn std::any::Any).downcast_ref::<NetworkStore>();
        let session = store.expect("PostgreSQL is a network store").sql_session();
        let mut transaction = Transaction { database: self, session };
        // Whatever the role's default, each statement must see what was committed before our lock.
        transaction.run("BEGIN ISOLATION LEVEL READ COMMITTED", &[])?;
        transaction.run("SET LOCAL search_path = pg_catalog, pg_temp", &[])?;
        transaction.run(DURABLY.0, &[])?;
        transaction
            .run(&format!("SELECT pg_catalog.pg_advisory_xact_lock({LOCK_CLASS}, 0)"), &[])?;
        transaction.run(SET_LIMITS, &[])?;
        Ok(transaction)
    }
}

/// It is rolled back if it is dropped. Drop it after any error.
pub(super) struct Transaction<'a> {
    database: &'a Database,
    session: SqlSession<'a>,
}

impl Transaction<'_> {
    /// The rows of one statement, as text. NULL is empty.
    pub(super) fn run(&mut self, sql: &str, values: &[&str]) -> Result<Vec<Vec<String>>> {
        self.session.query(sql, values)?.map_err(|rejection| self.explain(&rejection))
    }

    /// The first column of the first row. It is empty if there is none.
    pub(super) fn value(&mut self, sql: &str, values: &[&str]) -> Result<String> {
        Ok(self.run(sql, values)?.into_iter().flatten().next().unwrap_or_default())
    }

    pub(super) fn commit(mut self) -> Result<()> {
        self.run("COMMIT", &[]).map(drop)
    }

    fn explain(&self, Rejection { code: sqlstate, message }: &Rejection) -> Error {
        let ours = message.strip_prefix("snowmint: ").and_then(|rest| rest.split_once(": "));
        if let Some((Ok(code), message)) = ours.map(|(code, rest)| (code.parse::<Code>(), rest)) {
            return Error::new(code, message);
        }
        let answer = format!("{} {}", self.database.describe(), said(message));
        match sqlstate.as_str() {
            INSUFFICIENT_PRIVILEGE => error!(
                StoreDenied,
                "{answer}; use a role that may create the functions, or the one that owns them"
            ),
            LOCK_NOT_AVAILABLE => error!(
                StoreUnavailable,
                "{answer}; run this again once the open transactions that have minted an ID, and \
                 any backup, have ended"
            ),
            _ => error!(
                StoreUnavailable,
                "{answer}; check that it is PostgreSQL 15 or later, and that only `snowmint sql` has \
                 made or changed the objects named snowmint_…"
            ),
        }
    }
}
