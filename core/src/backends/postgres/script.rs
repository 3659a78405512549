//! The statements that make, move and expose a pool's table, to be run as one transaction.

use super::location::{Names, ServerState, identifier};
use super::wire::{DURABLY, Statement, Wire};
use crate::net::error::ServerResult;

/// A `DO` block takes no parameters, so it reads these, which last for the transaction.
const SET_RELATIONS: &str =
    "SELECT set_config('snowmint.source', $1, true), set_config('snowmint.target', $2, true)";

/// Generators queue behind a lock that we wait for, so we give up well within their deadline.
pub(crate) const SET_LIMITS: &str = "SELECT set_config('lock_timeout', '2s', true), \
    set_config('idle_in_transaction_session_timeout', '10s', true)";

#[must_use]
pub(super) struct Script<'a> {
    names: &'a Names,
    statements: Vec<(String, Vec<&'a [u8]>)>,
}

impl<'a> Script<'a> {
    pub(super) fn new(names: &'a Names) -> Self {
        Self { names, statements: Vec::new() }.then(DURABLY.0).then(SET_LIMITS)
    }

    pub(super) fn then(mut self, sql: impl Into<String>) -> Self {
        self.statements.push((sql.into(), Vec::new()));
        self
    }

    fn then_block(mut self, block: &str, source: &'a str, target: &'a str) -> Self {
        self.statements.push((SET_RELATIONS.into(), vec![source.as_bytes(), target.as_bytes()]));
        self.then(block)
    }

    /// `IF NOT EXISTS` would still need the right to create one.
    pub(super) fn own_schema(self, state: &ServerState) -> Self {
        if state.has_own_schema { self } else { self.then("CREATE SCHEMA snowmint") }
    }

    pub(super) fn table(self, name: &str) -> Self {
        self.then(format!(
            "CREATE TABLE {name} (namespace text NOT NULL, name text NOT NULL, \
             value text NOT NULL, PRIMARY KEY (namespace, name))"
        ))
    }

    /// The view, open to every role that may use the table.
    pub(super) fn view(self) -> Self {
        let Names { named, own, .. } = self.names;
        self.then(format!("CREATE VIEW {named} AS SELECT namespace, name, value FROM {own}"))
            .copy_grants(own, named)
            .then(include_str!("adopt_view.sql"))
    }

    pub(super) fn copy_grants(self, source: &'a str, target: &'a str) -> Self {
        self.then_block(include_str!("copy_grants.sql"), source, target)
    }

    /// Makes the named table our own. It stays the same table, so its rows, owner and grants stay,
    /// also for a transaction whose snapshot is older. On the way it is called `interim`, since
    /// each of its two names may be taken in the other schema.
    pub(super) fn move_table(self, interim: &str) -> Self {
        let Names { named, own, schema, table } = self.names;
        self.then_block(include_str!("rename_indexes.sql"), named, own)
            .then(format!("ALTER TABLE {named} RENAME TO {interim}"))
            .then(format!("ALTER TABLE {}.{interim} SET SCHEMA snowmint", identifier(schema)))
            .then(format!("ALTER TABLE snowmint.{interim} RENAME TO {}", identifier(table)))
    }

    pub(super) fn run(&self, wire: &mut Wire) -> ServerResult<()> {
        let statements = self.statements.iter().map(|(sql, values)| (sql.as_str(), &values[..]));
        wire.run(&statements.collect::<Vec<Statement<'_>>>()).map(drop)
    }
}
