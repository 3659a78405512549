//! The three methods of `snowmint.v1.Ids`.

use std::sync::Arc;
use std::time::Instant;

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http_body_util::{BodyStream, StreamBody};
use hyper::body::{Body as _, Bytes, Frame, Incoming};
use hyper::header::CONTENT_TYPE;
use prost::Message;
use snowmint::{Code, Error};
use tonic::Status;
use tonic::body::Body;
use tonic::metadata::GRPC_CONTENT_TYPE;

use super::call::Call;
use super::messages::{self, DecodeRequest, DecodeResponse, StreamRequest};
use super::{Response, status};
use crate::serve::list_format::grpc_prefix;
use crate::serve::metrics::RouteLabel;
use crate::serve::mint_request::MintRequest;
use crate::serve::response::{Problem, ResponseBody};
use crate::serve::shutdown;

pub const MINT: &str = "/snowmint.v1.Ids/Mint";
pub const DECODE: &str = "/snowmint.v1.Ids/Decode";
pub const STREAM: &str = "/snowmint.v1.Ids/Stream";

/// A reply up to this size is not paced, so that it leaves in one packet with its status.
const SMALL_REPLY_BYTES: u64 = 1024;

pub async fn mint(call: &Call, body: Incoming) -> Result<Response, Problem> {
    let request = messages::read::<StreamRequest>(body, &call.client).await?.batch()?;
    Ok(with_one(call, call.node.mint(&request, &call.client).await?))
}

pub async fn decode(call: &Call, body: Incoming) -> Result<Response, Problem> {
    let DecodeRequest { id } = messages::read(body, &call.client).await?;
    let fields = DecodeResponse::from(call.node.decode(&id)?).encode_to_vec();
    let message = [&grpc_prefix(fields.len())[..], &fields].concat();
    Ok(with_one(call, ResponseBody::Left(message.into())))
}

pub async fn stream(call: &Arc<Call>, body: Incoming) -> Result<Response, Problem> {
    call.mark_as_stream();
    let asked = messages::read::<StreamRequest>(body, &call.client).await?;
    let (request, batches) = (asked.batch()?, asked.batches.unwrap_or(u64::MAX));
    let Some(left) = batches.checked_sub(1) else {
        return Err(Problem::bad_request("`batches` must be a whole number from 1 up"));
    };
    let first = call.node.mint(&request, &call.client).await?;
    let state = (Arc::clone(call), request, left);
    let rest = stream::try_unfold(state, |(call, request, left)| async move {
        let Some(left) = left.checked_sub(1) else { return Ok(None) };
        Ok(Some((next_batch(&call, &request).await?, (call, request, left))))
    });
    Ok(call.paced(with_messages(stream::iter([Ok(first)]).chain(rest))))
}

/// Each batch counts as a request, so that the metrics mean the same for both protocols.
async fn next_batch(call: &Call, request: &MintRequest) -> Result<ResponseBody, Problem> {
    if call.node.shutdown.is_draining() {
        return Err(Problem::unavailable(shutdown::error()));
    }
    let began = Instant::now();
    call.client.pause_timeout();
    let batch = call.node.mint(request, &call.client).await;
    call.client.restart_timeout(Instant::now());
    super::count(&call.node, RouteLabel::Mint, &batch, began);
    batch
}

fn with_one(call: &Call, message: ResponseBody) -> Response {
    let is_small = message.size_hint().lower() <= SMALL_REPLY_BYTES;
    let response = with_messages(stream::iter([Ok(message)]));
    if is_small { response } else { call.paced(response) }
}

/// The messages up to the first failure, and then the call's status.
fn with_messages(
    messages: impl Stream<Item = Result<ResponseBody, Problem>> + Send + 'static,
) -> Response {
    // hyper stops at the first trailers.
    let frames = messages
        .map_ok(frames_of)
        .try_flatten()
        .map(|frame| frame.or_else(|problem| trailers(&status::of(problem))))
        .chain(stream::once(async { trailers(&Status::ok("")) }));
    let mut response = Response::new(Body::new(StreamBody::new(frames)));
    response.headers_mut().insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
    response
}

/// A later chunk of UUIDs can fail to be minted.
fn frames_of(message: ResponseBody) -> impl Stream<Item = Result<Frame<Bytes>, Problem>> {
    BodyStream::new(message).map_err(|cause| match cause.downcast::<Error>() {
        Ok(error) => Problem::unavailable(*error),
        Err(cause) => Error::new(Code::Internal, format!("{cause}; please report it")).into(),
    })
}

fn trailers(status: &Status) -> Result<Frame<Bytes>, Status> {
    let mut trailers = hyper::HeaderMap::new();
    status.add_header(&mut trailers)?;
    Ok(Frame::trailers(trailers))
}
