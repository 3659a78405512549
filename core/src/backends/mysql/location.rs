//! Where a pool's records are, and noticing that they have been dropped.
//!
//! Migration tools drop the tables that they don't know from the application's database. So the
//! table is in the database `snowmint`, if the user may create it there. Most users may not, and
//! get a table in the URL's database.
//!
//! A missing table looks like a pool that is yet to be created, and so does one that the user may
//! not see. The **guard** tells them apart. It is an empty procedure in the URL's database, since
//! those tools leave procedures alone. It is made after the table and before the first record, and
//! no table is made while it exists. So a URL never leads to a second pool.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::sql::{identifier, text_literal};
use super::wire::Wire;
use crate::Code;
use crate::net::error::{ServerError, ServerResult};

const OWN_DATABASE: &str = "snowmint";
const FALLBACK_TABLE: &str = "snowmint_records";
const GUARD: &str = "snowmint_guard";

const MAX_NAME_CHARS: usize = 64;

const TABLE_DEFINITION: &str = "\
    (namespace VARBINARY(250) NOT NULL, name VARBINARY(250) NOT NULL, value MEDIUMBLOB NOT NULL, \
    PRIMARY KEY (namespace, name)) ENGINE = InnoDB";

const GUARD_DEFINITION: &str = "\
    () SQL SECURITY INVOKER COMMENT 'Keeps snowmint from replacing a pool that was dropped' \
    BEGIN END";

const PROCEDURE_EXISTS: &str = "1304";
const NO_SUCH_PROCEDURE: &str = "1305";

/// A pool that exists.
#[derive(Clone, Copy)]
pub(super) struct Location<'a> {
    /// For SQL.
    pub(super) table: &'a str,
    has_guard: bool,
}

/// The two places where a URL's pool can be. Each name is quoted for SQL.
pub(super) struct Tables {
    own: String,
    fallback: String,
    guard: String,
    /// Gives the engine and the primary key of each table, and then whether the guard exists.
    state_query: String,
    has_warned_of_guard: AtomicBool,
}

impl Tables {
    pub(super) fn of(database: &str) -> Self {
        let own_table = own_table(database);
        let describe = |database, table| {
            let (database, table) = (text_literal(database), text_literal(table));
            let is_it = format!("table_schema = {database} AND table_name = {table}");
            format!(
                "(SELECT COALESCE(engine, 'a view') FROM information_schema.tables WHERE {is_it}), \
                 (SELECT LOWER(GROUP_CONCAT(column_name ORDER BY seq_in_index)) \
                   FROM information_schema.statistics WHERE {is_it} AND index_name = 'PRIMARY')"
            )
        };
        let state_query = format!(
            "SELECT {}, {}, (SELECT COUNT(*) FROM information_schema.routines \
               WHERE routine_schema = {} AND routine_name = '{GUARD}')",
            describe(OWN_DATABASE, &own_table),
            describe(database, FALLBACK_TABLE),
            text_literal(database)
        );
        Self {
            own: format!("{OWN_DATABASE}.{}", identifier(&own_table)),
            fallback: format!("{}.{FALLBACK_TABLE}", identifier(database)),
            guard: format!("{}.{GUARD}", identifier(database)),
            state_query,
            has_warned_of_guard: false.into(),
        }
    }

