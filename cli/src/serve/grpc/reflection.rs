//! Reflection, from which a client such as `grpcurl` learns the methods and their messages.

use futures_util::future::{BoxFuture, FutureExt};
use hyper::Request;
use hyper::body::Incoming;
use tonic::codegen::Service;
use tonic_reflection::server::Builder;

use super::Response;
use super::call::Call;
use crate::serve::body;

pub const V1: &str = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
/// Many clients know only this older name.
pub const V1_ALPHA: &str = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";

/// `ids.proto`, compiled. A test says when it is stale, and how to make it again.
const DESCRIPTORS: &[u8] = include_bytes!("../../../proto/descriptors.binpb");

type Handler = Box<dyn Fn(Request<Incoming>) -> BoxFuture<'static, Response> + Send + Sync>;

/// tonic's two servers have types that cannot be named.
pub struct Reflection {
    v1: Handler,
    v1_alpha: Handler,
}

impl Reflection {
    pub fn new() -> Self {
        // The last describes the details of an error.
        let files = [
            DESCRIPTORS,
            tonic_health::pb::FILE_DESCRIPTOR_SET,
            tonic_types::pb::FILE_DESCRIPTOR_SET,
        ];
        let builder = || {
            files
                .into_iter()
                .fold(Builder::configure(), Builder::register_encoded_file_descriptor_set)
        };
        let (v1, v1_alpha) = (builder().build_v1(), builder().build_v1alpha());
        let valid = "protoc wrote the descriptors";
        Self {
            v1: handler(v1.expect(valid).max_decoding_message_size(body::MAX_BYTES)),
            v1_alpha: handler(v1_alpha.expect(valid).max_decoding_message_size(body::MAX_BYTES)),
        }
    }

    pub async fn handle(&self, call: &Call, request: Request<Incoming>) -> Response {
        call.mark_as_stream();
        let handler = if request.uri().path() == V1 { &self.v1 } else { &self.v1_alpha };
        call.paced(handler(request).await)
    }
}

fn handler<S>(server: S) -> Handler
where
    S: Service<Request<Incoming>, Response = Response, Error = std::convert::Infallible>,
    S: Clone + Send + Sync + 'static,
    S::Future: Send,
{
    Box::new(move |request| server.clone().call(request).map(|Ok(response)| response).boxed())
}
