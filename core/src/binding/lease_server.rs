//! The node's half: it holds a client to the operator's limits, and leaves the rest to the one
//! store algorithm. It keeps no state, so any node of a pool honours its leases.
//!
//! Nothing that a client says is trusted but the holder in its lease's token, which is 128 random
//! bits. The record's own span start bounds a release, so a lie cannot reach an earlier span.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::endpoint::Timeouts;
use crate::error::{Code, Error, Result, bail, error};
use crate::lease::holder::random_name;
use crate::lease::{Call, Terms, WorkerSet, check_namespace};
use crate::node::token::Token;
use crate::node::wire::{self, Route};
use crate::open::open_store;
use crate::quote::quoted;
use crate::store::StoreLeaser;
use crate::{BoxError, Builder, Layout, Lease, LeaseRequest, Leaser, Timestamp, system};

/// Separates the store's token from the namespace, which a release has no other way to name.
const NAMESPACE_MARK: char = ':';

/// What a node's clients may ask for.
pub struct Limits<'a> {
    /// The longest span.
    pub ttl_ms: u64,
    /// A set such as `0-31,40`. By default, the node's own.
    pub workers: Option<&'a str>,
    /// If empty, the node's own.
    pub namespaces: &'a [String],
}

/// The client that made a call.
pub struct ClientInfo {
    /// What operators see, in the records and the log.
    pub name: String,
    /// How long the node has kept the call waiting, which is no fault of the client's clock.
    pub queued: Duration,
}

/// What to tell a client whose call did not fail.
pub enum LeaseResponse {
    /// Status 200, with this JSON.
    Lease(String),
    /// Status 204.
    Nothing {
        /// For the header [`RETRY_AFTER_MS`](crate::node::RETRY_AFTER_MS).
        retry_after_ms: Option<u64>,
    },
}

/// Grants leases from a node's store to its clients.
pub struct LeaseServer {
    token: Token,
    terms: Terms,
    pools: BTreeMap<String, StoreLeaser>,
}

impl LeaseServer {
    /// For a node whose generator has these options. `None` if it has no token, or spends its
    /// token on leasing from another node. Touches no store.
    pub fn open(node: &Builder, leaser: &str, limits: &Limits<'_>) -> Result<Option<Self>> {
        let Some(token) = node.given_token().filter(|_| !crate::node::is_url(leaser)) else {
            return Ok(None);
        };
        let mut terms = node.clone().lease_ttl_ms(limits.ttl_ms).terms()?;
        if let Some(workers) = limits.workers {
            terms.workers = WorkerSet::parse(workers, &terms.layout)?;
        }
        let ttl = Duration::from_millis(terms.ttl_ms);
        let pool = |namespace: &String| {
            check_namespace(namespace)?;
            let store =
                open_store(leaser, Timeouts { acquire_timeout: terms.acquire_timeout, ttl })?;
            Ok((namespace.clone(), StoreLeaser::new(store, namespace, terms.layout)))
        };
        let own = std::slice::from_ref(&terms.namespace);
        let namespaces = if limits.namespaces.is_empty() { own } else { limits.namespaces };
        let pools = namespaces.iter().map(pool).collect::<Result<_>>()?;
        Ok(Some(Self { token: Token::new(token)?, terms, pools }))
    }

    /// Whether the value of an `Authorization` header holds the token. Compares in constant time.
    pub fn admits(&self, authorization: &[u8]) -> bool {
        self.token.is_in(authorization)
    }

    /// Makes the call in `body`, and blocks on the store.
    pub fn answer(&self, route: Route, body: &[u8], client: &ClientInfo) -> Result<LeaseResponse> {
        let (call, next_holder) = wire::read_call(route, body)?;
        let granted = match call {
            Call::Acquire(request) => self.acquire(request, client).map(Some),
            Call::Renew(lease, request) => {
                self.renew(&lease, &next_holder.map_or_else(random_name, Ok)?, request, client)
            }
            Call::Release(lease, used_ms) => self.release(&lease, used_ms).map(|()| None),
        };
        match granted {
            Ok(Some(lease)) => Ok(LeaseResponse::Lease(wire::write_lease(&lease).to_string())),
            Ok(None) => Ok(LeaseResponse::Nothing { retry_after_ms: None }),
            Err(full) if full.code() == Code::NoFreeWorker => {
                Ok(LeaseResponse::Nothing { retry_after_ms: full.retry_after_ms() })
            }
            Err(error) => Err(error),
        }
    }

