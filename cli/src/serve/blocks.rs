//! `POST /v1/blocks`: a run of a counter's numbers, which a client hands out itself.

use hyper::StatusCode;
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, HeaderValue};
use hyper::http::request::Parts;
use snowmint::binding::remote::BlockRequest;

use super::connection::Client;
use super::response::{self, Problem, Response};
use super::{Node, body, leases};
use crate::series::Kind;

pub async fn handle(
    node: &Node,
    client: &Client,
    head: &Parts,
    body: Incoming,
) -> Result<Response, Problem> {
    let authorization = head.headers.get(AUTHORIZATION).map(HeaderValue::as_bytes);
    if !node.generators.block_server.admits(authorization) {
        return Err(leases::wrong_token());
    }
    let request = BlockRequest::parse(&body::read(body, client).await?)?;
    let run = node.generators.block(&request).await?;
    node.metrics.count_ids(Kind::Sequential, run.as_ref().map_or(0, ExactSizeIterator::len));
    Ok(response::json(StatusCode::OK, BlockRequest::answer(run) + "\n"))
}
