//! Requests to an API server: who makes them, waiting when it is busy, and what a refusal means.

use std::time::Duration;

use serde::Deserialize;

use super::cluster::Cluster;
use crate::endpoint::Address;
use crate::error::Code;
use crate::net::error::{ServerError, ServerResult, said};
use crate::net::http::{Http, Response};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::Deadline;
use crate::system::{self, entropy};
use crate::text::digits;

const TOO_MANY_REQUESTS: u16 = 429;

/// So that a fleet that was turned away together does not come back together.
const LONGEST_JITTER_MS: u64 = 200;

pub(super) struct Api<'a> {
    cluster: &'a Cluster,
    address: Address,
    deadline: Deadline,
    authorization: Option<String>,
    http: Http,
}

impl<'a> Api<'a> {
    pub(super) fn connect(
        cluster: &'a Cluster,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Self> {
        let authorization = cluster.authorization()?;
        let http = Http::new(cluster.connect(address, deadline)?, address);
        let (address, deadline) = (address.clone(), deadline.clone());
        Ok(Self { cluster, address, deadline, authorization, http })
    }

    /// Repeats a request that was turned away with a 429, which the server has not carried out.
    pub(super) fn call(
        &mut self,
        method: &str,
        path: &str,
        json: &str,
        limit: fn() -> ReplyLimit,
    ) -> ServerResult<Response> {
        let target = format!("{method} {}{path}", self.cluster.server.path);
        loop {
            let response = self.http.call(&target, self.authorization.as_deref(), json, limit())?;
            if response.status != TOO_MANY_REQUESTS {
                return Ok(response);
            }
            self.wait(response.header("Retry-After").and_then(digits).unwrap_or(1))?;
            // A server that is shutting down answers so too, and then hangs up.
            *self = Self::connect(self.cluster, &self.address, &self.deadline)?;
        }
    }

    fn wait(&self, seconds: u64) -> ServerResult<()> {
        let jitter = Duration::from_millis(entropy::random_below(LONGEST_JITTER_MS).unwrap_or(0));
        let pause = Duration::from_secs(seconds).saturating_add(jitter);
        if !self.deadline.remaining().is_ok_and(|left| left > pause) {
            return Err(ServerError::new(
                Code::StoreUnavailable,
                format!("has too many requests (HTTP status 429), and asks for {seconds} s"),
                "try again later, or give this user a higher priority level with a FlowSchema",
            ));
        }
        system::sleep(pause);
        Ok(())
    }
}

/// The server's account of a refusal. It is empty if the answer is another's, such as a proxy's.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Status {
    message: String,
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    kind: String,
    name: String,
}

impl Status {
    pub(super) fn of(response: &Response) -> Self {
        serde_json::from_slice(&response.body).unwrap_or_default()
    }

    /// Without this, any web server's 404 would pass for a worker that was never used.
    pub(super) fn is_about(&self, config_map: &str) -> bool {
        self.details.name == config_map
    }
}

pub(super) fn refusal(response: &Response) -> ServerError {
    let Status { message, details } = Status::of(response);
    let cause = match message.is_empty() {
        true => format!("answered with HTTP status {}", response.status),
        false => said(&message),
    };
    let (code, remedy) = match response.status {
        401 => (Code::StoreDenied, "give it a token or a client certificate that is still valid"),
        403 if message.contains("quota") => {
            (Code::StoreDenied, "raise the namespace's quota, to a ConfigMap for each worker")
        }
        403 => (
            Code::StoreDenied,
            "check the namespace, and bind this user to a Role in it that may get, list, create \
             and update configmaps",
        ),
        404 if details.kind == "namespaces" => {
            (Code::StoreUnavailable, "correct the namespace in the leaser, or create it")
        }
        _ => (Code::StoreUnavailable, "check the API server, and that this is its address"),
    };
    ServerError::new(code, cause, remedy)
}
