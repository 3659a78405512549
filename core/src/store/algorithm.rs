//! Makes a [`Leaser`] of any [`Store`]. The rules are numbered as in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use super::marker::Marker;
use super::record::Record;
use super::{Name, NamespaceSession, Store};
use crate::error::{BoxError, Code, Error, Result, bail, error};
use crate::lease::WorkerSet;
use crate::lease::holder::new_holder;
use crate::{Layout, Lease, LeaseRequest, Leaser, Timestamp, system};

/// How many lost races one call goes through before it leaves the rest to the next.
pub(super) const MAX_CONFLICTS: usize = 8;

/// In a pool with room, a few blind tries find a worker without listing it all.
const PROBES: usize = 2;

/// The leaser of one namespace. It keeps no state, so a forked child can use its copy.
pub(crate) struct StoreLeaser {
    store: Box<dyn Store>,
    namespace: String,
    layout: Layout,
}

impl StoreLeaser {
    pub(crate) fn new(store: Box<dyn Store>, namespace: &str, layout: Layout) -> Self {
        Self { store, namespace: namespace.to_owned(), layout }
    }

    fn session(&self) -> NamespaceSession<'_> {
        NamespaceSession::begin(&*self.store, &self.namespace)
    }

    /// As [`Leaser::acquire`], perhaps for a `client` that operators should see as the holder.
    pub(crate) fn acquire_for(
        &self,
        client: Option<&str>,
        request: &LeaseRequest,
    ) -> Result<Lease> {
        let label = Record::label_of_this_process();
        let mut session = self.session();
        check_skew(&mut session, request)?;
        let marker = Marker::establish(&mut session, self.layout)?;
        let credentials =
            Credentials { holders: vec![new_holder()?], incarnation: &marker.incarnation };
        let mut search = Search {
            session,
            credentials: &credentials,
            request,
            label: client.map(|client| format!("{client} through {label}")).unwrap_or(label),
            workers: WorkerSet::new(request.workers.clone()),
            tick_start_ms: self.layout.first_ms(self.layout.tick_at(request.now_ms)),
        };
        let record = search.probe()?.map_or_else(|| search.survey(), Ok)?;
        Ok(credentials.lease(&record))
    }

    /// As [`Leaser::renew`], perhaps for a `client`, whose lease may be made up. Rule 10: the
    /// record passes to `next_holder`, so the lease's own token renews it no second time.
    pub(crate) fn renew_for(
        &self,
        client: Option<&str>,
        lease: &Lease,
        next_holder: &str,
        request: &LeaseRequest,
    ) -> Result<Option<Lease>> {
        let Some(credentials) = Credentials::of(lease) else { return Ok(None) };
        let session = &mut self.session();
        check_skew(session, request)?;
        let (store, worker) = (self.store.describe(), lease.worker);
        let report = |what: &str| match client {
            None => {
                log::error!("{store} has lost writes: {what} under worker {worker}; leasing afresh")
            }
            Some(client) => log::error!(
                "if the lease that {client} shows is true, {store} has lost writes: {what} under \
                 worker {worker}"
            ),
        };
        // Rule 8.
        if Marker::read(session)?.is_none_or(|marker| marker.incarnation != credentials.incarnation)
        {
            report("the marker changed");
            return Ok(None);
        }
        let renewed = update(session, worker, |record| {
            if record.holder.as_deref() == Some(next_holder) {
                // A proxy sent this request twice. To grant it again would let two copies renew.
                bail!(StoreUnavailable, "this renewal was already made; send a new one");
            }
            let is_same_span =
                record.holder.is_some() && record.span_start_ms == lease.not_before_ms;
            // An older node renews without a new name. If it did so, that may have been for a copy.
            let was_renewed_since = record.holder.as_ref() == credentials.holders.first()
                && record.reserved_until_ms > lease.not_after_ms;
            let has_ended = lease.not_after_ms < request.now_ms;
            let is_ours = credentials.holds(&record) && !(has_ended && was_renewed_since);
            if (is_ours || is_same_span) && record.reserved_until_ms < lease.not_after_ms {
                report("the record was rolled back");
                return Ok(None);
            }
            if is_same_span && !is_ours {
                log::warn!(
                    "worker {worker} of {store} was renewed by another copy of {}, such as a \
                     restored snapshot; this copy leases another",
                    client.unwrap_or("this process")
                );
            }
            // Rule 2.
            let reserved_until_ms = record.reserved_until_ms.max(request.until_ms);
            let (holder, written_at_ms) = (Some(next_holder.to_owned()), request.now_ms);
            Ok(is_ours.then_some(Record { holder, reserved_until_ms, written_at_ms, ..record }))
        });
        match renewed {
            // It will not mend by itself, so another worker serves better than another try.
            Err(error) if error.code() == Code::StoreCorrupt => {
                log::error!("{error}");
                Ok(None)
            }
            renewed => Ok(renewed?.map(|record| credentials.lease(&record))),
        }
    }
}

