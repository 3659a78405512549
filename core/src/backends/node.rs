//! Leases and blocks from `http(s)://` nodes, on blocking sockets. It only carries what `node` writes
//! and interprets.

use std::time::Duration;

use crate::error::{BoxError, Result};
use crate::id::block::Block;
use crate::lease::{Call, Terms};
use crate::net::error::ServerResult;
use crate::net::http::{self, Http};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::Deadline;
use crate::net::tls::Tls;
use crate::node::blocks::{BlockClient, CounterTerms};
use crate::node::{MAX_REPLY_BYTES, NodeError, Nodes, Post, RETRY_AFTER_MS, Response};
use crate::{Lease, LeaseRequest, Leaser};

/// Connects to nothing.
fn open(
    url: &str,
    token: Option<&str>,
    acquire_timeout: Duration,
    ttl: Duration,
) -> Result<(Nodes, Option<Tls>)> {
    let mut url = Nodes::parse_url(url)?;
    let tls = Tls::under_scheme(&mut url, "https")?;
    Ok((Nodes::new(url, token, acquire_timeout, ttl)?, tls))
}

fn send(nodes: &Nodes, tls: Option<&Tls>, post: &Post) -> ServerResult<http::Response> {
    let (address, deadline) = (nodes.address(post), Deadline::default());
    deadline.set(nodes.timeout);
    let mut http = Http::new(Tls::connect(tls, address, &deadline)?, address);
    http.call(
        &format!("POST {}", post.path),
        nodes.authorization().as_deref(),
        &post.body,
        ReplyLimit::of_bytes(MAX_REPLY_BYTES),
    )
}

fn outcome(sent: &ServerResult<http::Response>) -> Result<Response<'_>, NodeError> {
    match sent {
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
    }
}

pub(crate) struct NodeCounter {
    client: BlockClient,
    tls: Option<Tls>,
}

impl NodeCounter {
    pub(crate) fn new(
        url: &str,
        token: Option<&str>,
        acquire_timeout: Duration,
        terms: CounterTerms,
    ) -> Result<Self> {
        let (nodes, tls) = open(url, token, acquire_timeout, Duration::MAX)?;
        Ok(Self { client: BlockClient::new(nodes, terms), tls })
    }

    pub(crate) fn describe(&self) -> String {
        self.client.describe()
    }

    pub(crate) fn fetch(&self, count: u64) -> Result<Block> {
        let mut pending = self.client.begin(count);
        loop {
            let sent = send(&self.client.nodes, self.tls.as_ref(), &pending.post);
            if let Some(fetched) = self.client.settle(&mut pending, outcome(&sent)) {
                return fetched;
            }
        }
    }
}

pub(crate) struct NodeLeaser {
    nodes: Nodes,
    tls: Option<Tls>,
}

impl NodeLeaser {
    pub(crate) fn new(leaser: &str, token: Option<&str>, terms: &Terms) -> Result<Self> {
        let ttl = Duration::from_millis(terms.ttl_ms);
        let (nodes, tls) = open(leaser, token, terms.acquire_timeout, ttl)?;
        Ok(Self { nodes, tls })
    }

    fn call(&self, call: &Call) -> Result<Option<Lease>, BoxError> {
        let mut pending = self.nodes.begin(call);
        loop {
            let sent = send(&self.nodes, self.tls.as_ref(), &pending.post);
            if let Some(reply) = self.nodes.settle(&mut pending, outcome(&sent)) {
                return Ok(reply?);
            }
        }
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
