//! From a request to its response. `openapi.json` describes the same routes.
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
use snowmint::binding::remote;

use super::connection::Client;
use super::metrics::{self, RouteLabel};
use super::mint_request::MintRequest;
use super::response::{self, Problem, Response};
use super::{Node, blocks, body, cors};
use crate::decode::write_json;

const OPENAPI: &str = include_str!("openapi.json");

#[derive(Clone, Copy)]
enum Route<'a> {
    Mint,
    Block,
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
            remote::BLOCKS_PATH => Some(Self::Block),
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
        matches!(self, Self::Mint | Self::Block | Self::Lease(_))
    }

    fn label(self) -> RouteLabel {
        match self {
            Self::Mint | Self::Block => RouteLabel::Mint,
            Self::Decode(_) => RouteLabel::Decode,
            Self::Lease(_) => RouteLabel::Leases,
            _ => RouteLabel::Other,
        }
    }
}

pub async fn handle(node: &Node, client: &Arc<Client>, request: Request<Incoming>) -> Response {
    let began = Instant::now();
    client.restart_timeout(began);
    let (head, body) = request.into_parts();
    let (route, origin) = (Route::of(head.uri.path()), node.origins.find(&head.headers));
    let outcome = match route {
        Some(route) if route.takes(&head.method) => {
            dispatch(route, node, client, &head, body).await
        }
        Some(route) if head.method == Method::OPTIONS && origin.is_some() => {
            Ok(cors::preflight(route.methods()))
        }
        Some(route) => Err(wrong_method(route.methods())),
        None => {
            let detail = "there is no such route; /openapi.json lists them";
            Err(Problem::new(StatusCode::NOT_FOUND, Code::InvalidArgument, detail))
        }
    };
    let mut response = outcome.unwrap_or_else(Problem::into_response);
    node.origins.add_headers(origin, &mut response);
    let ended = Instant::now();
    client.restart_timeout(ended);
    node.metrics.count_request(
        route.map_or(RouteLabel::Other, Route::label),
        response.status(),
        ended - began,
    );
    response
}

async fn dispatch(
    route: Route<'_>,
    node: &Node,
    client: &Arc<Client>,
    head: &Parts,
    body: Incoming,
) -> Result<Response, Problem> {
    let ok = || response::json(StatusCode::OK, "{\"status\":\"ok\"}\n");
    match route {
        Route::Mint => {
            let body = body::read(body, client).await?;
            let request = MintRequest::parse(head.uri.query().unwrap_or_default(), &body)?;
            let ids = node.generators.mint(&request, client).await?;
            node.metrics.count_ids(request.kind, request.count);
            Ok(response::with_ids(ids))
        }
        Route::Decode(id) => {
            let id = percent_decode_str(id).decode_utf8_lossy();
            let mut fields = Vec::new();
            write_json(&mut fields, &snowmint::decode(&id, &node.generators.snowflake.layout())?)
                .expect("memory takes every write");
            Ok(response::json(StatusCode::OK, fields))
        }
        // Boxed, so that its state adds nothing to that of every other request.
        Route::Lease(call) => {
            Box::pin(node.leases.handle(call, client, head.headers.get(AUTHORIZATION), body)).await
        }
        Route::Block => Box::pin(blocks::handle(node, client, head, body)).await,
        Route::Health => Ok(ok()),
        Route::Readiness => node.generators.check().map(|()| ok()).map_err(Problem::unavailable),
        Route::Metrics => {
            let text = node.metrics.report(&node.generators.snowflake.stats());
            Ok(response::with_body(StatusCode::OK, metrics::MEDIA_TYPE, text))
        }
        Route::OpenApi => Ok(response::json(StatusCode::OK, OPENAPI)),
    }
}

fn wrong_method(methods: &'static str) -> Problem {
    let detail = format!("this route takes only {methods}");
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, Code::InvalidArgument, detail)
        .with_header(ALLOW, methods)
}
