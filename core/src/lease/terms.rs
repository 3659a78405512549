//! What a generator asks for, and what it accepts. Reads no clock and does no I/O.

use std::time::Duration;

use super::{Lease, LeaseRequest, WorkerSet};
use crate::error::{Error, Result, bail, error};
use crate::quote::quoted;
use crate::{Layout, Timestamp};

/// A new holder asks for little, so that the workers of a crash loop are soon free again.
const FIRST_SPAN_MS: u64 = 10_000;

/// Either end of a span may cut a tick, and a renewal needs time to arrive.
const MIN_SPAN_TICKS: u64 = 4;

/// A generator runs ahead by at most half of a span. The other half is the time to renew it.
const SPAN_PER_LEAD: u64 = 2;

/// Escaped, a name this long still fits a file name.
const MAX_NAME_BYTES: usize = 80;

/// Whether a lease is to reach the layout's end, and by which call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Permanence {
    Off,
    /// For a user's own leaser, which need not be able to renew a permanent lease.
    ByAcquisition,
    /// An acquisition whose reply is lost then costs a short span, and not the worker.
    ByRenewal,
}

#[derive(Debug)]
pub(crate) struct Terms {
    pub(crate) layout: Layout,
    pub(crate) namespace: String,
    pub(crate) workers: WorkerSet,
    pub(crate) ttl_ms: u64,
    pub(crate) permanence: Permanence,
    pub(crate) acquire_timeout: Duration,
    pub(crate) max_clock_skew_ms: u64,
    pub(crate) max_ahead_ms: u64,
}

impl Terms {
    pub(crate) fn is_permanent(&self) -> bool {
        self.permanence != Permanence::Off
    }

    pub(crate) fn acquisition(&self, now_ms: u64) -> LeaseRequest {
        match self.permanence {
            Permanence::Off => self.renewal(now_ms, Duration::ZERO),
            Permanence::ByAcquisition => self.request(now_ms, u64::MAX),
            Permanence::ByRenewal => self.request(now_ms, self.at_least_usable(FIRST_SPAN_MS)),
        }
    }

    /// The request of a generator that has held its worker for `age`.
    pub(crate) fn renewal(&self, now_ms: u64, age: Duration) -> LeaseRequest {
        let wish_ms = FIRST_SPAN_MS + self.span_for_lead_ms() + age.as_millis() as u64;
        let grown_ms = self.span_ms(wish_ms);
        self.request(now_ms, if self.is_permanent() { u64::MAX } else { grown_ms })
    }

    /// The shortest span in which the generator can run all of `max_ahead_ms` ahead.
    pub(crate) fn span_for_lead_ms(&self) -> u64 {
        SPAN_PER_LEAD * self.max_ahead_ms
    }

    /// How far the generator may run ahead in a span that it asked for at `asked_ms`.
    pub(crate) fn ahead_ms(&self, lease: &Lease, asked_ms: u64) -> u64 {
        if lease.not_after_ms >= self.layout.end_ms() {
            return self.max_ahead_ms;
        }
        self.max_ahead_ms.min(lease.not_after_ms.saturating_sub(asked_ms) / SPAN_PER_LEAD)
    }

    fn request(&self, now_ms: u64, span_ms: u64) -> LeaseRequest {
        LeaseRequest {
            workers: self.workers.ranges().to_vec(),
            now_ms,
            until_ms: self.layout.end_ms().min(now_ms.saturating_add(span_ms)),
            namespace: self.namespace.clone(),
            layout: self.layout.to_string(),
            max_clock_skew_ms: self.max_clock_skew_ms,
        }
    }

    /// The span that is nearest to `wish_ms`, inside the ttl and long enough to use.
    pub(crate) fn span_ms(&self, wish_ms: u64) -> u64 {
        self.at_least_usable(wish_ms.min(self.ttl_ms))
    }

    fn at_least_usable(&self, span_ms: u64) -> u64 {
        span_ms.max(MIN_SPAN_TICKS * self.layout.tick_ms())
    }

    /// The first and last tick of the lease that answers `request`, if it can be used.
    pub(crate) fn usable_ticks(&self, lease: &Lease, request: &LeaseRequest) -> Result<(u64, u64)> {
        let asked_ms = request.now_ms;
        let Lease { worker, not_before_ms, not_after_ms, .. } = *lease;
        if !self.workers.contains(worker) {
            bail!(
                InvalidArgument,
                "the leaser granted worker {worker}, which is not among the requested {}; \
                 make it choose from those",
                self.workers
            );
        }
        let ticks = self.layout.ticks_within(not_before_ms, not_after_ms);
        let Some(ticks) = ticks.filter(|(_, last)| *last >= self.layout.tick_at(asked_ms)) else {
            bail!(
                InvalidArgument,
                "the leaser's span, {not_before_ms} to {not_after_ms}, is too short: it holds no \
                 whole tick from {asked_ms} on; give both ends in Unix milliseconds, and grant up \
                 to the request's `until_ms`"
            );
        };
        let end_ms = self.layout.end_ms();
        if self.is_permanent() && request.until_ms == end_ms && not_after_ms < end_ms {
            bail!(
                Unsupported,
                "`permanent` needs a span to the layout's end, and this leaser granted one until \
                 {}; remove the option, or use another leaser",
                Timestamp(not_after_ms)
            );
        }
        Ok(ticks)
    }

    /// `detail` is the store's account of the pool, if it gave one.
    pub(crate) fn no_free_worker(&self, waited: Duration, detail: Option<&Error>) -> Error {
        let detail = detail.map(|detail| format!(" ({})", detail.message())).unwrap_or_default();
        error!(
            NoFreeWorker,
            "workers {} of namespace {} were all still leased after {} ms{detail}; widen \
             `workers`, or run `snowmint leases list` to see who holds them",
            self.workers,
            quoted(&self.namespace),
            waited.as_millis()
        )
    }
}

pub(crate) fn check_namespace(namespace: &str) -> Result<()> {
    check_name("namespace", namespace)
}

/// Checks a name that becomes part of a store's keys.
pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) || name.contains(char::is_control) {
        bail!(
            InvalidArgument,
            "the {what} {} cannot be used; give it 1 to {MAX_NAME_BYTES} bytes and no control \
             characters",
            quoted(name)
        );
    }
    Ok(())
}
