//! Whether a Redis keeps the writes that it acknowledges.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::wire::{Wire, texts, unless_rejected};
use crate::Code;
use crate::endpoint::Address;
use crate::net::error::{ServerError, ServerResult};
use crate::store::finding::{Check, Finding};

/// Far longer than a write that is already on the disk needs to be confirmed.
const CONFIRM_WITHIN_MS: &[u8] = b"500";

/// A way to repeat IDs that we warn of and don't refuse, because running programs depend on it.
#[derive(Clone, Copy)]
enum Warning {
    ActiveReplica,
    Cluster,
    UnconfirmedWrite,
}

impl Warning {
    fn explanation(self) -> &'static str {
        match self {
            Self::ActiveReplica => {
                "is an active replica, and two of those can grant one worker at the same time; \
                 turn `active-replica` off, or use another store"
            }
            Self::Cluster => {
                "is in cluster mode, where a replica that missed a write takes over by itself; use \
                 a Redis that is not in cluster mode, or another store"
            }
            Self::UnconfirmedWrite => {
                "is rewriting its append-only file, and if `appendonly` has just been turned on, a \
                 crash before that ends loses the lease; with Redis 7.2 or later and the right to \
                 run WAITAOF, snowmint can tell"
            }
        }
    }
}

/// The checks of one store, which logs each warning once.
pub(super) struct Durability {
    allows_unsafe: bool,
    has_warned: [AtomicBool; 3],
}

impl Durability {
    pub(super) fn new(allows_unsafe: bool) -> Self {
        Self { allows_unsafe, has_warned: Default::default() }
    }

    /// Refuses a server that is unsafe. Gives whether each write needs [`Self::confirm`].
    pub(super) fn check(&self, wire: &mut Wire, address: &Address) -> ServerResult<bool> {
        let info = match wire.call("INFO", &[]) {
            Err(error) if error.is_rejection() && self.allows_unsafe => return Ok(false),
            reply => texts(reply?).concat(),
        };
        let field = |name: &str| {
            let value = info.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
            value.unwrap_or_default()
        };
        if field("loading") == "1" {
            return Err(ServerError::busy("is still loading its data"));
        }
        match field("role") {
            "slave" => {
                return Err(ServerError::unavailable(
                    "is a replica, and only the primary can be used",
                ));
            }
            // KeyDB's. It needs no crash to repeat IDs, so `allow_unsafe` does not cover it.
            "active-replica" => self.warn(Warning::ActiveReplica, address),
            _ => {}
        }
        if self.allows_unsafe {
            return Ok(false);
        }
        // Just after `appendonly` was turned on, nothing is durable until the file is written.
        let is_rewriting =
            ["aof_rewrite_in_progress", "aof_rewrite_scheduled"].map(field).contains(&"1");
        if is_rewriting && field("aof_base_size") == "0" {
            return Err(writing_first_file());
        }
        let cause = if field("aof_enabled") != "1" {
            "loses writes in a crash, as `appendonly` is off"
        } else if field("maxmemory_policy").starts_with("allkeys") {
            "may evict a lease, as `maxmemory-policy` begins with allkeys"
        } else if syncs_late(wire)? == Some(true) {
            "loses writes in a power cut, as `appendfsync` does not always apply"
        } else {
            if field("cluster_enabled") == "1" {
                self.warn(Warning::Cluster, address);
            }
            return Ok(is_rewriting);
        };
        let remedy = "set appendonly yes, appendfsync always and maxmemory-policy noeviction; where \
                      that cannot be done, as on ElastiCache, use another store, or accept \
                      repeated IDs with allow_unsafe=true";
        Err(ServerError::new(Code::StoreUnsafe, cause, remedy))
    }

    /// Fails unless the last write is in the append-only file. If `appendonly` was on once before,
    /// `INFO` shows the first write of the new file as an ordinary rewrite, which is harmless.
    pub(super) fn confirm(&self, wire: &mut Wire, address: &Address) -> ServerResult<()> {
        match wire.call("WAITAOF", &[b"1", b"0", CONFIRM_WITHIN_MS]).map(texts) {
            Ok(counts) if counts.first().is_some_and(|local| local == "1") => {}
            Ok(_) => return Err(writing_first_file()),
            Err(error) if error.is_rejection() => self.warn(Warning::UnconfirmedWrite, address),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// For a server that [`Self::check`] has let in: what it waived, or could not know.
    pub(super) fn inspect(&self, wire: &mut Wire, address: &Address) -> ServerResult<Vec<Finding>> {
        let check = Check::Durability;
        let mut findings = vec![if self.allows_unsafe {
            let waived = "`allow_unsafe` turns the checks of durability off";
            match Self::new(false).check(wire, address) {
                Err(error) if error.code == Code::StoreUnsafe => check.fail(
                    format!("{address} {error}, and {waived}"),
                    "give it the settings of docs/stores.md or use another store, and remove that option",
                ),
                Err(error) if !error.is_rejection() && !error.is_busy => return Err(error),
                _ => check.warn(waived, "remove that option, so that a lossy Redis is refused"),
            }
        } else if syncs_late(wire)?.is_none() {
            check.note("the server does not show `appendfsync`", "make sure that it is `always`")
        } else {
            check.ok("each write is synced to the append-only file, and no lease is evicted")
        }];
        let replication = unless_rejected(wire.call("INFO", &[b"replication"]))?.map(texts);
        if replication.is_some_and(|info| info.concat().contains("\nslave0:")) {
            findings.push(check.warn(
                "the server has a replica, which can lack leases when it is promoted",
                "let nothing promote it by itself, and follow docs/recovery.md after a failover",
            ));
        }
        Ok(findings)
    }

    fn warn(&self, warning: Warning, address: &Address) {
        if !self.has_warned[warning as usize].swap(true, Relaxed) {
            log::error!("IDs can repeat: the Redis at {address} {}", warning.explanation());
        }
    }
}

fn writing_first_file() -> ServerError {
    ServerError::busy("is still writing its first append-only file")
}

/// `INFO` does not tell, and managed services refuse `CONFIG`. Then we cannot know.
fn syncs_late(wire: &mut Wire) -> ServerResult<Option<bool>> {
    let settings = unless_rejected(wire.call("CONFIG", &[b"GET", b"*appendfsync*"]))?.map(texts);
    let is_late = |[name, value]: &[String; 2]| match name.as_str() {
        "appendfsync" => value != "always",
        "no-appendfsync-on-rewrite" => value == "yes",
        _ => false,
    };
    Ok(settings.filter(|all| !all.is_empty()).map(|all| all.as_chunks().0.iter().any(is_late)))
}
