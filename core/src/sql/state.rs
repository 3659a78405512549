//! What the installer keeps in a schema, and each change to it. A change is one transaction.

use super::database::{Database, Transaction};
use super::schema::Schema;
use super::template::{LAYOUT_FUNCTION, Template, check_owner};
use crate::Layout;
use crate::error::{Error, Result, error};
use crate::text::digits;

const IS_OWN: &str = "database_id = {{schema}}.snowmint_database_id()";

/// A lease passes through these in order, and may skip the second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    /// It is being made permanent. Nothing was minted with it.
    Pending,
    Active,
    /// Nothing more can be minted with it, and it is being released.
    Sealed,
}

/// A row of `snowmint_lease`: all that it takes to give a worker back.
#[derive(Clone, PartialEq)]
pub(super) struct StoredLease {
    pub(super) phase: Phase,
    /// The store's name, which has no secret.
    pub(super) pool: String,
    pub(super) namespace: String,
    pub(super) worker: u64,
    /// That of the first, short lease.
    pub(super) token: String,
    /// The holder's name from the renewal that makes it permanent.
    pub(super) next_holder: String,
}

/// What a schema holds.
#[derive(Default, PartialEq)]
pub(super) struct Contents {
    pub(super) own: Option<StoredLease>,
    /// The lease of a database that this one was copied from.
    pub(super) inherited: Option<StoredLease>,
    /// The worker that the sequences are set to, and the end of its last tick.
    pub(super) last_use: Option<(u64, u64)>,
}

pub(super) struct State<'a> {
    database: &'a Database,
    schema: &'a Schema,
    layout: Layout,
    template: Template,
}

/// The layout of the functions in `schema`, if it has them.
pub(super) fn installed_layout(database: &Database, schema: &Schema) -> Result<Option<Layout>> {
    layout_in(&mut database.begin()?, schema)
}

fn layout_in(transaction: &mut Transaction<'_>, schema: &Schema) -> Result<Option<Layout>> {
    let find = format!("SELECT pg_catalog.to_regprocedure({})", schema.literal_of(LAYOUT_FUNCTION));
    if transaction.value(&find, &[])?.is_empty() {
        return Ok(None);
    }
    transaction.run(&check_owner(schema), &[])?;
    let call = format!("SELECT {}.{LAYOUT_FUNCTION}", schema.identifier());
    transaction.value(&call, &[])?.parse().map(Some)
}

impl<'a> State<'a> {
    pub(super) fn new(database: &'a Database, schema: &'a Schema, layout: Layout) -> Result<Self> {
        Ok(Self { database, schema, layout, template: Template::new(layout, schema)? })
    }

    pub(super) fn read(&self) -> Result<Contents> {
        self.contents(&mut self.database.begin()?)
    }

    /// Creates the functions, or brings them up to date. It waits for no one who mints.
    pub(super) fn write_functions(&self) -> Result<()> {
        let mut transaction = self.database.begin()?;
        transaction.run(&self.template.script(), &[])?;
        transaction.commit()
    }

    /// Creates the functions and stores a pending lease, unless there already is a lease.
    pub(super) fn record(&self, lease: &StoredLease) -> Result<bool> {
        let mut transaction = self.database.begin()?;
        transaction.run(&self.template.script(), &[])?;
        let insert = self.template.fill(
            "INSERT INTO {{schema}}.snowmint_lease \
               (database_id, state, pool, namespace, worker, token, next_holder) \
             VALUES ({{schema}}.snowmint_database_id(), 'pending', $1, $2, $3, $4, $5) \
             ON CONFLICT DO NOTHING RETURNING 1",
        );
        let StoredLease { pool, namespace, worker, token, next_holder, .. } = lease;
        let values: [&str; 5] = [pool, namespace, &worker.to_string(), token, next_holder];
        let is_stored = !transaction.run(&insert, &values)?.is_empty();
        transaction.commit().map(|()| is_stored)
    }

    /// Starts minting from `first_tick`, if `lease` is still pending.
    pub(super) fn activate(&self, lease: &StoredLease, first_tick: u64) -> Result<bool> {
        let mut transaction = self.database.begin()?;
        if self.contents(&mut transaction)?.own.as_ref() != Some(lease) {
            return Ok(false);
        }
        let set = "SELECT pg_catalog.set_config('snowmint.worker', $1, true), \
                   pg_catalog.set_config('snowmint.first_tick', $2, true)";
        transaction.run(set, &[&lease.worker.to_string(), &first_tick.to_string()])?;
        for statement in [
            include_str!("templates/activate.sql"),
            &["DELETE FROM {{schema}}.snowmint_lease WHERE NOT ", IS_OWN].concat(),
            "UPDATE {{schema}}.snowmint_lease SET state = 'active'",
        ] {
            transaction.run(&self.template.fill(statement), &[])?;
        }
        // This drops the plans in which sessions have kept the old worker.
        transaction.run(&self.template.script(), &[])?;
        transaction.commit().map(|()| true)
    }

