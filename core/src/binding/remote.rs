//! The `http(s)://` leaser for a binding that sends the requests itself, the deadline of any leaser
//! that a binding calls, and the lease routes for the node that serves them.

use std::time::Duration;

#[cfg(not(target_family = "wasm"))]
pub use crate::binding::lease_server::{ClientInfo, LeaseResponse, LeaseServer, Limits};
use crate::error::error;
use crate::lease::Call;
pub use crate::node::{MAX_REPLY_BYTES, RETRY_AFTER_MS, Response, Route, is_url};
use crate::node::{NodeError, Nodes, PendingCall};
use crate::open::LeaserChoice;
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
    let nodes = Nodes::new(Nodes::parse_url(leaser)?, builder.given_token(), &builder.terms()?)?;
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
        request(&self.nodes, self.exchange.insert(self.nodes.begin(&call)))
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
            return Some(request(&self.nodes, self.exchange.insert(exchange)));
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

fn request(nodes: &Nodes, exchange: &PendingCall) -> Request {
    let mut headers = vec![("content-type", "application/json".to_owned())];
    headers.extend(nodes.authorization().map(|value| ("authorization", value)));
    Request {
        url: format!("{}://{}{}", nodes.scheme, nodes.address(exchange), exchange.path),
        headers,
        body: exchange.body.clone(),
        timeout: nodes.timeout,
    }
}

fn error(reason: NoResponse) -> NodeError {
    let (cause, remedy) = match reason {
        NoResponse::TimedOut => ("timed out: it did not answer in time", "check the node's store"),
        NoResponse::TooLarge => (
            "sent a reply that is too large to be a lease",
            "check that the URL is that of `snowmint serve`",
        ),
        NoResponse::Failed => (
            "cannot be reached",
            "check the node and its certificate; a web page also needs the node's --allow-origin",
        ),
    };
    NodeError { code: Code::StoreUnavailable, cause: cause.to_owned(), remedy: Some(remedy) }
}