    fn acquire(&self, request: LeaseRequest, client: &ClientInfo) -> Result<Lease> {
        let request = self.bounded(request, client)?;
        let workers = self.allowed_among(WorkerSet::new(request.workers.clone()))?;
        let request = LeaseRequest { workers, ..request };
        let lease = self.pool(&request.namespace)?.acquire_for(Some(&client.name), &request)?;
        Ok(with_namespace(lease, &request.namespace))
    }

    /// The worker is not checked: a node of another zone may have granted it.
    fn renew(
        &self,
        lease: &Lease,
        next_holder: &str,
        request: LeaseRequest,
        client: &ClientInfo,
    ) -> Result<Option<Lease>> {
        let request = self.bounded(request, client)?;
        let pool = self.pool(&request.namespace)?;
        let own = without_namespace(lease).filter(|(_, namespace)| *namespace == request.namespace);
        let Some((lease, namespace)) = own else { return Ok(None) };
        let renewed = pool.renew_for(Some(&client.name), &lease, next_holder, &request)?;
        Ok(renewed.map(|lease| with_namespace(lease, namespace)))
    }

    fn release(&self, lease: &Lease, last_used_ms: u64) -> Result<()> {
        let Some((lease, namespace)) = without_namespace(lease) else { return Ok(()) };
        // It must not be a way to reserve the future. Nor may we lower it, as it might be true.
        let last_used_ms = last_used_ms.min(lease.not_after_ms);
        if last_used_ms > self.furthest_ms() {
            bail!(
                InvalidArgument,
                "`last_used_ms` is {}, beyond any span that this node grants; set the clock",
                Timestamp(last_used_ms)
            );
        }
        self.pool(namespace)?.release(&lease, last_used_ms).map_err(unboxed)
    }

    /// The request, with our layout, our longest span and the stricter limit on its clock.
    fn bounded(&self, request: LeaseRequest, client: &ClientInfo) -> Result<LeaseRequest> {
        let (layout, theirs) = (self.terms.layout, request.layout.parse::<Layout>()?);
        if theirs.identity() != layout.identity() {
            bail!(
                LayoutMismatch,
                "this node has the layout {layout}, not {theirs}; give the client the node's layout"
            );
        }
        layout.check_clock(request.now_ms)?;
        let span_ms = self.terms.span_ms(request.until_ms.saturating_sub(request.now_ms));
        let limits = [request.max_clock_skew_ms, self.terms.max_clock_skew_ms];
        let limit_ms = limits.into_iter().filter(|ms| *ms > 0).min();
        Ok(LeaseRequest {
            until_ms: layout.end_ms().min(request.now_ms + span_ms),
            max_clock_skew_ms: limit_ms.map_or(0, |ms| ms + client.queued.as_millis() as u64),
            ..request
        })
    }

    /// Where a span that we granted now could end. The store's clock may be a skew from ours, and
    /// the client's another from the store's.
    fn furthest_ms(&self) -> u64 {
        let end_ms = self.terms.layout.end_ms();
        match self.terms.max_clock_skew_ms {
            0 => end_ms,
            skew_ms => end_ms.min(system::wall_ms() + 2 * skew_ms + self.terms.span_ms(u64::MAX)),
        }
    }

    fn allowed_among(&self, asked: WorkerSet) -> Result<Vec<(u64, u64)>> {
        let allowed = &self.terms.workers;
        let overlaps = |&(first, last): &(u64, u64)| {
            let cut = move |&(from, to): &(u64, u64)| (first.max(from), last.min(to));
            allowed.ranges().iter().map(cut).filter(|(first, last)| first <= last)
        };
        let common: Vec<_> = asked.ranges().iter().flat_map(overlaps).collect();
        if common.is_empty() {
            bail!(
                InvalidArgument,
                "this node leases only workers {allowed}; ask for one of those, or widen its \
                 --client-workers"
            );
        }
        Ok(common)
    }

    fn pool(&self, namespace: &str) -> Result<&StoreLeaser> {
        self.pools.get(namespace).ok_or_else(|| {
            error!(
                InvalidArgument,
                "this node does not lease in namespace {}; correct `namespace`, or start the node \
                 with --client-namespace",
                quoted(namespace)
            )
        })
    }
}

pub(super) fn with_namespace(lease: Lease, namespace: &str) -> Lease {
    let token =
        format!("{}{NAMESPACE_MARK}{namespace}", lease.token.as_deref().unwrap_or_default());
    lease.with_token(token)
}

fn without_namespace(lease: &Lease) -> Option<(Lease, &str)> {
    let (token, namespace) = lease.token.as_deref()?.split_once(NAMESPACE_MARK)?;
    Some((lease.clone().with_token(token), namespace))
}

pub(super) fn unboxed(error: BoxError) -> Error {
    Error::from_callback(error, Code::Internal, "the store failed with no code; please report it")
}
