//! Rewrites a worker's record by compare-and-swap.

use super::name::Name;
use super::namespace::NamespaceSession;
use super::record::Record;
use crate::error::{Error, Result, error};

/// How many lost races one call goes through before it leaves the rest to the next.
pub(super) const MAX_CONFLICTS: usize = 8;

/// Rules 1 and 6: rewrites a record by compare-and-swap, unless `change` gives nothing.
pub(super) fn update(
    session: &mut NamespaceSession<'_>,
    worker: u64,
    change: impl Fn(Record) -> Result<Option<Record>>,
) -> Result<Option<Record>> {
    for _ in 0..MAX_CONFLICTS {
        let Some(seen) = session.read(Name::Worker(worker))? else { return Ok(None) };
        let Some(changed) = change(Record::decode(worker, &seen)?)? else { return Ok(None) };
        if session.swap(Name::Worker(worker), Some(&seen), &changed.encode()?)? {
            return Ok(Some(changed));
        }
    }
    Err(record_is_busy(worker))
}

pub(super) fn record_is_busy(worker: u64) -> Error {
    error!(
        StoreUnavailable,
        "another process is stuck in writing the record of worker {worker}; resume that process or \
         end it"
    )
}
