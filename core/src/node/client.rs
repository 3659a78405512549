//! The client's half: what to send to which node, and what the answer means.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::Value as Json;

use super::token::Token;
use super::wire::{self, Route};
use crate::endpoint::{self, Address, Url, split_scheme};
use crate::error::{Code, Error, Result, bail, error};
use crate::id::timestamp::MAX_MS;
use crate::lease::Call;
use crate::quote::quoted_reply;
use crate::text::digits;
use crate::{Lease, system};

/// A call is sent on as it was for this long, so that a test's frozen clock stays in its span.
const FRESH_FOR_MS: u64 = 1000;

/// Whether a leaser string names `snowmint serve` nodes.
pub fn is_url(leaser: &str) -> bool {
    split_scheme(leaser).is_ok_and(|(scheme, _)| matches!(scheme.as_str(), "http" | "https"))
}

/// The nodes of one pool. It holds no lock, so a forked child can use its copy.
pub(crate) struct Nodes {
    /// The leaser string, without its options.
    pub(crate) name: String,
    pub(crate) scheme: String,
    /// The time that one node gets for one call.
    pub(crate) timeout: Duration,
    hosts: Vec<Address>,
    prefix: String,
    token: Option<Token>,
    /// The node that answered last, or the one after a node that failed.
    preferred: AtomicUsize,
}

impl Nodes {
    pub(crate) fn parse_url(leaser: &str) -> Result<Url> {
        let (scheme, rest) = split_scheme(leaser)?;
        let default_port = match scheme.as_str() {
            "http" => 80,
            "https" => 443,
            _ => bail!(
                InvalidArgument,
                "the leaser is not the URL of a node; write http://host:port"
            ),
        };
        Url::parse(&scheme, rest.unwrap_or_default(), default_port)
    }

    /// The transport has taken its own options from `url`.
    pub(crate) fn new(
        url: Url,
        token: Option<&str>,
        acquire_timeout: Duration,
        ttl: Duration,
    ) -> Result<Self> {
        if url.user.is_some() || url.password.is_some() {
            bail!(InvalidArgument, "a node takes no user or password; set the option `token`");
        }
        let (scheme, prefix) = (url.scheme.clone(), url.shown_tail.clone());
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-._~%".contains(c);
        if !prefix.chars().all(is_plain) || url.hosts.iter().any(Address::is_folder) {
            bail!(InvalidArgument, "the leaser's path cannot be sent as it is; percent-encode it");
        }
        let (name, hosts) = url.finish()?;
        let timeout = endpoint::timeout(&hosts, acquire_timeout, ttl);
        let token = token.map(Token::new).transpose()?;
        Ok(Self { name, scheme, timeout, hosts, prefix, token, preferred: 0.into() })
    }

    pub(crate) fn authorization(&self) -> Option<String> {
        self.token.as_ref().map(Token::header)
    }

    pub(crate) fn begin(&self, call: &Call) -> PendingCall {
        let post = self.post(Route::of(call).path(), wire::write_call(call));
        PendingCall { call: call.clone(), began: system::monotonic(), post }
    }

    pub(super) fn post(&self, path: &str, body: String) -> Post {
        let (path, index) = (format!("{}{path}", self.prefix), self.preferred.load(Relaxed));
        Post { path, body, index, first_alive: None, errors: Vec::new() }
    }

    /// Where to send `post` now.
    pub(crate) fn address(&self, post: &Post) -> &Address {
        &self.hosts[post.index]
    }

    /// The leaser's reply, or `None` if `pending` is to be sent to the next node.
    ///
    /// A call that failed may have been applied, yet each is safe to repeat: a second acquisition
    /// leaves the first to expire unused, and the others name every holder that they may have.
    pub(crate) fn settle(
        &self,
        pending: &mut PendingCall,
        response: Result<Response<'_>, NodeError>,
    ) -> Option<Result<Option<Lease>>> {
        let outcome =
            response.map_or_else(Outcome::Failed, |it| self.interpret(&pending.call, &it));
        let error = match outcome {
            Outcome::Granted(lease) => return Some(Ok(Some(lease))),
            Outcome::NoLease => return Some(Ok(None)),
            Outcome::PoolIsFull { frees_in_ms: ms } => {
                let full = error!(NoFreeWorker, "the next frees in {ms} ms unless it is renewed");
                return Some(Err(full.with_retry_after_ms(ms)));
            }
            Outcome::Failed(error) => error,
        };
        let failure = self.move_on(&mut pending.post, error);
        if failure.is_none() {
            pending.rewrite();
        }
        failure.map(Err)
    }

    /// Turns `post` to the next node. Once every node has failed, it gives what they said.
    pub(super) fn move_on(&self, post: &mut Post, error: NodeError) -> Option<Error> {
        let cause = format!("{} {}", self.address(post), error.cause);
        if error.remedy.is_none() {
            post.first_alive.get_or_insert(post.index);
        }
        post.errors.push(NodeError { cause, ..error });
        post.index = (post.index + 1) % self.hosts.len();
        if post.errors.len() == self.hosts.len() {
            self.preferred.store(post.first_alive.unwrap_or(post.index), Relaxed);
            return Some(self.summary(&post.errors));
        }
        self.preferred.store(post.index, Relaxed);
        None
    }