impl Leaser for StoreLeaser {
    fn acquire(&self, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
        Ok(Some(self.acquire_for(None, request)?))
    }

    fn renew(&self, lease: &Lease, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
        Ok(self.renew_for(None, lease, &lease.unconfirmed.propose()?, request)?)
    }

    fn release(&self, lease: &Lease, last_used_ms: u64) -> Result<(), BoxError> {
        let Some(credentials) = Credentials::of(lease) else { return Ok(()) };
        update(&mut self.session(), lease.worker, |record| {
            // Rule 5. No tick after the granted span was used, whatever the caller says.
            let reserved_until_ms = last_used_ms.min(lease.not_after_ms).max(record.span_start_ms);
            Ok(credentials.holds(&record).then_some(Record {
                holder: None,
                reserved_until_ms,
                ..record
            }))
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

/// Rule 9.
fn check_skew(session: &mut NamespaceSession<'_>, request: &LeaseRequest) -> Result<()> {
    let LeaseRequest { now_ms, max_clock_skew_ms: limit_ms, .. } = *request;
    if limit_ms == 0 {
        return Ok(());
    }
    let asked_at = system::monotonic();
    let (least_ms, most_ms) = session.session.clock_ms()?.into_inner();
    // A slow answer is not skew.
    let took_ms = (system::monotonic() - asked_at).as_millis() as u64;
    if least_ms.saturating_sub(now_ms + took_ms).max(now_ms.saturating_sub(most_ms)) > limit_ms {
        bail!(
            ClockSkew,
            "this clock reads {} and the store's {}, over {limit_ms} ms apart; set the clock, or \
             raise `max_clock_skew_ms`",
            Timestamp(now_ms),
            Timestamp(least_ms)
        );
    }
    Ok(())
}

/// What shows that a record is the caller's.
struct Credentials<'a> {
    /// The name in the lease's token, and then those of renewals that got no answer.
    holders: Vec<String>,
    incarnation: &'a str,
}

impl<'a> Credentials<'a> {
    fn of(lease: &'a Lease) -> Option<Self> {
        let (holder, incarnation) = lease.token.as_deref()?.split_once('.')?;
        let holders = [vec![holder.to_owned()], lease.unconfirmed.names()].concat();
        Some(Self { holders, incarnation })
    }

    fn holds(&self, record: &Record) -> bool {
        record.holder.as_ref().is_some_and(|holder| self.holders.contains(holder))
    }

    fn lease(&self, record: &Record) -> Lease {
        let holder = record.holder.as_deref().unwrap_or_default();
        Lease::new(record.worker, record.span_start_ms, record.reserved_until_ms)
            .with_token(format!("{holder}.{}", self.incarnation))
    }
}

/// Rules 1 and 6: rewrites a record by compare-and-swap, unless `change` gives nothing.
fn update(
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

/// One try to find and take a free worker (rule 7).
struct Search<'a> {
    session: NamespaceSession<'a>,
    credentials: &'a Credentials<'a>,
    request: &'a LeaseRequest,
    label: String,
    workers: WorkerSet,
    tick_start_ms: u64,
}

/// The record of a worker that is free again, as it was read.
struct Expired {
    bytes: Vec<u8>,
    reserved_until_ms: u64,
}

impl Search<'_> {
    fn probe(&mut self) -> Result<Option<Record>> {
        for _ in 0..PROBES {
            let Some(worker) = self.workers.choose(&BTreeSet::new())? else { break };
            // A failure shows again in the listing, where the rest of the pool can outweigh it.
            let Ok(seen) = self.session.read(Name::Worker(worker)) else { break };
            let Some(bytes) = seen else { return self.take(worker, None) };
            if let Ok(Ok(expired)) = self.judge(worker, bytes) {
                return self.take(worker, Some(expired));
            }
        }
        Ok(None)
    }

    /// A free record, or else the millisecond in which it frees.
    fn judge(&self, worker: u64, bytes: Vec<u8>) -> Result<Result<Expired, u64>> {
        let record = Record::decode(worker, &bytes)?;
        let reserved_until_ms = record.reserved_until_ms;
        Ok(match record.is_free_at(self.request.now_ms) {
            true => Ok(Expired { bytes, reserved_until_ms }),
            false => Err(reserved_until_ms + 1),
        })
    }

    /// Looks at the whole pool.
    fn survey(&mut self) -> Result<Record> {
        let (mut taken, mut expired) = (BTreeSet::new(), BTreeMap::new());
        let (mut damaged, mut frees_ms) = (Vec::new(), u64::MAX);
        let listed = self.session.list()?.into_iter();
        for (worker, bytes) in listed.filter(|(worker, _)| self.workers.contains(*worker)) {
            match bytes.and_then(|bytes| self.judge(worker, bytes)) {
                Ok(Ok(free)) => {
                    expired.insert(worker, free);
                    continue;
                }
                Ok(Err(free_from_ms)) => frees_ms = frees_ms.min(free_from_ms),
                Err(error) => damaged.push(error),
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
