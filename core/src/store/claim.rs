//! Rule 11: claims the whole past of a worker that was never leased.
//!
//! No record is ever deleted, so a worker without one has had no span. The claim is its first span,
//! and every later one starts after it (rule 2), in this release and in all earlier ones. The record
//! names no holder, so nobody can renew it, and no release can lower it.

use std::collections::BTreeSet;

use super::Store;
use super::algorithm::check_skew;
use super::marker::Marker;
use super::name::Name;
use super::namespace::{Listing, NamespaceSession};
use super::record::Record;
use super::update::{MAX_CONFLICTS, record_is_busy};
use crate::Lease;
use crate::error::{Error, Result, error};
use crate::lease::{Terms, WorkerSet};

/// Begins the label of a claim, so that an operator can tell it from a generator's lease.
pub(crate) const CLAIM_LABEL: &str = "backfill on ";

/// A lease from the layout's epoch to the end of the tick that holds `now_ms`.
pub(crate) fn claim_past(store: &dyn Store, terms: &Terms, now_ms: u64) -> Result<Lease> {
    let Terms { layout, workers, .. } = terms;
    layout.check_clock(now_ms)?;
    let session = &mut NamespaceSession::begin(store, &terms.namespace)?;
    check_skew(session, now_ms, terms.max_clock_skew_ms, None)?;
    Marker::establish(session, *layout)?;

    let until_ms = layout.last_ms(layout.tick_at(now_ms));
    let (mut used, mut stalls) = (used_workers(session, workers)?, 0);
    loop {
        let worker = workers.choose(&used)?.ok_or_else(|| none_unused(session, workers))?;
        // As a lease that ended in a release, which is the form that every release can read.
        let record = Record {
            worker,
            holder: None,
            span_start_ms: until_ms,
            reserved_until_ms: until_ms,
            written_at_ms: now_ms,
            max_ahead_ms: 0,
            label: format!("{CLAIM_LABEL}{}", Record::label_of_this_process()),
        };
        if create(session, &record)? {
            return Ok(Lease::new(worker, layout.epoch_ms(), until_ms));
        }
        used = used_workers(session, workers)?;
        // A race that somebody won brings the end nearer, so only the others are counted.
        stalls += usize::from(!used.contains(&worker));
        if stalls == MAX_CONFLICTS {
            return Err(record_is_busy(worker));
        }
    }
}

/// Those of `workers` that have a record, whether or not it can be read.
fn used_workers(session: &mut NamespaceSession<'_>, workers: &WorkerSet) -> Result<BTreeSet<u64>> {
    let Listing { records, unreadable } = session.list_workers()?;
    let used = records.into_keys().chain(unreadable.into_keys());
    Ok(used.filter(|worker| workers.contains(*worker)).collect())
}

/// Whether `record` became its worker's first, durably.
fn create(session: &mut NamespaceSession<'_>, record: &Record) -> Result<bool> {
    let (name, first) = (Name::Worker(record.worker), record.encode()?);
    session.swap(name, None, &first).or_else(|error| {
        // Rule 3: the write may have been applied, yet not be durable. Only our own write has
        // these bytes, so a swap that replaces them proves the claim, and saves the worker.
        match session.swap(name, Some(&first), &record.encode()?) {
            Ok(true) => Ok(true),
            _ => Err(error),
        }
    })
}

fn none_unused(session: &NamespaceSession<'_>, workers: &WorkerSet) -> Error {
    error!(
        NoFreeWorker,
        "a backfill needs a worker that was never leased, and workers {workers} of {session} have \
         all been leased before; widen `workers`. If that is not possible and the column has no ID \
         from this pool yet, use a new `namespace` for the backfill and for the column's generators"
    )
}
