//! Makes a [`Leaser`] of any [`Store`]. The rules are numbered as in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use super::marker::Marker;
use super::record::Record;
use super::{Key, Name, Store, fresh_name};
use crate::error::{BoxError, Code, Error, Result, bail, error};
use crate::lease::WorkerSet;
use crate::text::quoted;
use crate::{Layout, Lease, LeaseRequest, Leaser, Timestamp};

/// In a pool with room, a few blind tries find a worker without listing it all.
const PROBES: usize = 3;

/// How many lost races one call goes through before it leaves the rest to the next.
pub(super) const MAX_CONFLICTS: usize = 8;

/// The leaser of one namespace. It keeps no state, so a forked child can use its copy.
pub(crate) struct StoreLeaser {
    store: Box<dyn Store>,
    namespace: String,
    layout: Layout,
}

/// What a lease's token holds.
struct Claim<'a> {
    holder: &'a str,
    incarnation: &'a str,
}

impl<'a> Claim<'a> {
    fn of(lease: &'a Lease) -> Option<Self> {
        let (holder, incarnation) = lease.token.as_deref()?.split_once('.')?;
        Some(Self { holder, incarnation })
    }

    fn lease(&self, record: &Record) -> Lease {
        Lease::new(record.worker, record.span_start_ms, record.reserved_until_ms)
            .with_token(format!("{}.{}", self.holder, self.incarnation))
    }
}

/// A worker that may be taken, with the bytes and the reservation that showed it.
type Vacancy = Option<(Vec<u8>, u64)>;

impl StoreLeaser {
    pub(crate) fn new(store: Box<dyn Store>, namespace: &str, layout: Layout) -> Self {
        Self { store, namespace: namespace.to_owned(), layout }
    }

    fn key(&self, worker: u64) -> Key<'_> {
        Key { namespace: &self.namespace, name: Name::Worker(worker) }
    }

    /// Rule 9.
    fn check_skew(&self, request: &LeaseRequest) -> Result<()> {
        let LeaseRequest { now_ms, max_clock_skew_ms: limit_ms, .. } = *request;
        let store_ms = if limit_ms == 0 { None } else { self.store.now_ms()? };
        match store_ms {
            Some(store_ms) if store_ms.abs_diff(now_ms) > limit_ms => bail!(
                ClockSkew,
                "this clock reads {} and the store's {}, over {limit_ms} ms apart; set the clock, \
                 or raise `max_clock_skew_ms`",
                Timestamp(now_ms),
                Timestamp(store_ms)
            ),
            _ => Ok(()),
        }
    }

    fn probe(&self, workers: &WorkerSet, now_ms: u64) -> Result<Option<(u64, Vacancy)>> {
        let Some(worker) = workers.choose(&BTreeSet::new())? else { return Ok(None) };
        // A failure shows again in the listing, where the rest of the pool can outweigh it.
        Ok(match self.store.read(self.key(worker)) {
            Ok(None) => Some((worker, None)),
            Ok(Some(bytes)) => Record::decode(worker, &bytes)
                .ok()
                .filter(|record| record.is_free_at(now_ms))
                .map(|record| (worker, Some((bytes, record.reserved_until_ms)))),
            Err(_) => None,
        })
    }

    /// Rule 7, over the whole pool.
    fn search(&self, workers: &WorkerSet, claim: &Claim, request: &LeaseRequest) -> Result<Record> {
        let (mut taken, mut expired) = (BTreeSet::new(), BTreeMap::new());
        let (mut damaged, mut frees_ms) = (Vec::new(), u64::MAX);
        let listed = self.store.list(&self.namespace)?;
        for (worker, bytes) in listed.into_iter().filter(|(worker, _)| workers.contains(*worker)) {
            match bytes.and_then(|bytes| Ok((Record::decode(worker, &bytes)?, bytes))) {
                Ok((record, bytes)) if record.is_free_at(request.now_ms) => {
                    expired.insert(worker, (bytes, record.reserved_until_ms));
                    continue;
                }
                Ok((record, _)) => frees_ms = frees_ms.min(record.reserved_until_ms + 1),
                Err(error) => damaged.push(error),
            }
            taken.insert(worker);
        }
        if damaged.len() as u64 == workers.count() && !damaged.is_empty() {
            return Err(damaged.swap_remove(0));
        }
        for _ in 0..MAX_CONFLICTS {
            let Some(worker) = workers.choose(&taken)? else { break };
            if let Some(record) = self.take(worker, expired.remove(&worker), claim, request)? {
                damaged.iter().for_each(|error| log::warn!("a worker was skipped: {error}"));
                return Ok(record);
            }
            taken.insert(worker);
            // Only another look can tell for how long the winner has it.
            frees_ms = request.now_ms;
        }
        Err(pool_is_full(frees_ms - request.now_ms, damaged.len()))
    }

    /// Rules 1 to 3: takes a free worker, unless someone else gets there first.
    fn take(
        &self,
        worker: u64,
        vacancy: Vacancy,
        claim: &Claim,
        request: &LeaseRequest,
    ) -> Result<Option<Record>> {
        let (seen, reserved_ms) = vacancy.unzip();
        let tick_start_ms = self.layout.first_ms(self.layout.tick_at(request.now_ms));
        let span_start_ms = tick_start_ms.max(reserved_ms.map_or(0, |ms| ms + 1));
        let record = Record {
            worker,
            holder: Some(claim.holder.to_owned()),
            span_start_ms,
            reserved_until_ms: request.until_ms.max(span_start_ms),
            written_at_ms: request.now_ms,
            label: Record::label_of_this_process(),
        };
        match self.store.compare_and_swap(self.key(worker), seen.as_deref(), &record.encode()?) {
            Ok(is_ours) => Ok(is_ours.then_some(record)),
            // The write may have been applied, yet not be durable: only a second one can tell.
            Err(error) => {
                self.update_own(worker, claim, Some).ok().flatten().ok_or(error).map(Some)
            }
        }
    }

    /// Rules 1 and 6: rewrites a record while it names this holder and `change` agrees.
    fn update_own(
        &self,
        worker: u64,
        claim: &Claim,
        change: impl Fn(Record) -> Option<Record>,
    ) -> Result<Option<Record>> {
        for _ in 0..MAX_CONFLICTS {
            let Some(seen) = self.store.read(self.key(worker))? else { return Ok(None) };
            let record = Some(Record::decode(worker, &seen)?);
            let own = record.filter(|record| record.holder.as_deref() == Some(claim.holder));
            let Some(changed) = own.and_then(&change) else { return Ok(None) };
            if self.store.compare_and_swap(self.key(worker), Some(&seen), &changed.encode()?)? {
                return Ok(Some(changed));
            }
        }
        Err(record_is_busy(worker))
    }

    fn report(&self, worker: u64, what: &str) {
        log::error!(
            "the store has lost writes: {what} under worker {worker} of namespace {}; leasing afresh",
            quoted(&self.namespace)
        );
    }
}

