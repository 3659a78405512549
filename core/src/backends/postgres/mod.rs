//! PostgreSQL: one table, and a row for each record.

mod config;
mod inspect;
mod location;
mod relocate;
mod script;
mod warnings;
mod wire;

use std::ops::RangeInclusive;

use self::config::Config;
use self::location::{Location, Names, ServerState};
pub(crate) use self::location::{MAX_NAME_BYTES, identifier};
pub(crate) use self::script::SET_LIMITS;
use self::script::Script;
use self::warnings::Warnings;
pub(crate) use self::wire::{DURABLY, INSUFFICIENT_PRIVILEGE, LOCK_NOT_AVAILABLE};
use self::wire::{Rows, Statement, Wire, named_values};
use super::network::{Answer, Backend, Connection, parse_clock_ms};
use crate::endpoint::{Address, Url};
use crate::error::{BoxError, Code, Result};
use crate::net::error::{ServerError, ServerResult};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::Deadline;
use crate::store::inspection::Inspection;
use crate::store::{Entry, Key, Relocated, Session};

const UNDEFINED_TABLE: &str = "42P01";

/// A rival's write, seen under an isolation level above the default.
const SERIALIZATION_FAILURE: &str = "40001";

/// How a `CREATE` fails when another session has taken the name since we looked.
const CREATED_MEANWHILE: [&str; 4] = ["23505", "42P06", "42P07", "42710"];

struct Postgres {
    config: Config,
    names: Names,
    warnings: Warnings,
}

pub(crate) fn backend(url: &mut Url) -> Result<Box<dyn Backend>> {
    let config = config::parse(url)?;
    let hosts: Vec<_> = url.hosts.iter().map(Address::to_string).collect();
    let warnings = Warnings::of(format!("{}://{}{}", url.scheme, hosts.join(","), url.shown_tail));
    Ok(Box::new(Postgres { names: Names::of(&config.schema), config, warnings }))
}

impl Backend for Postgres {
    fn connect(
        &self,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Box<dyn Connection + '_>> {
        let Self { config, names, warnings } = self;
        let mut wire = config.sign_in(address, deadline)?;
        let state = ServerState::query(&mut wire, names)?;
        // A standby's old copy of a record would look like a rollback.
        if state.is_read_only {
            return Err(ServerError::unavailable(
                "is a standby or read-only, and only the primary can be used",
            ));
        }
        Ok(Box::new(Client { wire, names, warnings, state }))
    }
}

fn single(mut rows: Rows) -> Option<Vec<u8>> {
    rows.pop()?.pop()
}

fn was_created_meanwhile(error: &ServerError) -> bool {
    CREATED_MEANWHILE.iter().any(|sqlstate| error.is_rejected_with(sqlstate))
}

struct Client<'a> {
    wire: Wire,
    names: &'a Names,
    warnings: &'a Warnings,
    state: ServerState,
}

impl<'a> Client<'a> {
    /// The relation to read and write.
    fn table(&self) -> ServerResult<&'a str> {
        let Names { named, own, .. } = self.names;
        self.warnings.report(&self.state, self.names);
        match self.state.location {
            Location::Own if self.state.may_use_own => Ok(own),
            Location::OwnWithoutView if self.state.may_read_own => Ok(own),
            Location::Nowhere | Location::Named | Location::Own => Ok(named),
            Location::OwnWithoutView => Err(ServerError::new(
                Code::StoreDenied,
                format!("has the pool in {own}, which this role may not use, and no view {named}"),
                "have its owner run the GRANTs of docs/postgresql.md",
            )),
            Location::Split => Err(ServerError::new(
                Code::StoreUnsafe,
                format!(
                    "has two pools for this URL, {own} and {named}, which can repeat each other's \
                     IDs. Release 0.1.0 makes the second when a migration tool has dropped the \
                     view of that name"
                ),
                "run `snowmint pool relocate` to merge them",
            )),
        }
    }

    fn refresh_state(&mut self) -> ServerResult<()> {
        self.state = ServerState::query(&mut self.wire, self.names)?;
        Ok(())
    }

    /// A pool that is not there has no rows. A view that has just been dropped is not that.
    fn select(
        &mut self,
        limit: fn() -> ReplyLimit,
        sql: impl Fn(&str) -> String,
        values: &[&[u8]],
    ) -> ServerResult<Rows> {
        if self.state.location != Location::Nowhere {
            match self.run_read(limit, (&sql(self.table()?), values)) {
                Err(error) if error.is_rejected_with(UNDEFINED_TABLE) => {}
                rows => return rows,
            }
        }
        self.refresh_state()?;
        let table = self.table()?;
        if self.state.location == Location::Nowhere {
            return Ok(Rows::new());
        }
        self.run_read(limit, (&sql(table), values))
    }

    /// Under SERIALIZABLE even a read can lose a race. It is repeated until the call's deadline.
    fn run_read(&mut self, limit: fn() -> ReplyLimit, query: Statement<'_>) -> ServerResult<Rows> {
        loop {
            match self.wire.run_within(limit(), &[query]) {
                Err(error) if error.is_rejected_with(SERIALIZATION_FAILURE) => {}
                rows => return rows,
            }
        }
    }

    /// Makes the pool in the best place that the role's privileges allow.
    fn create_pool(&mut self) -> ServerResult<()> {
        let (names @ Names { named, own, .. }, state) = (self.names, &self.state);
        let own_table = || Script::new(names).own_schema(state).table(own);
        let mut ways = Vec::new();
        if names.has_view() {
            // Default privileges reach only the view, and the table must keep them for the next.
            ways.push(own_table().view().copy_grants(named, own));
            ways.push(Script::new(names).table(named));
        }
        ways.push(own_table());
        let mut denial = String::new();
        for script in ways {
            match script.run(&mut self.wire) {
                Err(error) if error.is_rejected_with(INSUFFICIENT_PRIVILEGE) => {
                    denial = error.to_string();
                }
                Err(error) if !was_created_meanwhile(&error) => return Err(error),
                _ => return self.refresh_state(),
            }
        }
        Err(ServerError::new(
            Code::StoreDenied,
            format!("has neither {own} nor {named}, and {denial}"),
            "have the database's owner run the SQL of docs/postgresql.md",
        ))
    }

    /// We do not need the view, so a failure only warns.
    fn restore_view(&mut self) -> ServerResult<()> {
        if !self.state.may_create_named {
            self.warnings.report_missing_view(self.names, "this role may not create it");
            return Ok(());
        }
        match Script::new(self.names).view().run(&mut self.wire) {
            Err(error) if !error.is_rejection() => Err(error),
            Err(error) if !was_created_meanwhile(&error) => {
                self.warnings.report_missing_view(self.names, &error.to_string());
                Ok(())
            }
            // A rival for the name may have been release 0.1.0, with a table.
            Err(_) => self.refresh_state(),
            Ok(()) => {
                warnings::report_restored_view(self.names);
                self.refresh_state()
            }
        }
    }
}

