//! The three tables, reached through `psql` and its `PG*` variables.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Key, Result};

const SCHEMA: &str = "index_locality";
const MB: f64 = 1024.0 * 1024.0;

/// One insert, as the server measured it.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub ms: f64,
    /// Pages that were not in `shared_buffers`.
    pub pages_read: f64,
    pub wal_mb: f64,
    /// The size of the index afterwards.
    pub index_mb: f64,
}

/// A schema of our own. Dropping this drops it.
pub struct Database(());

impl Database {
    /// Fails if the schema exists, so that nobody else's is ever dropped.
    pub fn create() -> Result<Self> {
        psql(&format!("CREATE SCHEMA {SCHEMA};"))?;
        let database = Self(());
        for key in Key::ALL {
            // A vacuum would fall into some other table's turn.
            psql(&format!(
                "CREATE TABLE {SCHEMA}.{} (id {} PRIMARY KEY) WITH (autovacuum_enabled = off);",
                key.name(),
                key.sql_type()
            ))?;
        }
        Ok(database)
    }

    /// The keys are staged first, so that neither sending nor parsing them is timed.
    pub fn insert(&self, key: Key, keys: &[String]) -> Result<Cost> {
        let (table, keys) = (format!("{SCHEMA}.{}", key.name()), keys.join("\n"));
        let printed = psql(&format!(
            "CREATE TEMPORARY TABLE staged (LIKE {table});
             COPY staged FROM STDIN;\n{keys}\n\\.
             EXPLAIN (ANALYZE, TIMING OFF, BUFFERS, WAL, FORMAT JSON)
                 INSERT INTO {table} SELECT id FROM staged;
             SELECT pg_indexes_size('{table}');"
        ))?;
        let (plan, index_bytes) = printed.rsplit_once('\n').ok_or("psql printed too little")?;
        let plan: Value = serde_json::from_str(plan)?;
        let number = |path| {
            plan.pointer(path).and_then(Value::as_f64).ok_or(format!("the plan lacks {path}"))
        };
        Ok(Cost {
            ms: number("/0/Execution Time")?,
            pages_read: number("/0/Plan/Shared Read Blocks")?,
            wal_mb: number("/0/Plan/WAL Bytes")? / MB,
            index_mb: index_bytes.parse::<f64>()? / MB,
        })
    }

    pub fn shared_buffers_mb(&self) -> Result<f64> {
        Ok(psql("SELECT pg_size_bytes(current_setting('shared_buffers'));")?.parse::<f64>()? / MB)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Err(error) = psql(&format!("DROP SCHEMA {SCHEMA} CASCADE;")) {
            eprintln!("the schema {SCHEMA} is left behind: {error}");
        }
    }
}

fn psql(script: &str) -> Result<String> {
    let mut psql = Command::new("psql")
        .args(["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"])
        .args(["--command=SET client_min_messages = warning", "--file=-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|cause| format!("cannot start psql: {cause}"))?;
    let sent = psql.stdin.take().ok_or("the input is piped")?.write_all(script.as_bytes());
    let ran = psql.wait_with_output()?;
    if !ran.status.success() {
        return Err(format!("psql ended with {}", ran.status).into());
    }
    sent?;
    Ok(String::from_utf8(ran.stdout)?.trim_end().to_owned())
}
