//! Finds a free worker and takes it. The rules are numbered as in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use super::credentials::Credentials;
use super::name::Name;
use super::namespace::{Listing, NamespaceSession};
use super::record::Record;
use super::update::{MAX_CONFLICTS, update};
use crate::LeaseRequest;
use crate::error::{Error, Result, error};
use crate::lease::WorkerSet;

/// In a pool with room, a few random tries find a worker without listing it all.
const PROBES: usize = 2;

/// One try to find and take a free worker (rule 7).
pub(super) struct Search<'a> {
    pub(super) session: NamespaceSession<'a>,
    pub(super) credentials: &'a Credentials<'a>,
    pub(super) request: &'a LeaseRequest,
    pub(super) label: String,
    pub(super) workers: WorkerSet,
    pub(super) tick_start_ms: u64,
}

/// The record of a worker that is free again, as it was read.
struct Expired {
    bytes: Vec<u8>,
    reserved_until_ms: u64,
}

enum Availability {
    Free(Expired),
    Reserved { free_from_ms: u64 },
    Damaged(Error),
}

impl Search<'_> {
    /// The record of the worker that was taken.
    pub(super) fn run(mut self) -> Result<Record> {
        self.probe()?.map_or_else(|| self.scan(), Ok)
    }

    fn probe(&mut self) -> Result<Option<Record>> {
        for _ in 0..PROBES {
            let Some(worker) = self.workers.choose(&BTreeSet::new())? else { break };
            // A failure shows again in the listing, where the rest of the pool can outweigh it.
            let Ok(seen) = self.session.read(Name::Worker(worker)) else { break };
            let Some(bytes) = seen else { return self.take(worker, None) };
            if let Availability::Free(expired) = self.availability(worker, bytes) {
                return self.take(worker, Some(expired));
            }
        }
        Ok(None)
    }

    fn availability(&self, worker: u64, bytes: Vec<u8>) -> Availability {
        match Record::decode(worker, &bytes) {
            Ok(record) if record.is_free_at(self.request.now_ms) => {
                Availability::Free(Expired { bytes, reserved_until_ms: record.reserved_until_ms })
            }
            Ok(record) => Availability::Reserved { free_from_ms: record.reserved_until_ms + 1 },
            Err(error) => Availability::Damaged(error),
        }
    }

    /// Looks at the whole pool.
    fn scan(&mut self) -> Result<Record> {
        let (mut taken, mut expired) = (BTreeSet::new(), BTreeMap::new());
        let (mut damaged, mut frees_ms) = (Vec::new(), u64::MAX);
        let Listing { records, unreadable } = self.session.list_workers()?;
        let read = records.into_iter().map(|(id, bytes)| (id, self.availability(id, bytes)));
        let unread = unreadable.into_iter().map(|(id, error)| (id, Availability::Damaged(error)));
        let allowed = read.chain(unread).filter(|(worker, _)| self.workers.contains(*worker));
        for (worker, availability) in allowed {
            match availability {
                Availability::Free(free) => {
                    expired.insert(worker, free);
                    continue;
                }
                Availability::Reserved { free_from_ms } => frees_ms = frees_ms.min(free_from_ms),
                Availability::Damaged(error) => damaged.push(error),
            }
            taken.insert(worker);
        }
        if damaged.len() as u64 == self.workers.count() && !damaged.is_empty() {
            return Err(damaged.swap_remove(0));
        }
        for _ in 0..MAX_CONFLICTS {
            let Some(worker) = self.workers.choose(&taken)? else { break };
            if let Some(record) = self.take(worker, expired.remove(&worker))? {
                damaged.iter().for_each(|error| log::warn!("a worker was skipped: {error}"));
                return Ok(record);
            }
            taken.insert(worker);
            // Only another look can tell for how long the winner has it.
            frees_ms = self.request.now_ms;
        }
        Err(pool_is_full(frees_ms - self.request.now_ms, damaged.len()))
    }

    /// Rules 1 to 3: takes a free worker, unless someone else gets there first.
    fn take(&mut self, worker: u64, old: Option<Expired>) -> Result<Option<Record>> {
        let after_old_ms = old.as_ref().map_or(0, |old| old.reserved_until_ms + 1);
        let span_start_ms = self.tick_start_ms.max(after_old_ms);
        let record = Record {
            worker,
            holder: self.credentials.holders.first().cloned(),
            span_start_ms,
            reserved_until_ms: self.request.until_ms.max(span_start_ms),
            written_at_ms: self.request.now_ms,
            max_ahead_ms: self.request.max_ahead_ms,
            label: self.label.clone(),
        };
        let seen = old.as_ref().map(|old| old.bytes.as_slice());
        match self.session.swap(Name::Worker(worker), seen, &record.encode()?) {
            Ok(is_ours) => Ok(is_ours.then_some(record)),
            // The write may have been applied, yet not be durable: only a second one can tell.
            Err(error) => match self.rewrite(worker) {
                Ok(Some(rewritten)) => Ok(Some(rewritten)),
                _ => Err(error),
            },
        }
    }

    fn rewrite(&mut self, worker: u64) -> Result<Option<Record>> {
        update(&mut self.session, worker, |record| {
            Ok(self.credentials.holds(&record).then_some(record))
        })
    }
}

/// The renewal machine makes a whole message of this, once it gives up waiting.
fn pool_is_full(frees_in_ms: u64, damaged: usize) -> Error {
    let damage = if damaged == 0 {
        String::new()
    } else {
        format!(", and the number of corrupt records is {damaged}")
    };
    error!(NoFreeWorker, "the next frees in {frees_in_ms} ms unless it is renewed{damage}")
        .with_retry_after_ms(frees_in_ms)
}
