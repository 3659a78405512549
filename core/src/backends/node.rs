//! The `http(s)://` leaser on blocking sockets. It only carries what `node` writes and interprets.

use std::ops::RangeInclusive;

use crate::endpoint::Url;
use crate::error::{BoxError, Result};
use crate::lease::{Call, Terms};
use crate::net::error::ServerResult;
use crate::net::http::{self, Http};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::Deadline;
use crate::net::tls::Tls;
use crate::node::{MAX_REPLY_BYTES, NodeError, Nodes, PendingCall, RETRY_AFTER_MS, Response};
use crate::{Lease, LeaseRequest, Leaser};

pub(crate) struct NodeLeaser {
    nodes: Nodes,
    tls: Option<Tls>,
}

impl NodeLeaser {
    /// Connects to nothing.
    pub(crate) fn new(leaser: &str, token: Option<&str>, terms: &Terms) -> Result<Self> {
        Self::of_url(Nodes::parse_url(leaser)?, token, terms)
    }

    fn of_url(mut url: Url, token: Option<&str>, terms: &Terms) -> Result<Self> {
        let tls = Tls::under_scheme(&mut url, "https")?;
        Ok(Self { nodes: Nodes::new(url, token, terms)?, tls })
    }

    /// A leaser for each of the URL's hosts alone.
    pub(crate) fn for_each_host(
        leaser: &str,
        token: Option<&str>,
        terms: &Terms,
    ) -> Result<Vec<Self>> {
        let alone = |host| {
            let mut url = Nodes::parse_url(leaser)?;
            url.hosts = vec![host];
            Self::of_url(url, token, terms)
        };
        Nodes::parse_url(leaser)?.hosts.into_iter().map(alone).collect()
    }

    /// The time in the answer to `call`.
    pub(crate) fn clock_ms(&self, call: &Call) -> Option<RangeInclusive<u64>> {
        self.post(&self.nodes.begin(call)).ok()?.clock_ms().ok()
    }

    fn call(&self, call: &Call) -> Result<Option<Lease>, BoxError> {
        let mut pending = self.nodes.begin(call);
        loop {
            let posted = self.post(&pending);
            let outcome = match &posted {
                Ok(response) => Ok(Response {
                    status: response.status,
                    retry_after_ms: response.header(RETRY_AFTER_MS),
                    body: &response.body,
                }),
                Err(error) => Err(NodeError {
                    code: error.code,
                    cause: error.to_string(),
                    remedy: Some(error.remedy),
                }),
            };
            if let Some(reply) = self.nodes.settle(&mut pending, outcome) {
                return Ok(reply?);
            }
        }
    }

    fn post(&self, pending: &PendingCall) -> ServerResult<http::Response> {
        let (address, deadline) = (self.nodes.address(pending), Deadline::default());
        deadline.set(self.nodes.timeout);
        let mut http = Http::new(Tls::connect(self.tls.as_ref(), address, &deadline)?, address);
        let target = format!("POST {}", pending.path);
        http.call(
            &target,
            self.nodes.authorization().as_deref(),
            &pending.body,
            ReplyLimit::of_bytes(MAX_REPLY_BYTES),
        )
    }
}

impl Leaser for NodeLeaser {
    fn acquire(&self, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
        self.call(&Call::Acquire(request.clone()))
    }

    fn renew(&self, lease: &Lease, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
        self.call(&Call::Renew(lease.clone(), request.clone()))
    }

    fn release(&self, lease: &Lease, last_used_ms: u64) -> Result<(), BoxError> {
        self.call(&Call::Release(lease.clone(), last_used_ms)).map(drop)
    }

    fn fork_safe(&self) -> bool {
        true
    }

    fn describe(&self) -> String {
        self.nodes.name.clone()
    }
}
