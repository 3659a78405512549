//! PostgreSQL: one table, and a row for each record.

mod config;
mod wire;

use std::ops::RangeInclusive;

use self::config::Config;
use self::wire::{Rows, Statement, Wire};
use super::fault::{Fault, Outcome, said};
use super::socket::Deadline;
use super::{Backend, Connection};
use crate::endpoint::{Address, Url};
use crate::error::{Code, Result};
use crate::store::{Key, escaped};
use crate::text::digits;

const UNDEFINED_TABLE: &str = "42P01";
const INSUFFICIENT_PRIVILEGE: &str = "42501";

/// A rival's write, seen under an isolation level above the default.
const SERIALIZATION_FAILURE: &str = "40001";

/// How a `CREATE TABLE IF NOT EXISTS` fails when another session runs it at the same moment.
const CREATED_MEANWHILE: [&str; 3] = ["23505", "42P07", "42710"];

/// For this transaction alone. Only `remote_apply` is stronger than `on`, and is kept.
const DURABLY: Statement = (
    "SELECT set_config('lock_timeout', '5s', true), \
     set_config('client_min_messages', 'warning', true), set_config('synchronous_commit', \
     CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' \
     ELSE 'on' END, true)",
    &[],
);

struct Postgres {
    config: Config,
    /// Always with its schema: under `search_path`, two roles could each find a pool of their own.
    table: String,
}

pub(super) fn backend(url: &mut Url) -> Result<Box<dyn Backend>> {
    let config = config::parse(url)?;
    let table = format!("\"{}\".snowmint_records", config.schema.replace('"', "\"\""));
    Ok(Box::new(Postgres { config, table }))
}

impl Backend for Postgres {
    fn connect(&self, address: &Address, deadline: &Deadline) -> Outcome<Box<dyn Connection + '_>> {
        let mut wire = self.config.sign_in(address, deadline)?;
        // A standby's old copy of a record would look like a rollback.
        let read_only =
            wire.run_short(&[("SELECT current_setting('transaction_read_only')", &[])])??;
        if single(read_only).is_none_or(|setting| setting != b"off") {
            return Err(Fault::unavailable("is a standby or read-only, and we need the primary"));
        }
        Ok(Box::new(Client { wire, table: &self.table }))
    }
}

fn single(mut rows: Rows) -> Option<Vec<u8>> {
    rows.pop()?.pop()
}

struct Client<'a> {
    wire: Wire,
    table: &'a str,
}

impl Client<'_> {
    /// A table that is not there has no rows.
    fn select(&mut self, statement: Statement<'_>) -> Outcome<Rows> {
        match self.wire.run(&[statement])? {
            Err(refusal) if refusal.state == UNDEFINED_TABLE => Ok(Rows::new()),
            rows => Ok(rows?),
        }
    }

    fn create_table(&mut self) -> Outcome<()> {
        let sql = format!(
            "CREATE TABLE IF NOT EXISTS {} (namespace text NOT NULL, name text NOT NULL, \
             value text NOT NULL, PRIMARY KEY (namespace, name))",
            self.table
        );
        match self.wire.run(&[(&sql, &[])])? {
            Err(refusal) if refusal.state == INSUFFICIENT_PRIVILEGE => Err(Fault::new(
                Code::StoreDenied,
                format!("has no table {}, and {}", self.table, said(&refusal.message)),
                "have its owner run the CREATE TABLE of docs/postgresql.md, or set `schema`",
            )),
            Err(refusal) if !CREATED_MEANWHILE.contains(&refusal.state.as_str()) => {
                Err(refusal.into())
            }
            _ => Ok(()),
        }
    }
}

impl Connection for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> Outcome<Option<Vec<u8>>> {
        let sql = format!("SELECT value FROM {} WHERE namespace = $1 AND name = $2", self.table);
        let (namespace, name) = (escaped(key.namespace), key.name.to_string());
        self.select((&sql, &[namespace.as_bytes(), name.as_bytes()])).map(single)
    }

    fn list(&mut self, namespace: &str) -> Outcome<Vec<(String, Vec<u8>)>> {
        let sql = format!("SELECT name, value FROM {} WHERE namespace = $1", self.table);
        let named = |row: Vec<_>| {
            let [name, value] = row.try_into().map_err(|_| Fault::garbled())?;
            Ok((String::from_utf8(name).unwrap_or_default(), value))
        };
        self.select((&sql, &[escaped(namespace).as_bytes()]))?.into_iter().map(named).collect()
    }

    fn compare_and_swap(&mut self, key: Key<'_>, old: Option<&[u8]>, new: &[u8]) -> Outcome<bool> {
        let table = self.table;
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
        let (namespace, name) = (escaped(key.namespace), key.name.to_string());
        let mut values = vec![namespace.as_bytes(), name.as_bytes(), new];
        values.extend(old);
        match self.wire.run_short(&[DURABLY, (&sql, &values)])? {
            // The caller tries again.
            Err(refusal) if refusal.state == UNDEFINED_TABLE && key.name.may_found_namespace() => {
                self.create_table().map(|()| false)
            }
            Err(refusal) if refusal.state == SERIALIZATION_FAILURE => Ok(false),
            written => Ok(!written?.is_empty()),
        }
    }

    fn clock_ms(&mut self) -> Outcome<RangeInclusive<u64>> {
        let sql = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint";
        let text = single(self.wire.run_short(&[(sql, &[])])??).unwrap_or_default();
        let now_ms = str::from_utf8(&text).ok().and_then(digits).ok_or_else(Fault::garbled)?;
        Ok(now_ms..=now_ms)
    }
}
