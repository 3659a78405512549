//! MySQL and MariaDB: one InnoDB table, and a row for each record.

mod config;
mod durability;
mod inspect;
mod location;
mod sign_in;
mod sql;
mod wire;

use std::ops::RangeInclusive;

use self::config::Config;
use self::location::{Location, Tables};
use self::sql::literal;
use self::wire::{DEADLOCK, DUPLICATE_KEY, RECORD_CHANGED, Rows, Wire};
use super::network::{Backend, Connection, parse_clock_ms};
use crate::endpoint::{Address, Url};
use crate::error::{BoxError, Result};
use crate::net::error::{ServerError, ServerResult};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::Deadline;
use crate::store::inspection::Inspection;
use crate::store::{Entry, Key, Session};

/// Undoes whatever the server's defaults and its `init_connect` could change about a statement. A
/// statement that we have given up on must not wait for its lock much longer.
const SET_UP_SESSION: &str = "\
    SET NAMES utf8mb4, SESSION autocommit = 1, \
      SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', \
      SESSION sql_select_limit = 18446744073709551615, SESSION sql_quote_show_create = 1, \
      SESSION innodb_lock_wait_timeout = 5, SESSION lock_wait_timeout = 5; \
    COMMIT AND NO CHAIN NO RELEASE; \
    SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ";

/// The ways in which a write loses a race. Each has rolled it back.
const LOST_RACE: [&str; 3] = [DUPLICATE_KEY, DEADLOCK, RECORD_CHANGED];

struct MySql {
    config: Config,
    tables: Tables,
}

pub(crate) fn backend(url: &mut Url) -> Result<Box<dyn Backend>> {
    let config = config::parse(url)?;
    Ok(Box::new(MySql { tables: Tables::of(&config.database), config }))
}

impl Backend for MySql {
    fn connect(
        &self,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Box<dyn Connection + '_>> {
        let mut wire = sign_in::sign_in(&self.config, address, deadline)?;
        durability::check(&mut wire, SET_UP_SESSION)?;
        let location = self.tables.locate(&mut wire)?;
        Ok(Box::new(Client { wire, tables: &self.tables, location }))
    }
}

struct Client<'a> {
    wire: Wire,
    tables: &'a Tables,
    /// `None` while there is no pool.
    location: Option<Location<'a>>,
}

impl Client<'_> {
    /// A pool that has not been created has no rows.
    fn select(&mut self, limit: ReplyLimit, columns: &str, filter: &str) -> ServerResult<Rows> {
        if self.location.is_none() {
            self.location = self.tables.locate(&mut self.wire)?;
        }
        let Some(Location { table, .. }) = self.location else { return Ok(Rows::new()) };
        self.wire.select_within(limit, &format!("SELECT {columns} FROM {table} WHERE {filter}"))
    }
}

fn is_key(key: Key<'_>) -> String {
    format!("namespace = {} AND name = {}", literal(key.namespace), literal(key.name))
}

fn single(mut rows: Rows) -> Option<Vec<u8>> {
    rows.pop()?.pop()
}

impl Session for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        Ok(single(self.select(ReplyLimit::for_record(), "CAST(value AS BINARY)", &is_key(key))?))
    }

    fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
        let filter = format!("namespace = {}", literal(namespace));
        let rows =
            self.select(ReplyLimit::for_listing(), "name, CAST(value AS BINARY)", &filter)?;
        let entry = |row: Vec<Vec<u8>>| {
            let [name, value] = row.try_into().map_err(|_| ServerError::garbled())?;
            Ok(Entry::new(String::from_utf8(name).unwrap_or_default(), value))
        };
        rows.into_iter().map(entry).collect()
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        if self.location.is_none() && old.is_none() && key.may_create_namespace {
            self.location = self.tables.create(&mut self.wire)?;
        }
        let Some(location) = &mut self.location else { return Ok(false) };
        self.tables.guard(&mut self.wire, location)?;
        let (table, new) = (location.table, literal(new));
        let statement = match old {
            // The cast keeps a text column's collation out of the comparison.
            Some(old) => format!(
                "UPDATE {table} SET value = {new} WHERE {} AND CAST(value AS BINARY) = {}",
                is_key(key),
                literal(old)
            ),
            None => format!(
                "INSERT INTO {table} (namespace, name, value) VALUES ({}, {}, {new})",
                literal(key.namespace),
                literal(key.name)
            ),
        };
        match self.wire.commit(&statement) {
            Err(error) if LOST_RACE.iter().any(|code| error.is_rejected_with(code)) => Ok(false),
            matched_rows => Ok(matched_rows? > 0),
        }
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        // `UNIX_TIMESTAMP` depends on the time zone, and on some servers ends in 2038.
        let query = "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) DIV 1000";
        let text = single(self.wire.run(query)?).unwrap_or_default();
        Ok(parse_clock_ms(&text)?)
    }
}

impl Connection for Client<'_> {
    fn inspect(&mut self, _: Key<'_>) -> ServerResult<Inspection> {
        self.inspection()
    }
}