impl Leaser for StoreLeaser {
    fn acquire(&self, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
        self.check_skew(request)?;
        let marker = Marker::establish(&*self.store, &self.namespace, self.layout)?;
        let claim = Claim { holder: &fresh_name()?, incarnation: &marker.incarnation };
        let workers = WorkerSet::new(request.workers.clone());
        for _ in 0..PROBES {
            let Some((worker, vacancy)) = self.probe(&workers, request.now_ms)? else { continue };
            match self.take(worker, vacancy, &claim, request)? {
                Some(record) => return Ok(Some(claim.lease(&record))),
                None => break,
            }
        }
        Ok(Some(claim.lease(&self.search(&workers, &claim, request)?)))
    }

    fn renew(&self, lease: &Lease, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
        self.check_skew(request)?;
        let Some(claim) = Claim::of(lease) else { return Ok(None) };
        // Rule 8.
        let marker = Marker::read(&*self.store, &self.namespace)?;
        if marker.is_none_or(|marker| marker.incarnation != claim.incarnation) {
            self.report(lease.worker, "the marker changed");
            return Ok(None);
        }
        let renewed = self.update_own(lease.worker, &claim, |record| {
            if record.reserved_until_ms < lease.not_after_ms {
                self.report(lease.worker, "the record was rolled back");
                return None;
            }
            // Rule 2.
            let reserved_until_ms = record.reserved_until_ms.max(request.until_ms);
            Some(Record { reserved_until_ms, written_at_ms: request.now_ms, ..record })
        });
        match renewed {
            // It will not mend by itself, so another worker serves better than another try.
            Err(error) if error.code() == Code::StoreCorrupt => {
                log::error!("{error}");
                Ok(None)
            }
            renewed => Ok(renewed?.map(|record| claim.lease(&record))),
        }
    }

    fn release(&self, lease: &Lease, last_used_ms: u64) -> Result<(), BoxError> {
        let Some(claim) = Claim::of(lease) else { return Ok(()) };
        self.update_own(lease.worker, &claim, |record| {
            // Rule 5. No tick after the granted span was used, whatever the caller says.
            let reserved_until_ms = last_used_ms.min(lease.not_after_ms).max(record.span_start_ms);
            Some(Record { holder: None, reserved_until_ms, ..record })
        })?;
        Ok(())
    }

    fn fork_safe(&self) -> bool {
        true
    }

    fn describe(&self) -> String {
        self.store.describe()
    }
}

/// The renewal machine makes a whole message of this, once it gives up waiting.
fn pool_is_full(frees_in_ms: u64, damaged: usize) -> Error {
    let damage = if damaged == 0 { String::new() } else { format!(", and {damaged} are corrupt") };
    error!(NoFreeWorker, "the next frees in {frees_in_ms} ms unless it is renewed{damage}")
        .with_retry_after_ms(frees_in_ms)
}

pub(super) fn record_is_busy(worker: u64) -> Error {
    error!(
        StoreUnavailable,
        "another process is stuck in writing the record of worker {worker}; continue it or end it"
    )
}
