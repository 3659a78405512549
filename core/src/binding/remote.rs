//! Leases and blocks from `http(s)://` nodes, for a binding that sends the requests itself. Also the
//! deadline of any leaser that a binding calls, and the routes for the node that serves them.

use std::time::Duration;

#[cfg(not(target_family = "wasm"))]
pub use crate::binding::block_server::{BlockRequest, BlockServer};
#[cfg(not(target_family = "wasm"))]
pub use crate::binding::lease_server::{ClientInfo, LeaseResponse, LeaseServer, Limits};
use crate::error::{bail, error};
use crate::generator::{Blocks, BlocksBuilder};
use crate::lease::Call;
pub use crate::node::blocks::BLOCKS_PATH;
use crate::node::blocks::{BlockClient, PendingFetch};
pub use crate::node::{MAX_REPLY_BYTES, RETRY_AFTER_MS, Response, Route, is_url};
use crate::node::{NodeError, Nodes, PendingCall, Post};
use crate::open::{BUNDLER_ADVICE, LeaserChoice};
use crate::{Builder, Code, Error, Lease, Result, Snowflake};

/// How long a binding waits for one call on a user's asynchronous leaser.
pub fn leaser_timeout(ids: &Snowflake) -> Duration {
    ids.leaser_timeout()
}

/// The reply to a call that has taken longer than that.
pub fn leaser_timed_out(ids: &Snowflake) -> Error {
    error!(
        StoreUnavailable,
        "the leaser did not answer within {} ms; check its store, or raise `acquire_timeout_ms`",
        leaser_timeout(ids).as_millis()
    )
}

/// As [`start_with_external_leaser`](super::start_with_external_leaser), with the [`Remote`] that makes its calls.
pub fn start(builder: Builder, leaser: &str) -> Result<(Snowflake, Remote)> {
    let (url, terms) = (Nodes::parse_url(leaser)?, builder.terms()?);
    let ttl = Duration::from_millis(terms.ttl_ms);
    let nodes = Nodes::new(url, builder.given_token(), terms.acquire_timeout, ttl)?;
    let ids = builder.start(LeaserChoice::ExternalNodes(nodes.name.clone()))?;
    Ok((ids, Remote { nodes, exchange: None, granted: None }))
}

/// Turns a generator's calls into requests, and their outcomes into its replies.
pub struct Remote {
    nodes: Nodes,
    exchange: Option<PendingCall>,
    granted: Option<Lease>,
}

/// A POST, whose redirects must not be followed. It holds the token, and so has no `Debug`.
pub struct Request {
    /// Absolute.
    pub url: String,
    /// Names and values.
    pub headers: Vec<(&'static str, String)>,
    /// JSON.
    pub body: String,
    /// For the whole response, its body too.
    pub timeout: Duration,
}

/// Why a request had no response. The runtime's own words stay out, as they may quote the token.
#[derive(Clone, Copy, Debug)]
pub enum NoResponse {
    /// [`Request::timeout`] passed.
    TimedOut,
    /// The body went on past [`MAX_REPLY_BYTES`].
    TooLarge,
    /// Any other reason.
    Failed,
}

impl Remote {
    /// The first request for a [`Step::Call`](super::Step::Call).
    pub fn begin(&mut self, call: Call) -> Request {
        request(&self.nodes, &self.exchange.insert(self.nodes.begin(&call)).post)
    }

    /// Takes the outcome of the last request, and gives the one for the next node. If there is
    /// none, `ids` has had its reply.
    pub fn finish(
        &mut self,
        ids: &Snowflake,
        outcome: Result<Response<'_>, NoResponse>,
    ) -> Option<Request> {
        let mut exchange = self.exchange.take()?;
        let Some(reply) = self.nodes.settle(&mut exchange, outcome.map_err(error)) else {
            return Some(request(&self.nodes, &self.exchange.insert(exchange).post));
        };
        self.granted = reply.as_ref().ok().and_then(Clone::clone);
        super::reply(ids, reply.map_err(Into::into));
        None
    }

    /// The lease in the last reply, once.
    pub fn take_granted(&mut self) -> Option<Lease> {
        self.granted.take()
    }
}

/// A counter on nodes, for an engine that has no store, with the [`RemoteCounter`] that fetches.
pub fn start_blocks(
    builder: BlocksBuilder,
    stores: &[String],
    name: &str,
) -> Result<(Blocks, RemoteCounter)> {
    let Some(url) = stores.first().filter(|url| stores.len() == 1 && is_url(url)) else {
        bail!(
            Unsupported,
            "the WebAssembly engine cannot reach a counter's store; pass the http(s):// URL of \
             `snowmint serve` instead. {BUNDLER_ADVICE}"
        );
    };
    let (blocks, client) = builder.begin_external(url, name)?;
    Ok((blocks, RemoteCounter { client, pending: None }))
}

/// Turns a counter's fetches into requests, and their outcomes into its blocks.
pub struct RemoteCounter {
    client: BlockClient,
    pending: Option<PendingFetch>,
}

impl RemoteCounter {
    /// The request that is due, if any. Ask after each poll of `blocks`, and after each outcome,
    /// but not while a request is under way.
    pub fn next_request(&mut self, blocks: &Blocks) -> Option<Request> {
        if self.pending.is_none() {
            self.pending = Some(self.client.begin(blocks.take_due_fetch()?));
        }
        Some(request(&self.client.nodes, &self.pending.as_ref()?.post))
    }

    /// Takes the outcome of the last request.
    pub fn finish(&mut self, blocks: &Blocks, outcome: Result<Response<'_>, NoResponse>) {
        let Some(pending) = &mut self.pending else { return };
        if let Some(fetched) = self.client.settle(pending, outcome.map_err(error)) {
            self.pending = None;
            blocks.end_fetch(fetched);
        }
    }
}

fn request(nodes: &Nodes, post: &Post) -> Request {
    let mut headers = vec![("content-type", "application/json".to_owned())];
    headers.extend(nodes.authorization().map(|value| ("authorization", value)));
    Request {
        url: format!("{}://{}{}", nodes.scheme, nodes.address(post), post.path),
        headers,
        body: post.body.clone(),
        timeout: nodes.timeout,
    }
}

fn error(reason: NoResponse) -> NodeError {
    let (cause, remedy) = match reason {
        NoResponse::TimedOut => ("timed out: it did not answer in time", "check the node's store"),
        NoResponse::TooLarge => (
            "sent a reply that is too large to be a lease or a block",
            "check that the URL is that of `snowmint serve`",
        ),
        NoResponse::Failed => (
            "cannot be reached",
            "check the node and its certificate; a web page also needs the node's --allow-origin",
        ),
    };
    NodeError { code: Code::StoreUnavailable, cause: cause.to_owned(), remedy: Some(remedy) }
}