    /// Ends all minting with `lease`, and gives the end of the last tick that it used, or 0.
    pub(super) fn seal(&self, lease: &StoredLease) -> Result<u64> {
        let mut transaction = self.database.begin()?;
        let stored = self.contents(&mut transaction)?.own;
        let Some(stored) = stored.filter(|stored| stored.token == lease.token) else {
            return Ok(0);
        };
        let mut last_used_ms = 0;
        if stored.phase == Phase::Active {
            // The first waits for every transaction that has minted, and holds back the others.
            let restart =
                |name| format!("ALTER SEQUENCE {}.{name} RESTART", self.schema.identifier());
            transaction.run(&restart("snowmint_base"), &[])?;
            last_used_ms = self.last_use(&mut transaction)?.map_or(0, |(_, ms)| ms);
            transaction.run(&restart("snowmint_logged_base"), &[])?;
        }
        let update = self.template.fill(
            "UPDATE {{schema}}.snowmint_lease \
             SET state = 'sealed', last_used_ms = greatest(last_used_ms, $2) WHERE token = $1 \
             RETURNING last_used_ms",
        );
        let stored_ms = transaction.value(&update, &[&lease.token, &last_used_ms.to_string()])?;
        transaction.commit()?;
        self.number(&stored_ms)
    }

    /// Deletes the row of a lease that the pool no longer has.
    pub(super) fn forget(&self, lease: &StoredLease) -> Result<()> {
        let mut transaction = self.database.begin()?;
        if layout_in(&mut transaction, self.schema)?.is_some() {
            let delete =
                self.template.fill("DELETE FROM {{schema}}.snowmint_lease WHERE token = $1");
            transaction.run(&delete, &[&lease.token])?;
        }
        transaction.commit()
    }

    /// Fails if a default, an index or a view needs one of the functions. It changes nothing.
    pub(super) fn check_unused(&self) -> Result<()> {
        self.drop_functions(&mut self.database.begin()?)
    }

    /// Drops all that the script made, unless there is a lease.
    pub(super) fn drop_all(&self) -> Result<bool> {
        let mut transaction = self.database.begin()?;
        if self.contents(&mut transaction)?.own.is_some() {
            return Ok(false);
        }
        if layout_in(&mut transaction, self.schema)?.is_some() {
            self.drop_functions(&mut transaction)?;
            transaction.run(&self.template.fill(include_str!("templates/drop_rest.sql")), &[])?;
        }
        transaction.commit().map(|()| true)
    }

    fn drop_functions(&self, transaction: &mut Transaction<'_>) -> Result<()> {
        let drop_them = self.template.fill(include_str!("templates/drop_functions.sql"));
        transaction.run(&drop_them, &[]).map(drop)
    }

    fn contents(&self, transaction: &mut Transaction<'_>) -> Result<Contents> {
        let mut contents = Contents::default();
        let Some(layout) = layout_in(transaction, self.schema)? else { return Ok(contents) };
        if layout.identity() != self.layout.identity() {
            return Err(error!(
                LayoutMismatch,
                "the schema {} has the layout {layout}, not {}; use that layout, or another schema \
                 for IDs of another column",
                self.schema,
                self.layout
            ));
        }
        let columns = ", state, pool, namespace, worker, token, next_holder";
        let select = ["SELECT ", IS_OWN, columns, " FROM {{schema}}.snowmint_lease"].concat();
        for row in transaction.run(&self.template.fill(&select), &[])? {
            let [is_own, state, pool, namespace, worker, token, next_holder] =
                row.try_into().map_err(|_| self.damaged())?;
            let phase = match state.as_str() {
                "pending" => Phase::Pending,
                "active" => Phase::Active,
                "sealed" => Phase::Sealed,
                _ => return Err(self.damaged()),
            };
            let worker = self.number(&worker)?;
            let place = if is_own == "t" { &mut contents.own } else { &mut contents.inherited };
            *place = Some(StoredLease { phase, pool, namespace, worker, token, next_holder });
        }
        contents.last_use = self.last_use(transaction)?;
        Ok(contents)
    }

    fn last_use(&self, transaction: &mut Transaction<'_>) -> Result<Option<(u64, u64)>> {
        let select = self.template.fill(
            "SELECT base >> {{stamp_bits}}, {{last_stamp_used}} >> {{sequence_bits}} \
             FROM pg_catalog.pg_sequence_last_value({{logged_base}}) AS base WHERE base IS NOT NULL",
        );
        let row = transaction.run(&select, &[])?.concat();
        let [worker, tick] = &row[..] else { return Ok(None) };
        Ok(Some((self.number(worker)?, self.layout.last_ms(self.number(tick)?))))
    }

    fn number(&self, text: &str) -> Result<u64> {
        digits(text).ok_or_else(|| self.damaged())
    }

    fn damaged(&self) -> Error {
        error!(
            StoreCorrupt,
            "the table snowmint_lease of the schema {} was changed by hand; delete its rows, and \
             run `snowmint sql install`",
            self.schema
        )
    }
}
