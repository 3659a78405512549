//! What `snowmint doctor` asks MySQL and MariaDB, beyond the checks of each connection.

use super::location::{Location, TABLE_DEFINITION};
use super::sql::literal;
use super::{Client, Tables};
use crate::error::Code;
use crate::net::error::ServerResult;
use crate::net::reply_limit::ReplyLimit;
use crate::store::finding::{Check, Finding};
use crate::store::inspection::{Inspection, MAX_NAMESPACES};

/// A server that feeds replicas without waiting for any has only the first of these on.
const SHOW_REPLICATION: &str = "\
    SHOW GLOBAL VARIABLES WHERE Value = 'ON' AND Variable_name IN ('log_bin', \
      'rpl_semi_sync_source_enabled', 'rpl_semi_sync_master_enabled')";

const SEE_MANUAL: &str = "have the administrator run the SQL of docs/mysql.md";

impl Client<'_> {
    pub(super) fn inspection(&mut self) -> ServerResult<Inspection> {
        let filter = format!("TRUE ORDER BY 1 LIMIT {MAX_NAMESPACES}");
        let names = self.select(ReplyLimit::for_listing(), "DISTINCT namespace", &filter)?.concat();
        let namespaces = names.iter().map(|name| String::from_utf8_lossy(name).into()).collect();

        let mut findings = vec![Check::Durability.ok("each commit is flushed to the log")];
        if matches!(&self.wire.run(SHOW_REPLICATION)?[..], [row] if row.contains(&b"log_bin".into()))
        {
            findings.push(Check::Durability.note(
                "the server waits for no replica, so one that is promoted can lack leases",
                "if it has replicas, make replication semisynchronous, or follow docs/recovery.md \
                 after each failover",
            ));
        }
        findings.extend(match self.location {
            Some(location) => self.risks_of(location)?,
            None => self.risks_of_a_new_pool()?,
        });
        Ok(Inspection { findings, namespaces: Some(namespaces) })
    }

    fn risks_of(
        &mut self,
        Location { table, has_guard }: Location<'_>,
    ) -> ServerResult<Vec<Finding>> {
        let may_write = self.may(&format!("UPDATE {table} SET value = ''"))?
            && self.may(&format!(
                "INSERT INTO {table} (namespace, name, value) VALUES ('', '', '')"
            ))?;
        let findings = [
            (!may_write).then(|| denied(format!("this user may read {table}, but not write it"))),
            (table == self.tables.fallback).then(|| exposed("is", table)),
            (!has_guard).then(|| {
                Check::Durability.warn(
                    "this user sees no guard, so a generator gets no lease unless it may create one",
                    SEE_MANUAL,
                )
            }),
        ];
        Ok(findings.into_iter().flatten().collect())
    }

    fn risks_of_a_new_pool(&mut self) -> ServerResult<Vec<Finding>> {
        let Tables { own, fallback, .. } = self.tables;
        Ok(if self.may(&format!("CREATE TABLE {own} {TABLE_DEFINITION}"))? {
            Vec::new()
        } else if self.may(&format!("CREATE TABLE {fallback} {TABLE_DEFINITION}"))? {
            vec![exposed("would be", fallback)]
        } else {
            vec![denied("this user may not create the pool's table".to_owned())]
        })
    }

    /// Preparing a statement checks its privileges, and does not run it.
    fn may(&mut self, statement: &str) -> ServerResult<bool> {
        let prepare = format!(
            "SET @sql = CONVERT({} USING utf8mb4); PREPARE unused FROM @sql",
            literal(statement)
        );
        match self.wire.run(&prepare) {
            Err(error) if error.is_rejection() => Ok(error.code != Code::StoreDenied),
            prepared => prepared.map(|_| true),
        }
    }
}

fn denied(cause: String) -> Finding {
    Check::Store.fail(cause, SEE_MANUAL).with_code(Code::StoreDenied)
}

fn exposed(is: &str, table: &str) -> Finding {
    Check::Durability.warn(
        format!("the pool {is} in {table}, where a migration tool may drop it"),
        "keep it in the database `snowmint`, as docs/mysql.md describes",
    )
}
