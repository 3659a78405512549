//! Ways in which a database that we accept can still lose or fork a pool. Each is logged once for
//! a store, and not for each of its connections. Those of the server itself are logged as errors,
//! which every language shows without any set-up.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::location::{Location, Names, ServerState};
use super::wire::{Statement, Wire};
use crate::net::error::ServerResult;
use crate::quote::quoted;
use crate::store::inspection::{OTHER_POOLS_TARGET, unescaped};

const SUBSCRIPTION: &str = "\
    SELECT subname FROM pg_catalog.pg_subscription \
    WHERE subdbid = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database()) \
    LIMIT 1";

/// The other pools that the role may read. A database may have one for each of many tenants.
const OTHER_POOLS: &str = "\
    SELECT format('%I.%I', nspname, relname) \
    FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace ON pg_namespace.oid = relnamespace \
    WHERE relkind IN ('r', 'v') AND (relname = 'snowmint_records' AND nspname <> $1 \
      OR nspname = 'snowmint' AND relname ~ '^records(_|$)' AND relname <> $2) \
    AND has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(pg_class.oid, 'SELECT') \
    ORDER BY pg_class.oid LIMIT 32";

/// A pool that is locked must not hold up ours.
const BRIEFLY: Statement = ("SELECT set_config('lock_timeout', '100ms', true)", &[]);

#[derive(Clone, Copy)]
enum Warning {
    Fsync,
    Unlogged,
    Exposed,
    NoView,
    /// Those that take a query of their own to find.
    Neighbours,
}

pub(super) struct Warnings {
    /// The database, for a message.
    store: String,
    /// A bit for each warning that has been logged.
    reported: AtomicU8,
}

impl Warnings {
    pub(super) fn of(store: String) -> Self {
        Self { store, reported: AtomicU8::new(0) }
    }

    fn is_new(&self, warning: Warning) -> bool {
        let bit = 1 << warning as u8;
        self.reported.fetch_or(bit, Relaxed) & bit == 0
    }

    pub(super) fn report(&self, state: &ServerState, names: &Names) {
        let store = &self.store;
        if state.skips_fsync && self.is_new(Warning::Fsync) {
            log::error!(
                "{store} runs with fsync=off, so a crash of its machine can lose leases and \
                 counters, and IDs can then repeat; turn `fsync` on"
            );
        }
        if state.is_unlogged && self.is_new(Warning::Unlogged) {
            log::error!(
                "{store} keeps the pool in an unlogged table, which a crash or a failover empties, \
                 and IDs can then repeat; run ALTER TABLE … SET LOGGED on it"
            );
        }
        let is_exposed = state.location == Location::Named && !state.named_is_view;
        if is_exposed && self.is_new(Warning::Exposed) {
            log::warn!(
                "{store} keeps the pool in the table snowmint_records of the schema {}, where a \
                 migration tool may drop it, and IDs would then repeat; run `snowmint pool \
                 relocate` as a role that may create the schema `snowmint`",
                quoted(&names.schema)
            );
        }
    }

    pub(super) fn report_missing_view(&self, names: &Names, cause: &str) {
        if self.is_new(Warning::NoView) {
            log::warn!(
                "{} lacks the view snowmint_records in the schema {}, and {cause}. Without it, \
                 release 0.1.0 would begin a second pool; run `snowmint pool relocate` as the \
                 schema's owner",
                self.store,
                quoted(&names.schema)
            );
        }
    }

    /// Looks once for a subscription, and for another pool of `namespace`.
    pub(super) fn check_neighbours(
        &self,
        wire: &mut Wire,
        names: &Names,
        namespace: &str,
    ) -> ServerResult<()> {
        if !self.is_new(Warning::Neighbours) {
            return Ok(());
        }
        // A connection that broke has not looked.
        self.report_neighbours(wire, names, namespace).inspect_err(|_| {
            self.reported.fetch_and(!(1 << Warning::Neighbours as u8), Relaxed);
        })
    }

    fn report_neighbours(
        &self,
        wire: &mut Wire,
        names: &Names,
        namespace: &str,
    ) -> ServerResult<()> {
        let store = &self.store;
        if let Some(subscription) = texts(wire, (SUBSCRIPTION, &[]))?.pop() {
            log::error!(
                "{store} is a logical subscriber, by the subscription {}. What is written here \
                 never reaches the publisher, so IDs repeat if generators use both; give them all \
                 the publisher's URL, or drop the subscription once it is retired",
                quoted(&subscription)
            );
        }
        let pools = texts(wire, (OTHER_POOLS, &[names.schema.as_bytes(), names.table.as_bytes()]))?;
        if pools.is_empty() {
            return Ok(());
        }
        let probe =
            |(index, pool)| format!("(SELECT {index} FROM {pool} WHERE namespace = $1 LIMIT 1)");
        let sql = pools.iter().enumerate().map(probe).collect::<Vec<_>>().join(" UNION ALL ");
        let found = texts(wire, (&sql, &[namespace.as_bytes()]))?;
        if let Some(pool) = found.first().and_then(|index| pools.get(index.parse::<usize>().ok()?))
        {
            log::warn!(
                target: OTHER_POOLS_TARGET,
                "{store} has another pool of namespace {}, in {}. Two pools repeat IDs if they feed \
                 one column; give all of that column's generators the same `schema`",
                quoted(&unescaped(namespace)),
                quoted(pool)
            );
        }
        Ok(())
    }
}

/// Each time, since a second pool may have come and gone while the view was missing.
pub(super) fn report_restored_view(names: &Names) {
    log::warn!(
        "the view snowmint_records in the schema {} had been dropped, and is now restored. If \
         release 0.1.0 ran meanwhile, it used a second pool; follow docs/recovery.md, as after a \
         restore",
        quoted(&names.schema)
    );
}

/// A query's one column. It only serves a warning, so a query that is refused has no rows.
fn texts(wire: &mut Wire, query: Statement<'_>) -> ServerResult<Vec<String>> {
    let rows = match wire.run(&[BRIEFLY, query]) {
        Err(error) if error.is_rejection() => return Ok(Vec::new()),
        rows => rows?,
    };
    Ok(rows.concat().iter().map(|text| String::from_utf8_lossy(text).into_owned()).collect())
}
