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

use super::sql::identifier;
use super::wire::Wire;
use crate::Code;
use crate::net::error::{ServerError, ServerResult};
use crate::system::entropy;

const OWN_DATABASE: &str = "snowmint";
const FALLBACK_TABLE: &str = "snowmint_records";
const GUARD: &str = "snowmint_guard";

const MAX_NAME_CHARS: usize = 64;

pub(super) const TABLE_DEFINITION: &str = "\
    (namespace VARBINARY(250) NOT NULL, name VARBINARY(250) NOT NULL, value MEDIUMBLOB NOT NULL, \
    PRIMARY KEY (namespace, name)) ENGINE = InnoDB";

const GUARD_DEFINITION: &str = "\
    () SQL SECURITY INVOKER COMMENT 'Keeps snowmint from replacing a pool that was dropped' \
    BEGIN END";

const NO_SUCH_DATABASE: &str = "1049";
const NO_SUCH_TABLE: &str = "1146";
const PROCEDURE_EXISTS: &str = "1304";
const NO_SUCH_PROCEDURE: &str = "1305";

/// A pool that exists.
#[derive(Clone, Copy)]
pub(super) struct Location<'a> {
    /// For SQL.
    pub(super) table: &'a str,
    pub(super) has_guard: bool,
}

/// The two places where a URL's pool can be. Each name is quoted for SQL.
pub(super) struct Tables {
    pub(super) own: String,
    pub(super) fallback: String,
    guard: String,
}

impl Tables {
    pub(super) fn of(database: &str) -> Self {
        Self {
            own: format!("{OWN_DATABASE}.{}", identifier(&own_table(database))),
            fallback: format!("{}.{FALLBACK_TABLE}", identifier(database)),
            guard: format!("{}.{GUARD}", identifier(database)),
        }
    }

