//! The messages of `ids.proto`. `ListFormat` writes `MintResponse`.
//!
//! They are few, so they are written out here, and a build needs no generator. The tests call
//! every field from a client that is generated from that file.

use http_body_util::Full;
use hyper::StatusCode;
use hyper::body::Incoming;
use prost::Message;
use snowmint::{Code, Decoded};
use tonic::Streaming;
use tonic::codec::BufferSettings;
use tonic_prost::ProstDecoder;

use crate::decode::calendar_time;
use crate::serve::body;
use crate::serve::connection::Client;
use crate::serve::mint_request::MintRequest;
use crate::serve::response::Problem;

/// It also reads a `MintRequest`, which has the same fields but for `batches`.
#[derive(Message)]
pub struct StreamRequest {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(uint32, optional, tag = "2")]
    count: Option<u32>,
    #[prost(string, tag = "3")]
    name: String,
    #[prost(string, optional, tag = "4")]
    prefix: Option<String>,
    #[prost(uint64, optional, tag = "5")]
    shard: Option<u64>,
    #[prost(uint64, optional, tag = "6")]
    pub batches: Option<u64>,
}

impl StreamRequest {
    pub fn batch(&self) -> Result<MintRequest, Problem> {
        let [kind, name] = [&self.kind, &self.name].map(|it| (!it.is_empty()).then_some(&it[..]));
        MintRequest::of_fields(
            &[("type", kind), ("name", name), ("prefix", self.prefix.as_deref())],
            &[("count", self.count.map(u64::from)), ("shard", self.shard)],
        )
    }
}

#[derive(Message)]
pub struct DecodeRequest {
    #[prost(string, tag = "1")]
    pub id: String,
}

#[derive(Message)]
pub struct DecodeResponse {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(string, optional, tag = "2")]
    time: Option<String>,
    #[prost(uint64, tag = "3")]
    timestamp_ms: u64,
    #[prost(uint64, optional, tag = "4")]
    worker: Option<u64>,
    #[prost(uint64, optional, tag = "5")]
    sequence: Option<u64>,
    #[prost(uint64, optional, tag = "6")]
    datacenter: Option<u64>,
    #[prost(uint64, optional, tag = "7")]
    machine: Option<u64>,
    #[prost(uint64, optional, tag = "8")]
    shard: Option<u64>,
}

impl From<Decoded> for DecodeResponse {
    fn from(decoded: Decoded) -> Self {
        let (id, time) = (decoded.id.to_string(), calendar_time(&decoded).map(|it| it.to_string()));
        let Decoded { timestamp_ms, worker, sequence, datacenter, machine, shard, .. } = decoded;
        Self { id, time, timestamp_ms, worker, sequence, datacenter, machine, shard }
    }
}

/// The one message of a request.
pub async fn read<M>(body: Incoming, client: &Client) -> Result<M, Problem>
where
    M: Message + Default + 'static,
{
    let bytes = body::read(body, client).await?;
    // The protocol asks for the status of an unknown method here.
    if bytes.first() == Some(&1) {
        let detail = "this node takes no compressed request; turn compression off";
        return Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, Code::Unsupported, detail));
    }
    let length = bytes.len();
    let decoder = ProstDecoder::new(BufferSettings::new(length, length));
    let mut messages = Streaming::new_request(decoder, Full::new(bytes), None, Some(length));
    messages.message().await.ok().flatten().ok_or_else(|| {
        Problem::bad_request("the request is not this method's message; see ids.proto")
    })
}
