//! Whether a server is the only one to take our writes, and keeps those that it acknowledges.

use super::wire::{Rows, Wire};
use crate::Code;
use crate::net::error::{ServerError, ServerResult};

/// `SHOW` leaves out what a server does not have, where `SELECT @@name` would fail.
const SHOW_SETTINGS: &str = "\
    SHOW GLOBAL VARIABLES WHERE Variable_name IN ('read_only', 'innodb_read_only', \
      'innodb_flush_log_at_trx_commit', 'innodb_flush_method', 'log_bin', 'sync_binlog', \
      'wsrep_on', 'group_replication_group_name', 'group_replication_single_primary_mode'); \
    SHOW GLOBAL STATUS WHERE Variable_name IN ('Innodb_redo_log_enabled', 'Slaves_running')";

/// Few users may run the second statement. So the first waits for the oldest position of the
/// source's log, which gives NULL unless the server is applying a log of that name. MariaDB skips
/// the comment, and has `Slaves_running` instead.
const SHOW_SOURCES: &str = "\
    SELECT 1 FROM DUAL WHERE FALSE /*!80026 OR COALESCE( \
      SOURCE_POS_WAIT('binlog.0', 0, 0.001), SOURCE_POS_WAIT('mysql-bin.0', 0, 0.001), \
      SOURCE_POS_WAIT(CONCAT(SUBSTRING_INDEX(@@log_bin_basename, '/', -1), '.0'), 0, 0.001) \
    ) IS NOT NULL */; \
    SHOW REPLICA STATUS";

const NEEDS_PRIVILEGE: &str = "1227";
const HAS_SEVERAL_SOURCES: &str = "3079";

/// Refuses a server that is unsafe. `first` is SQL without rows, which shares the round trip.
pub(super) fn check(wire: &mut Wire, first: &str) -> ServerResult<()> {
    let (results, rejection) =
        wire.run_all(&format!("{first}; {SHOW_SETTINGS}; {SHOW_SOURCES}"))?;
    let mut results = results.into_iter().skip(first.split(';').count());
    let (Some(variables), Some(status)) = (results.next(), results.next()) else {
        return Err(rejection.unwrap_or_else(ServerError::garbled));
    };
    let has_source = match rejection {
        Some(error) if error.is_rejected_with(HAS_SEVERAL_SOURCES) => true,
        Some(error) if !error.is_rejected_with(NEEDS_PRIVILEGE) => return Err(error),
        _ => results.any(|rows| !rows.is_empty()),
    };
    judge(&Settings([variables, status].concat()), has_source)
}

/// Rows of a name and a value.
struct Settings(Rows);

impl Settings {
    /// Empty if the server has no such setting.
    fn get(&self, name: &str) -> &str {
        let value = self.0.iter().find_map(|row| match &row[..] {
            [key, value] if key.eq_ignore_ascii_case(name.as_bytes()) => str::from_utf8(value).ok(),
            _ => None,
        });
        value.unwrap_or_default()
    }
}

fn judge(settings: &Settings, has_source: bool) -> ServerResult<()> {
    let is = |name, value| settings.get(name) == value;
    // MariaDB's `read_only` has more values than two.
    let is_set = |name| !["", "OFF", "0"].contains(&settings.get(name));
    if is_set("read_only") || is_set("innodb_read_only") {
        return Err(ServerError::unavailable(
            "is a replica or read-only, and only the primary can be used",
        ));
    }
    let (cause, remedy) = if has_source || is_set("Slaves_running") {
        (
            "is a replica that takes writes, so it and its source can grant the same worker",
            "name the primary, and turn on the replica's `read_only`; if it has become the \
             primary, run STOP REPLICA and RESET REPLICA ALL",
        )
    } else if is_set("wsrep_on") {
        (
            "is a Galera node, whose reads can miss a write that another node has acknowledged",
            "use a server with one primary, or another store",
        )
    } else if is_set("group_replication_group_name")
        && is("group_replication_single_primary_mode", "OFF")
    {
        (
            "is in a group with several primaries, whose reads can miss each other's writes",
            "turn on `group_replication_single_primary_mode`, or use another store",
        )
    // MariaDB's 3 flushes more often than 1.
    } else if !["1", "3"].contains(&settings.get("innodb_flush_log_at_trx_commit")) {
        (
            "loses writes in a crash, as it does not flush its log at each commit",
            "set innodb_flush_log_at_trx_commit=1",
        )
    } else if is_set("log_bin") && !is("sync_binlog", "1") {
        (
            "loses writes in a power cut, as it rolls back those that its binary log has missed",
            "set sync_binlog=1",
        )
    } else if is("innodb_flush_method", "nosync") || is("innodb_flush_method", "littlesync") {
        (
            "loses writes in a power cut, as its `innodb_flush_method` is one for benchmarks",
            "remove that setting",
        )
    } else if is("Innodb_redo_log_enabled", "OFF") {
        (
            "loses writes in a crash, as its redo log is off",
            "run ALTER INSTANCE ENABLE INNODB REDO_LOG",
        )
    } else {
        return Ok(());
    };
    Err(ServerError::new(Code::StoreUnsafe, cause, remedy))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The store tests have real servers for the other settings.
    #[test]
    fn a_galera_node_is_refused() {
        let judged = |wsrep_on: &str| {
            let rows = [["innodb_flush_log_at_trx_commit", "1"], ["wsrep_on", wsrep_on]];
            judge(&Settings(rows.map(|row| row.map(Vec::from).into()).into()), false)
        };
        assert!(judged("OFF").is_ok());
        assert!(judged("ON").unwrap_err().to_string().contains("Galera"));
    }
}