impl Session for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        self.warnings.check_neighbours(&mut self.wire, self.names, key.namespace)?;
        let sql =
            |table: &str| format!("SELECT value FROM {table} WHERE namespace = $1 AND name = $2");
        let values = [key.namespace.as_bytes(), key.name.as_bytes()];
        Ok(single(self.select(ReplyLimit::for_record, sql, &values)?))
    }

    fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
        let sql = |table: &str| format!("SELECT name, value FROM {table} WHERE namespace = $1");
        let rows = self.select(ReplyLimit::for_listing, sql, &[namespace.as_bytes()])?;
        Ok(named_values(rows)?.into_iter().map(|(name, value)| Entry::new(name, value)).collect())
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        match self.state.location {
            // The caller tries again.
            Location::Nowhere if key.may_create_namespace => {
                self.create_pool()?;
                return Ok(false);
            }
            Location::OwnWithoutView if self.state.may_use_own => self.restore_view()?,
            _ => {}
        }
        let table = self.table()?;
        let sql = match old {
            Some(_) => format!(
                "UPDATE {table} SET value = $3 WHERE namespace = $1 AND name = $2 AND value = $4 \
                 RETURNING 1"
            ),
            None => format!(
                "INSERT INTO {table} (namespace, name, value) VALUES ($1, $2, $3) \
                 ON CONFLICT (namespace, name) DO NOTHING RETURNING 1"
            ),
        };
        let mut values = vec![key.namespace.as_bytes(), key.name.as_bytes(), new];
        values.extend(old);
        match self.wire.run(&[DURABLY, (&sql, &values)]) {
            Err(error) if error.is_rejected_with(UNDEFINED_TABLE) && key.may_create_namespace => {
                self.refresh_state()?;
                Ok(false)
            }
            Err(error) if error.is_rejected_with(SERIALIZATION_FAILURE) => Ok(false),
            written => Ok(!written?.is_empty()),
        }
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        let sql = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint";
        let text = single(self.wire.run(&[(sql, &[])])?).unwrap_or_default();
        Ok(parse_clock_ms(&text)?)
    }
}

impl Connection for Client<'_> {
    fn inspect(&mut self, _: Key<'_>) -> ServerResult<Inspection> {
        self.inspection()
    }

    fn relocate(&mut self) -> ServerResult<Relocated> {
        relocate::relocate(&mut self.wire, self.names)
    }

    fn query(&mut self, sql: &str, values: &[&str]) -> ServerResult<Answer> {
        let values: Vec<_> = values.iter().map(|value| value.as_bytes()).collect();
        let text = |column: &Vec<u8>| String::from_utf8_lossy(column).into_owned();
        match self.wire.run(&[(sql, &values)]) {
            Ok(rows) => Ok(Ok(rows.iter().map(|row| row.iter().map(text).collect()).collect())),
            Err(error) => error.rejection().cloned().map(Err).ok_or(error),
        }
    }
}