    fn interpret(&self, call: &Call, response: &Response<'_>) -> Outcome {
        let body: Json = serde_json::from_slice(response.body).unwrap_or_default();
        match (response.status, Route::of(call), response.retry_after_ms.and_then(digits)) {
            (200, Route::Acquire | Route::Renew, _) => match wire::read_lease(&body) {
                Ok(lease) if any_copy_could_get(&lease, call) => Outcome::NoLease,
                Ok(lease) => Outcome::Granted(lease),
                Err(_) => Outcome::Failed(NodeError::unexpected(200, "lease")),
            },
            (204, Route::Acquire, Some(frees_in_ms)) => Outcome::PoolIsFull { frees_in_ms },
            (204, ..) => Outcome::NoLease,
            (status, ..) => Outcome::Failed(self.failure(status, &body, "lease")),
        }
    }

    /// The error in an answer that lacks what was `wanted`.
    pub(super) fn failure(&self, status: u16, body: &Json, wanted: &str) -> NodeError {
        self.refusal(body).unwrap_or_else(|| NodeError::unexpected(status, wanted))
    }

    /// A node's problem document. A code that is newer than this release counts as an outage.
    fn refusal(&self, problem: &Json) -> Option<NodeError> {
        let code = problem["code"].as_str()?.parse().unwrap_or(Code::StoreUnavailable);
        let detail = problem["detail"].as_str()?;
        let detail = self.token.as_ref().map_or(detail.to_owned(), |token| token.hidden_in(detail));
        Some(NodeError { code, cause: format!("said {}", quoted_reply(&detail)), remedy: None })
    }

    /// What each node said, under the code and remedy of the most specific.
    fn summary(&self, errors: &[NodeError]) -> Error {
        let causes: Vec<_> = errors.iter().map(|error| error.cause.as_str()).collect();
        let specific = errors.iter().min_by_key(|error| error.code == Code::StoreUnavailable);
        let NodeError { code, remedy, .. } = specific.expect("a URL has a host");
        let remedy = remedy.map(|remedy| format!("; {remedy}")).unwrap_or_default();
        Error::new(*code, format!("cannot use {}: {}{remedy}", self.name, causes.join(", and ")))
    }
}

/// Whether `renewed` revives an ended span under its old token. Older nodes do that, for every
/// restored snapshot of one process.
fn any_copy_could_get(renewed: &Lease, call: &Call) -> bool {
    matches!(call, Call::Renew(old, request)
        if old.token == renewed.token && old.not_after_ms < request.now_ms)
}

/// What came of sending a call to one node. Only a failure is worth sending to the next.
enum Outcome {
    Granted(Lease),
    /// The lease was lost or released, or no worker is free.
    NoLease,
    PoolIsFull {
        frees_in_ms: u64,
    },
    Failed(NodeError),
}

/// One call, on its way from node to node.
pub(crate) struct PendingCall {
    call: Call,
    began: Duration,
    pub(crate) post: Post,
}

/// A request, and the nodes that have failed it.
pub(crate) struct Post {
    pub(crate) path: String,
    pub(crate) body: String,
    index: usize,
    /// The first node that refused in its own words, and so is alive.
    first_alive: Option<usize>,
    errors: Vec<NodeError>,
}

impl PendingCall {
    /// For the next node. It adds the time that silent nodes took, which that node would take for
    /// a slow clock.
    fn rewrite(&mut self) {
        let age_ms = system::monotonic().saturating_sub(self.began).as_millis() as u64;
        let mut call = self.call.clone();
        if let Call::Acquire(request) | Call::Renew(_, request) = &mut call
            && age_ms >= FRESH_FOR_MS
        {
            request.now_ms += age_ms;
            request.until_ms = MAX_MS.min(request.until_ms + age_ms);
        }
        self.post.body = wire::write_call(&call);
    }
}

/// What a node answered.
pub struct Response<'a> {
    /// The HTTP status.
    pub status: u16,
    /// The header [`RETRY_AFTER_MS`](super::RETRY_AFTER_MS).
    pub retry_after_ms: Option<&'a str>,
    /// The whole body.
    pub body: &'a [u8],
}

/// How one node failed one call.
pub(crate) struct NodeError {
    pub(crate) code: Code,
    /// Follows the node's name: "refused the connection".
    pub(crate) cause: String,
    /// `None` for a node's own words, which include a remedy.
    pub(crate) remedy: Option<&'static str>,
}

impl NodeError {
    /// An answer from a proxy or another program. Its body is never shown: it may be anything.
    fn unexpected(status: u16, wanted: &str) -> Self {
        let (code, remedy) = match status {
            401 | 403 => (Code::StoreDenied, "check `token`, and any proxy in front of the node"),
            500.. => (Code::StoreUnavailable, "it may be a proxy, so check the nodes behind it"),
            _ => (
                Code::StoreUnavailable,
                "check that the URL is that of `snowmint serve`; for etcd, write etcd(s)://",
            ),
        };
        let cause = format!("answered with HTTP status {status} and no {wanted}");
        Self { code, cause, remedy: Some(remedy) }
    }
}
