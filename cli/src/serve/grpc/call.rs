//! The life of one call. Each has its own stall time-out, so one that stalls ends no other.

use std::net::IpAddr;
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use hyper::body::{Body, Bytes, Frame};
use hyper::rt::Executor;
use snowmint::{Code, Error};
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio::time::sleep;
use tonic::Status;

use super::Response;
use crate::serve::Node;
use crate::serve::connection::Client;
use crate::serve::list_format::ListFormat;
use crate::serve::pacing::Pacing;
use crate::serve::response::Problem;
use crate::serve::shutdown::GRACE;

tokio::task_local! {
    /// hyper gives an executor no other way to reach the service that it runs.
    static CURRENT: Arc<Call>;
}

/// Runs the calls of one connection. hyper does not poll a body that its client has no room for,
/// so only here can such a call be ended. Dropping it resets its stream, and frees what it held.
#[derive(Clone)]
pub struct Calls {
    node: Arc<Node>,
    address: IpAddr,
    open: watch::Sender<usize>,
}

impl Calls {
    /// It keeps `open` at the number of calls that have not ended.
    pub fn new(node: &Arc<Node>, address: IpAddr, open: &watch::Sender<usize>) -> Self {
        Self { node: Arc::clone(node), address, open: open.clone() }
    }
}

impl<F: Future<Output = ()> + Send + 'static> Executor<F> for Calls {
    fn execute(&self, answering: F) {
        self.open.send_modify(|calls| *calls += 1);
        let call = Arc::new(Call {
            node: Arc::clone(&self.node),
            client: Arc::new(Client::new(self.address, ListFormat::Grpc)),
            is_stream: false.into(),
            permit: OnceLock::new(),
            open: self.open.clone(),
        });
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = CURRENT.scope(Arc::clone(&call), answering) => {}
                () = call.client.timed_out(call.node.stall_timeout) => {}
                () = call.holds_up_draining() => {}
            }
        });
    }
}

pub struct Call {
    pub node: Arc<Node>,
    pub client: Arc<Client>,
    is_stream: AtomicBool,
    permit: OnceLock<OwnedSemaphorePermit>,
    open: watch::Sender<usize>,
}

impl Call {
    pub fn current() -> Arc<Self> {
        CURRENT.with(Arc::clone)
    }

    /// A call past the node's limit waits, as a connection past it does, if few enough wait already.
    pub async fn take_room(&self, is_watch: bool) -> Result<(), Problem> {
        let grpc = &self.node.grpc;
        let permit = if is_watch {
            grpc.watches.clone().try_acquire_owned().map_err(too_many)?
        } else {
            let _waiting = grpc.waiting.try_acquire().map_err(too_many)?;
            grpc.calls.clone().acquire_owned().await.map_err(too_many)?
        };
        let _ = self.permit.set(permit);
        Ok(())
    }

    /// A stream may never end by itself, so a draining node does not wait long for it.
    pub fn mark_as_stream(&self) {
        self.is_stream.store(true, Relaxed);
    }

    /// Sends `response` only as fast as the client reads it, so that a stall is noticed.
    pub fn paced(&self, response: Response) -> Response {
        let (client, pacing) = (Arc::clone(&self.client), Pacing::default());
        response.map(|body| tonic::body::Body::new(Paced { body, client, pacing }))
    }

    async fn holds_up_draining(&self) {
        self.node.shutdown.until_draining().await;
        sleep(GRACE).await;
        while !self.is_stream.load(Relaxed) {
            sleep(GRACE).await;
        }
    }
}

fn too_many<E>(_: E) -> Problem {
    let detail = "this node has too many open calls; try again, or use another";
    Problem::unavailable(Error::new(Code::StoreUnavailable, detail))
}

impl Drop for Call {
    fn drop(&mut self) {
        self.open.send_modify(|calls| *calls -= 1);
    }
}

struct Paced {
    body: tonic::body::Body,
    client: Arc<Client>,
    pacing: Pacing,
}

impl Body for Paced {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Self { body, client, pacing } = self.get_mut();
        ready!(pacing.poll_sent(client, context));
        Pin::new(body).poll_frame(context).map_ok(|frame| frame.map_data(|it| pacing.track(it)))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
