//! From a request to its answer. `openapi.json` describes the same routes.
//!
//! This is a `match` because axum's router is slower. In a minimal hyper server, callgrind counts
//! 7,760 instructions for a `POST /v1/ids` with a `match`, and 10,950 with axum 0.8.

use std::sync::Arc;
use std::time::Instant;

use hyper::body::Incoming;
use hyper::header::{ALLOW, AUTHORIZATION};
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};
use percent_encoding::percent_decode_str;
use snowmint::Code;
use snowmint::host::remote;

use super::answer::{self, Answer, Problem};
use super::connection::Client;
use super::metrics::{self, Group};
use super::order::Order;
use super::{Node, body, cors};
use crate::decode::write_json;

const OPENAPI: &str = include_str!("openapi.json");

#[derive(Clone, Copy)]
enum Route<'a> {
    Mint,
    Decode(&'a str),
    Lease(remote::Route),
    Health,
    Readiness,
    Metrics,
    OpenApi,
}

impl<'a> Route<'a> {
    fn of(path: &'a str) -> Option<Self> {
        let lease = || remote::Route::ALL.into_iter().find(|route| route.path() == path);
        match path {
            "/v1/ids" => Some(Self::Mint),
            "/healthz" => Some(Self::Health),
            "/readyz" => Some(Self::Readiness),
            "/metrics" => Some(Self::Metrics),
            "/openapi.json" => Some(Self::OpenApi),
            _ => {
                path.strip_prefix("/v1/ids/").map(Self::Decode).or_else(|| lease().map(Self::Lease))
            }
        }
    }

    fn takes(self, method: &Method) -> bool {
        match *method {
            Method::POST => self.is_posted(),
            Method::GET | Method::HEAD => !self.is_posted(),
            _ => false,
        }
    }

    fn methods(self) -> &'static str {
        if self.is_posted() { "POST" } else { "GET, HEAD" }
    }

    fn is_posted(self) -> bool {
        matches!(self, Self::Mint | Self::Lease(_))
    }

    fn group(self) -> Group {
        match self {
            Self::Mint => Group::Mint,
            Self::Decode(_) => Group::Decode,
            Self::Lease(_) => Group::Leases,
            _ => Group::Other,
        }
    }
}

pub async fn answer(node: &Node, client: &Arc<Client>, request: Request<Incoming>) -> Answer {
    let began = Instant::now();
    client.await_from(began);
    let (head, body) = request.into_parts();
    let (route, origin) = (Route::of(head.uri.path()), node.origins.find(&head.headers));
    let outcome = match route {
        Some(route) if route.takes(&head.method) => follow(route, node, client, &head, body).await,
        Some(route) if head.method == Method::OPTIONS && origin.is_some() => {
            Ok(cors::preflight(route.methods()))
        }
        Some(route) => Err(wrong_method(route.methods())),
        None => {
            let detail = "there is no such route; /openapi.json lists them";
            Err(Problem::new(StatusCode::NOT_FOUND, Code::InvalidArgument, detail))
        }
    };
    let mut answer = outcome.unwrap_or_else(Problem::into_answer);
    node.origins.mark(origin, &mut answer);
    let ended = Instant::now();
    client.await_from(ended);
    node.metrics.count_request(
        route.map_or(Group::Other, Route::group),
        answer.status(),
        ended - began,
    );
    answer
}

async fn follow(
    route: Route<'_>,
    node: &Node,
    client: &Arc<Client>,
    head: &Parts,
    body: Incoming,
) -> Result<Answer, Problem> {
    let ok = || answer::json(StatusCode::OK, "{\"status\":\"ok\"}\n");
    match route {
        Route::Mint => {
            let body = body::read(body, client).await?;
            let order = Order::parse(head.uri.query().unwrap_or_default(), &body)?;
            let ids = node.minter.mint(&order, client).await?;
            node.metrics.count_ids(order.kind, order.count);
            Ok(answer::with_ids(ids))
        }
        Route::Decode(id) => {
            let id = percent_decode_str(id).decode_utf8_lossy();
            let mut fields = Vec::new();
            write_json(&mut fields, &snowmint::decode(&id, &node.minter.ids.layout())?)
                .expect("memory takes every write");
            Ok(answer::json(StatusCode::OK, fields))
        }
        // Boxed, so that its state adds nothing to that of every other request.
        Route::Lease(call) => {
            Box::pin(node.leases.answer(call, client, head.headers.get(AUTHORIZATION), body)).await
        }
        Route::Health => Ok(ok()),
        Route::Readiness => node.minter.check().map(|()| ok()).map_err(Problem::unavailable),
        Route::Metrics => {
            let text = node.metrics.report(&node.minter.ids.stats());
            Ok(answer::with_body(StatusCode::OK, metrics::MEDIA_TYPE, text))
        }
        Route::OpenApi => Ok(answer::json(StatusCode::OK, OPENAPI)),
    }
}

fn wrong_method(methods: &'static str) -> Problem {
    let detail = format!("this route takes only {methods}");
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, Code::InvalidArgument, detail)
        .with_header(ALLOW, methods)
}
