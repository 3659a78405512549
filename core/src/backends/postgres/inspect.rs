//! What `snowmint doctor` asks PostgreSQL, beyond the warnings of ordinary use.

use super::Client;
use super::location::Location;
use crate::error::Code;
use crate::net::error::ServerResult;
use crate::net::reply_limit::ReplyLimit;
use crate::store::finding::{Check, Finding};
use crate::store::inspection::{Inspection, MAX_NAMESPACES};

const MAY_WRITE: &str = "\
    SELECT has_table_privilege($1::text, 'INSERT') AND has_table_privilege($1::text, 'UPDATE')";

const HAS_SCHEMA: &str = "SELECT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = $1)";

const MAY_CREATE_OWN_TABLE: &str = "\
    SELECT coalesce( \
      (SELECT has_schema_privilege(oid, 'CREATE') FROM pg_catalog.pg_namespace \
        WHERE nspname = 'snowmint'), \
      has_database_privilege(current_database(), 'CREATE'))";

/// Any role sees that there are such rows, though not what is in them.
const HAS_ONLY_ASYNCHRONOUS_COPIES: &str = "\
    SELECT current_setting('synchronous_standby_names') = '' \
      AND EXISTS (SELECT FROM pg_catalog.pg_stat_replication)";

impl Client<'_> {
    pub(super) fn inspection(&mut self) -> ServerResult<Inspection> {
        let sql = |table: &str| {
            format!("SELECT DISTINCT namespace FROM {table} ORDER BY 1 LIMIT {MAX_NAMESPACES}")
        };
        let names = self.select(ReplyLimit::for_listing, sql, &[])?.concat();
        let namespaces = names.iter().map(|name| String::from_utf8_lossy(name).into()).collect();
        if self.state.location == Location::OwnWithoutView {
            self.warnings.report_missing_view(self.names, "no generator has restored it yet");
        }
        let findings = [Some(self.durability()?), self.missing_privilege()?];
        let findings = findings.into_iter().flatten().collect();
        Ok(Inspection { findings, namespaces: Some(namespaces) })
    }

    fn durability(&mut self) -> ServerResult<Finding> {
        if self.answer(HAS_ONLY_ASYNCHRONOUS_COPIES, &[])? == Some(true) {
            return Ok(Check::Durability.warn(
                "the server streams to a copy and waits for none, so a failover can lose leases",
                "set `synchronous_standby_names`, or follow docs/recovery.md after each failover",
            ));
        }
        Ok(Check::Durability.ok("`fsync` is on, and each write waits for its commit"))
    }

    fn missing_privilege(&mut self) -> ServerResult<Option<Finding>> {
        let names = self.names;
        let (cause, remedy) = if self.state.location != Location::Nowhere {
            let table = self.table()?;
            if self.answer(MAY_WRITE, &[table.as_bytes()])? != Some(false) {
                return Ok(None);
            }
            let remedy = "have its owner run the GRANTs of docs/postgresql.md";
            (format!("this role may read {table}, but not write it"), remedy)
        } else if names.has_view()
            && self.answer(HAS_SCHEMA, &[names.schema.as_bytes()])? == Some(false)
        {
            let cause = format!("the schema of {} does not exist", names.named);
            return Ok(Some(Check::Store.fail(cause, "create it, or correct the URL's `schema`")));
        } else if self.state.may_create_named
            || self.answer(MAY_CREATE_OWN_TABLE, &[])? != Some(false)
        {
            return Ok(None);
        } else {
            let remedy = "have the database's owner run the SQL of docs/postgresql.md";
            ("this role may not create the pool's table".to_owned(), remedy)
        };
        Ok(Some(Check::Store.fail(cause, remedy).with_code(Code::StoreDenied)))
    }

    /// A query's one boolean, or `None` if the server refuses the query.
    fn answer(&mut self, sql: &str, values: &[&[u8]]) -> ServerResult<Option<bool>> {
        match self.wire.run(&[(sql, values)]) {
            Err(error) if error.is_rejection() => Ok(None),
            rows => Ok(super::single(rows?).map(|value| value == b"t")),
        }
    }
}
