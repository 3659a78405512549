//! The standard health service. It asks the node each time, as `/readyz` does.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use hyper::StatusCode;
use hyper::body::Incoming;
use snowmint::Code;
use tokio::time::timeout;
use tonic::codegen::Service;
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_server::{Health, HealthServer};
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use super::call::Call;
use super::status;
use crate::serve::response::Problem;
use crate::serve::{body, shutdown};

pub const CHECK: &str = "/grpc.health.v1.Health/Check";
pub const WATCH: &str = "/grpc.health.v1.Health/Watch";

/// The whole server, and its one service.
const SERVICES: [&str; 2] = ["", "snowmint.v1.Ids"];

/// No event tells when a lease ends.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

pub async fn handle(call: &Arc<Call>, request: hyper::Request<Incoming>) -> super::Response {
    let server = HealthServer::new(Readiness(Arc::clone(call)));
    let Ok(response) = server.max_decoding_message_size(body::MAX_BYTES).call(request).await;
    call.paced(response)
}

#[derive(Clone)]
struct Readiness(Arc<Call>);

impl Readiness {
    fn of(&self, service: &str) -> ServingStatus {
        match self.0.node.check() {
            _ if !SERVICES.contains(&service) => ServingStatus::ServiceUnknown,
            Ok(()) => ServingStatus::Serving,
            Err(_) => ServingStatus::NotServing,
        }
    }

    /// Waits for a status other than `last`. A node that drains says so first, and then fails.
    async fn next(
        &self,
        service: &str,
        last: Option<ServingStatus>,
    ) -> Result<ServingStatus, Status> {
        let Call { node, client, .. } = &*self.0;
        loop {
            let (is_draining, now) = (node.shutdown.is_draining(), self.of(service));
            if Some(now) != last {
                return Ok(now);
            }
            if is_draining {
                return Err(status::of(Problem::unavailable(shutdown::error())));
            }
            client.pause_timeout();
            let _ = timeout(WATCH_INTERVAL, node.shutdown.until_draining()).await;
        }
    }
}

#[tonic::async_trait]
impl Health for Readiness {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        match self.of(&request.get_ref().service) {
            ServingStatus::ServiceUnknown => {
                let detail = "there is no such service; name none, or snowmint.v1.Ids";
                Err(status::of(Problem::new(StatusCode::NOT_FOUND, Code::InvalidArgument, detail)))
            }
            status => Ok(Response::new(HealthCheckResponse { status: status.into() })),
        }
    }

    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        self.0.mark_as_stream();
        let state = (self.clone(), request.into_inner().service, None);
        let changes = stream::try_unfold(state, |(readiness, service, last)| async move {
            let status = readiness.next(&service, last).await?;
            let response = HealthCheckResponse { status: status.into() };
            Ok(Some((response, (readiness, service, Some(status)))))
        });
        Ok(Response::new(changes.boxed()))
    }
}