    /// `None` only if the URL is known never to have had a pool.
    pub(super) fn locate(&self, wire: &mut Wire) -> ServerResult<Option<Location<'_>>> {
        let Self { own, fallback, guard, .. } = self;
        // The guard first, since a rival that is creating the pool makes it last.
        let has_guard = definition(wire, "PROCEDURE", guard)?.is_some();
        let (table, definition) =
            match (definition(wire, "TABLE", own)?, definition(wire, "TABLE", fallback)?) {
                (Some(definition), None) => (own, definition),
                (None, Some(definition)) => (fallback, definition),
                (Some(_), Some(_)) => {
                    let cause = format!(
                        "has two pools for this URL, {own} and {fallback}, which can repeat each \
                         other's IDs"
                    );
                    return Err(refusal(cause, "merge them as docs/mysql.md says"));
                }
                (None, None) if has_guard => return Err(self.missing_table()),
                (None, None) => return self.check_guard_would_show(wire).map(|()| None),
            };
        if !definition.contains("\n) engine=innodb") {
            let cause = format!("can lose writes, as {table} is not an InnoDB table");
            return Err(refusal(cause, "run ALTER TABLE on it with ENGINE = InnoDB"));
        }
        if !definition.contains("\n  primary key (`namespace`,`name`)") {
            let cause = format!("can grant a worker twice, as {table} lacks its primary key");
            return Err(refusal(cause, "give it the PRIMARY KEY (namespace, name)"));
        }
        Ok(Some(Location { table, has_guard }))
    }

    fn missing_table(&self) -> ServerError {
        let Self { own, fallback, .. } = self;
        refusal(
            format!(
                "has had a pool for this URL, but shows this user neither {own} nor {fallback}, \
                 and a new pool would repeat IDs"
            ),
            "if the first table exists, grant the user SELECT, INSERT and UPDATE on it; if the \
             pool was dropped, as by a migration tool, follow docs/mysql.md",
        )
    }

    /// Only a call tells a procedure that is missing from one that this user may not see. We call
    /// one that nobody has, because the guard's body could be anyone's.
    fn check_guard_would_show(&self, wire: &mut Wire) -> ServerResult<()> {
        let suffix = entropy::random_below(u64::MAX)
            .map_err(|_| ServerError::unavailable("cannot be checked without random numbers"))?;
        match wire.run(&format!("CALL {}_{suffix}()", self.guard)) {
            Err(error) if error.is_rejected_with(NO_SUCH_PROCEDURE) => Ok(()),
            Err(error) if error.code == Code::StoreDenied => Err(ServerError::new(
                Code::StoreDenied,
                "shows this user no pool, and without EXECUTE it cannot tell whether there is one",
                "give the user the privileges that docs/mysql.md lists",
            )),
            called => Err(called.err().unwrap_or_else(ServerError::garbled)),
        }
    }

    /// Makes the pool, unless a rival does. `None` if that rival has failed.
    pub(super) fn create(&self, wire: &mut Wire) -> ServerResult<Option<Location<'_>>> {
        // Each definition commits by itself, so only a lock keeps two users from making a table
        // each. After an error it ends with the connection.
        if wire.run("SELECT GET_LOCK('snowmint', 0)")? != [[b"1"]] {
            // In one statement, so that a fleet does not queue for each other's round trips.
            wire.run("DO GET_LOCK('snowmint', 5), RELEASE_LOCK('snowmint')")?;
            return self.locate(wire);
        }
        let mut location = self.locate(wire)?;
        if location.is_none() {
            self.create_table(wire)?;
            location = self.locate(wire)?;
        }
        if let Some(location) = &mut location {
            self.guard(wire, location)?;
        }
        wire.run("DO RELEASE_LOCK('snowmint')")?;
        Ok(location)
    }

    /// In the best place that the user's privileges allow.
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

    /// Makes the guard if it is missing. Without it, a user that cannot see the table makes another.
    pub(super) fn guard(&self, wire: &mut Wire, location: &mut Location<'_>) -> ServerResult<()> {
        if location.has_guard {
            return Ok(());
        }
        let (guard, table) = (&self.guard, location.table);
        match wire.run(&format!("CREATE PROCEDURE {guard} {GUARD_DEFINITION}")) {
            Err(error) if error.code == Code::StoreDenied => Err(ServerError::new(
                Code::StoreDenied,
                format!(
                    "lets this user neither see nor create the procedure {guard}, without which a \
                     second pool could take the place of {table}"
                ),
                "give the user the privileges that docs/mysql.md lists",
            )),
            Err(error) if !error.is_rejected_with(PROCEDURE_EXISTS) => Err(error),
            _ => {
                location.has_guard = true;
                Ok(())
            }
        }
    }
}

/// In lower case, or `None` if this user sees no such thing. `information_schema` would take ten
/// times as long.
fn definition(wire: &mut Wire, kind: &str, name: &str) -> ServerResult<Option<String>> {
    let absent = [NO_SUCH_DATABASE, NO_SUCH_TABLE, NO_SUCH_PROCEDURE];
    match wire.run(&format!("SHOW CREATE {kind} {name}")) {
        Err(error) if absent.iter().any(|code| error.is_rejected_with(code)) => Ok(None),
        Err(error) if error.code == Code::StoreDenied => Ok(None),
        rows => Ok(Some(String::from_utf8_lossy(&rows?.concat().concat()).to_ascii_lowercase())),
    }
}

fn refusal(cause: String, remedy: &'static str) -> ServerError {
    ServerError::new(Code::StoreUnsafe, cause, remedy)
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Under another name a later release would begin a second pool.
    #[test]
    fn a_long_name_is_cut_as_the_stored_format_says() {
        let table = |length| own_table(&format!("Shop{}", "x".repeat(length)));
        assert_eq!(table(52), format!("records_Shop{}", "x".repeat(52)));
        assert_eq!(table(59), format!("records_Shop{}_47418fde", "x".repeat(43)));
    }
}