    /// `None` only if the URL is known never to have had a pool.
    pub(super) fn locate(&self, wire: &mut Wire) -> ServerResult<Option<Location<'_>>> {
        let Self { own, fallback, guard, .. } = self;
        if let Some(location) = self.find_table(wire)? {
            return Ok(Some(location));
        }
        // Only a call tells a guard that is missing from one that this user may not see.
        match wire.run(&format!("CALL {guard}()")) {
            Err(error) if error.is_rejected_with(NO_SUCH_PROCEDURE) => return Ok(None),
            called => called?,
        };
        // A rival may have made both since we looked.
        self.find_table(wire)?.map(Some).ok_or_else(|| {
            ServerError::new(
                Code::StoreUnsafe,
                format!(
                    "has had a pool for this URL, but shows this user neither {own} nor \
                     {fallback}, and a new pool would repeat IDs"
                ),
                "if the first table exists, grant the user SELECT, INSERT and UPDATE on it; if the \
                 pool was dropped, as by a migration tool, follow docs/mysql.md",
            )
        })
    }

    fn find_table(&self, wire: &mut Wire) -> ServerResult<Option<Location<'_>>> {
        let Self { own, fallback, .. } = self;
        let row = wire.run(&self.state_query)?.pop().unwrap_or_default();
        let [own_engine, own_key, fallback_engine, fallback_key, guards] = &row[..] else {
            return Err(ServerError::garbled());
        };
        let refuse =
            |cause: String, remedy| Err(ServerError::new(Code::StoreUnsafe, cause, remedy));
        let (table, engine, key) = match (own_engine.is_empty(), fallback_engine.is_empty()) {
            (true, true) => return Ok(None),
            (false, true) => (own, own_engine, own_key),
            (true, false) => (fallback, fallback_engine, fallback_key),
            (false, false) => {
                return refuse(
                    format!(
                        "has two pools for this URL, {own} and {fallback}, which can repeat each \
                         other's IDs"
                    ),
                    "merge them as docs/mysql.md says",
                );
            }
        };
        if !engine.eq_ignore_ascii_case(b"InnoDB") {
            return refuse(
                format!("can lose writes, as {table} is not an InnoDB table"),
                "run ALTER TABLE on it with ENGINE = InnoDB",
            );
        }
        if key != b"namespace,name" {
            return refuse(
                format!("can grant a worker twice, as {table} lacks its primary key"),
                "give it the PRIMARY KEY (namespace, name)",
            );
        }
        Ok(Some(Location { table, has_guard: guards != b"0" }))
    }

    /// Makes the table in the best place that the user's privileges allow, unless a rival has.
    pub(super) fn create(&self, wire: &mut Wire) -> ServerResult<Option<Location<'_>>> {
        // Each definition commits by itself, so only a lock keeps two users from making a table
        // each. After an error it ends with the connection.
        if wire.run("SELECT GET_LOCK('snowmint', 5)")? != [[b"1"]] {
            return Err(ServerError::unavailable("is still creating a pool for another client"));
        }
        let mut location = self.locate(wire)?;
        if location.is_none() {
            self.create_table(wire)?;
            location = self.find_table(wire)?;
        }
        if let Some(location) = &mut location {
            self.guard(wire, location)?;
        }
        wire.run("DO RELEASE_LOCK('snowmint')")?;
        Ok(location)
    }

    fn create_table(&self, wire: &mut Wire) -> ServerResult<()> {
        let Self { own, fallback, .. } = self;
        let is_allowed = |outcome: ServerResult<_>| match outcome {
            Err(error) if error.code == Code::StoreDenied => Ok(false),
            outcome => outcome.map(|_| true),
        };
        if is_allowed(wire.run(&format!("CREATE DATABASE IF NOT EXISTS {OWN_DATABASE}")))?
            && is_allowed(wire.run(&format!("CREATE TABLE {own} {TABLE_DEFINITION}")))?
        {
            log::warn!(
                "created the pool {own}; include the database `{OWN_DATABASE}` in your backups"
            );
            return Ok(());
        }
        wire.run(&format!("CREATE TABLE {fallback} {TABLE_DEFINITION}"))?;
        log::warn!(
            "created the pool {fallback}, since this user may not create {own}; a migration tool \
             may drop it there, so see docs/mysql.md"
        );
        Ok(())
    }

    /// Makes the guard if it is missing. A pool works without one, so a denial only warns.
    pub(super) fn guard(&self, wire: &mut Wire, location: &mut Location<'_>) -> ServerResult<()> {
        if location.has_guard || self.has_warned_of_guard.load(Relaxed) {
            return Ok(());
        }
        let (guard, table) = (&self.guard, location.table);
        match wire.run(&format!("CREATE PROCEDURE {guard} {GUARD_DEFINITION}")) {
            Err(error) if error.code == Code::StoreDenied => {
                if !self.has_warned_of_guard.swap(true, Relaxed) {
                    log::warn!(
                        "this user can neither see nor create the procedure {guard}, without which \
                         a new pool could replace {table} unnoticed; run the SQL of docs/mysql.md"
                    );
                }
            }
            Err(error) if !error.is_rejected_with(PROCEDURE_EXISTS) => return Err(error),
            _ => location.has_guard = true,
        }
        Ok(())
    }
}

/// A name that MySQL takes, and that no other database's table has.
fn own_table(database: &str) -> String {
    let name = format!("records_{database}");
    if name.chars().count() <= MAX_NAME_CHARS {
        return name;
    }
    // On some servers letter case does not count in a name.
    let checksum = format!("_{:08x}", crc32fast::hash(name.to_lowercase().as_bytes()));
    name.chars().take(MAX_NAME_CHARS - checksum.len()).chain(checksum.chars()).collect()
}
