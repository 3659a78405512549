//! Makes a [`Leaser`] of any [`Store`]. The rules are numbered as in `docs/architecture.md`.

use std::sync::Arc;

use super::Store;
use super::credentials::Credentials;
use super::marker::Marker;
use super::namespace::NamespaceSession;
use super::record::Record;
use super::search::Search;
use super::update::update;
use crate::error::{BoxError, Code, Result, bail};
use crate::lease::WorkerSet;
use crate::lease::holder::random_name;
use crate::system::skew::{ClockReading, SkewGauge};
use crate::{Layout, Lease, LeaseRequest, Leaser, Timestamp};

/// The leaser of one namespace. It has no lock and remembers no lease, so a forked child can use its copy.
pub(crate) struct StoreLeaser {
    store: Box<dyn Store>,
    namespace: String,
    layout: Layout,
    /// Set at each check of the clock, also one that fails.
    pub(crate) skew: Arc<SkewGauge>,
}

impl StoreLeaser {
    pub(crate) fn new(store: Box<dyn Store>, namespace: &str, layout: Layout) -> Self {
        Self { store, namespace: namespace.to_owned(), layout, skew: Arc::default() }
    }

    fn session(&self) -> Result<NamespaceSession<'_>> {
        NamespaceSession::begin(&*self.store, &self.namespace)
    }

    /// As [`Leaser::acquire`], perhaps for a `client` that operators should see as the holder.
    pub(crate) fn acquire_for(
        &self,
        client: Option<&str>,
        request: &LeaseRequest,
    ) -> Result<Lease> {
        let label = Record::label_of_this_process();
        let mut session = self.session()?;
        check_skew(&mut session, request.now_ms, request.max_clock_skew_ms, Some(&self.skew))?;
        let marker = Marker::establish(&mut session, self.layout)?;
        let credentials =
            Credentials { holders: vec![random_name()?], incarnation: &marker.incarnation };
        let search = Search {
            session,
            credentials: &credentials,
            request,
            label: client.map(|client| format!("{client} through {label}")).unwrap_or(label),
            workers: WorkerSet::new(request.workers.clone()),
            tick_start_ms: self.layout.first_ms(self.layout.tick_at(request.now_ms)),
        };
        Ok(credentials.lease(&search.run()?))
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
        let session = &mut self.session()?;
        check_skew(session, request.now_ms, request.max_clock_skew_ms, Some(&self.skew))?;
        let (store, worker) = (self.store.describe(), lease.worker);
        let report = |what: &str| match client {
            None => log::error!(
                "{store} has lost writes: {what} while this process held worker {worker}, so IDs \
                 may have repeated. It now takes a new lease; check that the store keeps every write"
            ),
            Some(client) => log::error!(
                "if the lease that {client} shows is true, {store} has lost writes: {what} while \
                 it held worker {worker}; check that the store keeps every write"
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
                     restored snapshot; this copy leases another worker",
                    client.unwrap_or("this process")
                );
            }
            // Rule 2.
            let reserved_until_ms = record.reserved_until_ms.max(request.until_ms);
            let (holder, written_at_ms) = (Some(next_holder.to_owned()), request.now_ms);
            // An older node drops it from the record.
            let max_ahead_ms = record.max_ahead_ms.max(request.max_ahead_ms);
            let record =
                Record { holder, reserved_until_ms, written_at_ms, max_ahead_ms, ..record };
            Ok(is_ours.then_some(record))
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
        update(&mut self.session()?, lease.worker, |record| {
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
        self.store.fork_safe()
    }

    fn describe(&self) -> String {
        self.store.describe()
    }
}

/// Rule 9.
pub(super) fn check_skew(
    session: &mut NamespaceSession<'_>,
    now_ms: u64,
    limit_ms: u64,
    gauge: Option<&SkewGauge>,
) -> Result<()> {
    if limit_ms == 0 {
        return Ok(());
    }
    let reading = ClockReading::take(|| session.clock_ms())?;
    gauge.inspect(|gauge| gauge.set(&reading));
    if is_too_far(reading.skew_of(now_ms), limit_ms) {
        bail!(
            ClockSkew,
            "this machine's clock reads {} and the store's reads {}, which is over {limit_ms} ms \
             apart; set the clock, or raise `max_clock_skew_ms`",
            Timestamp(now_ms),
            Timestamp(reading.least_ms)
        );
    }
    Ok(())
}

pub(crate) fn is_too_far(skew_ms: i64, limit_ms: u64) -> bool {
    skew_ms.unsigned_abs() > limit_ms
}
