//! The lease routes. The core's `LeaseServer` has every rule, and blocks on the store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::StatusCode;
use hyper::body::Incoming;
use hyper::header::{HeaderValue, WWW_AUTHENTICATE};
use snowmint::binding::remote::{self, ClientInfo, LeaseServer, RETRY_AFTER_MS, Route};
use snowmint::{Code, Error};
use tokio::sync::Semaphore;

use super::body;
use super::connection::Client;
use super::response::{self, Problem, Response};

/// Each takes a thread and a connection to the store.
const MAX_CALLS_AT_ONCE: usize = 32;

/// No client waits longer for one node.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Leases {
    lease_server: Option<Arc<LeaseServer>>,
    permits: Arc<Semaphore>,
}

impl Leases {
    pub fn new(lease_server: Option<LeaseServer>) -> Self {
        Self {
            lease_server: lease_server.map(Arc::new),
            permits: Arc::new(Semaphore::new(MAX_CALLS_AT_ONCE)),
        }
    }

    pub async fn handle(
        &self,
        route: Route,
        client: &Client,
        authorization: Option<&HeaderValue>,
        body: Incoming,
    ) -> Result<Response, Problem> {
        let lease_server = Arc::clone(self.authorize(authorization)?);
        let body = body::read(body, client).await?;
        let arrived = Instant::now();
        let queued = tokio::time::timeout(QUEUE_TIMEOUT, self.permits.clone().acquire_owned());
        let permit = queued.await.map_err(|_| {
            let message = "too many calls wait for this node's store; check the store";
            Error::new(Code::StoreUnavailable, message)
        })?;
        let name = client.address.to_string();
        let answered = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            lease_server.answer(route, &body, &ClientInfo { name, queued: arrived.elapsed() })
        });
        let panicked = |_| Error::new(Code::Internal, "a panic was caught; please report it");
        Ok(match answered.await.map_err(panicked)?? {
            remote::LeaseResponse::Lease(lease) => response::json(StatusCode::OK, lease + "\n"),
            remote::LeaseResponse::Nothing { retry_after_ms } => {
                let mut nothing = response::no_content();
                if let Some(ms) = retry_after_ms {
                    nothing.headers_mut().insert(RETRY_AFTER_MS, ms.into());
                }
                nothing
            }
        })
    }

    fn authorize(&self, authorization: Option<&HeaderValue>) -> Result<&Arc<LeaseServer>, Problem> {
        let Some(lease_server) = &self.lease_server else {
            let detail = "this node's lease routes are off; start it on a store, with --token";
            return Err(Problem::new(StatusCode::NOT_FOUND, Code::Unsupported, detail));
        };
        if !authorization.is_some_and(|header| lease_server.admits(header.as_bytes())) {
            return Err(wrong_token());
        }
        Ok(lease_server)
    }
}

pub fn wrong_token() -> Problem {
    let detail = "the bearer token is missing or wrong; set the option `token` to the node's";
    let denied = Problem::new(StatusCode::UNAUTHORIZED, Code::StoreDenied, detail);
    denied.with_header(WWW_AUTHENTICATE, "Bearer")
}
