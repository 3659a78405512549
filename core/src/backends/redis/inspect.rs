//! What `snowmint doctor` asks Redis, beyond the checks of ordinary use.

use std::collections::BTreeSet;
use std::time::Duration;

use super::wire::{Wire, texts, unless_rejected};
use crate::net::error::ServerResult;
use crate::store::Key;
use crate::store::finding::{Check, Finding};
use crate::store::inspection::MAX_NAMESPACES;
use crate::system;

/// A cache may have many millions of keys.
const LONGEST_SCAN: Duration = Duration::from_secs(1);

/// As many as a stock Redis has.
const MAX_DATABASES: usize = 16;

/// What follows `prefix` in the keys that have it. `None` if the user may not scan, or it is slow.
pub(super) fn namespaces(wire: &mut Wire, prefix: &str) -> ServerResult<Option<Vec<String>>> {
    let (mut cursor, mut found) = ("0".to_owned(), BTreeSet::new());
    let end = system::monotonic() + LONGEST_SCAN;
    while system::monotonic() < end {
        let Some((next, keys)) = unless_rejected(wire.scan(&cursor, &format!("{prefix}*")))? else {
            break;
        };
        found.extend(keys.iter().filter_map(|key| Some(key.strip_prefix(prefix)?.to_owned())));
        if next == "0" || found.len() >= MAX_NAMESPACES {
            return Ok(Some(found.into_iter().collect()));
        }
        cursor = next;
    }
    Ok(None)
}

/// Looks for `marker` in the server's other databases, and comes back to `own`.
pub(super) fn pool_in_another_database(
    wire: &mut Wire,
    own: u64,
    hash: &[u8],
    marker: Key<'_>,
) -> ServerResult<Option<Finding>> {
    let keyspace = unless_rejected(wire.call("INFO", &[b"keyspace"]))?.map(texts);
    let keyspace = keyspace.unwrap_or_default().concat();
    let number = |line: &str| line.strip_prefix("db")?.split(':').next()?.parse::<u64>().ok();
    for database in keyspace.lines().filter_map(number).filter(|it| *it != own).take(MAX_DATABASES)
    {
        if unless_rejected(wire.call("SELECT", &[database.to_string().as_bytes()]))?.is_none() {
            break;
        }
        let value = unless_rejected(wire.call("HGET", &[hash, marker.name.as_bytes()]))?;
        wire.call("SELECT", &[own.to_string().as_bytes()])?;
        if value.is_some_and(|reply| reply.iter().any(Option::is_some)) {
            return Ok(Some(Check::OtherPools.warn(
                format!("database {database} of this server has another pool of this namespace"),
                "two pools repeat IDs if they feed one column, so give all of that column's \
                 generators the same database number",
            )));
        }
    }
    Ok(None)
}
