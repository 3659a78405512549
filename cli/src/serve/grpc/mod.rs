//! The gRPC service of `proto/snowmint/v1/ids.proto`, with health and reflection.
//!
//! It only translates: requests are checked, minted and counted by the code that serves HTTP.
//! tonic's own server is not used, because it would bring a second listener with other limits.

mod call;
pub mod connection;
mod health;
mod ids;
mod messages;
mod reflection;
mod status;

use std::sync::Arc;
use std::time::Instant;

use hyper::body::Incoming;
use hyper::{Request, StatusCode};
use snowmint::Code;
use tokio::sync::Semaphore;
use tonic::body::Body;

use self::call::Call;
use self::reflection::Reflection;
use super::metrics::RouteLabel;
use super::response::Problem;
use super::{Node, system};

type Response = hyper::Response<Body>;

/// What every call shares.
pub struct Grpc {
    /// A call may hold as much memory as an HTTP connection, so the two have the same limit.
    calls: Arc<Semaphore>,
    /// The calls that wait for one of `calls` to end.
    waiting: Semaphore,
    /// A health watch lasts as long as its client, so it must not take the place of a call.
    watches: Arc<Semaphore>,
    reflection: Reflection,
}

impl Grpc {
    pub fn new() -> Self {
        let limit = system::max_connections();
        let [calls, waiting, watches] = [limit; 3].map(Semaphore::new);
        Self {
            calls: calls.into(),
            waiting,
            watches: watches.into(),
            reflection: Reflection::new(),
        }
    }
}

async fn handle(call: &Arc<Call>, request: Request<Incoming>) -> Response {
    let (node, began): (&Node, _) = (&call.node, Instant::now());
    let label = match request.uri().path() {
        ids::MINT | ids::STREAM => RouteLabel::Mint,
        ids::DECODE => RouteLabel::Decode,
        _ => RouteLabel::Other,
    };
    let outcome = dispatch(call, request).await;
    call.client.restart_timeout(Instant::now());
    count(node, label, &outcome, began);
    outcome.unwrap_or_else(|problem| status::of(problem).into_http())
}

async fn dispatch(call: &Arc<Call>, request: Request<Incoming>) -> Result<Response, Problem> {
    call.take_room(request.uri().path() == health::WATCH).await?;
    match request.uri().path() {
        ids::MINT => ids::mint(call, request.into_body()).await,
        ids::DECODE => ids::decode(call, request.into_body()).await,
        ids::STREAM => ids::stream(call, request.into_body()).await,
        health::CHECK | health::WATCH => Ok(health::handle(call, request).await),
        reflection::V1 | reflection::V1_ALPHA => {
            Ok(call.node.grpc.reflection.handle(call, request).await)
        }
        _ => {
            let detail = "there is no such method; reflection lists them";
            Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, Code::InvalidArgument, detail))
        }
    }
}

/// Counts an answer under the status that it would have in HTTP.
fn count<T>(node: &Node, label: RouteLabel, outcome: &Result<T, Problem>, began: Instant) {
    let status = outcome.as_ref().map_or_else(Problem::status, |_| StatusCode::OK);
    node.metrics.count_request(label, status, began.elapsed());
}
