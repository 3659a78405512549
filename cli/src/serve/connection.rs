//! One connection: HTTP/1.1 on it, a time-out for a client that stalls, and its orderly end.

use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::time::sleep;

use super::list_format::ListFormat;
use super::shutdown::GRACE;
use super::{Node, routes, socket};

pub const MAX_HEADER_BYTES: usize = 64 * 1024;

/// The other end of a connection, or of a gRPC call. One timer watches it throughout, so a request
/// sets none.
pub struct Client {
    pub address: IpAddr,
    pub format: ListFormat,
    connected_at: Instant,
    /// When the stall time-out last began to run, in milliseconds from `connected_at`.
    timeout_started_ms: AtomicU64,
    was_answered: AtomicBool,
    was_refused: AtomicBool,
}

/// The time-out does not run while the client waits for us.
const PAUSED: u64 = u64::MAX;

impl Client {
    pub fn new(address: IpAddr, format: ListFormat) -> Self {
        Self {
            address,
            format,
            connected_at: Instant::now(),
            timeout_started_ms: 0.into(),
            was_answered: false.into(),
            was_refused: false.into(),
        }
    }

    /// From `now` it is the client's turn, to send or to read.
    pub fn restart_timeout(&self, now: Instant) {
        self.timeout_started_ms.store((now - self.connected_at).as_millis() as u64, Relaxed);
    }

    /// It has sent a whole request, and it is our turn.
    pub fn pause_timeout(&self) {
        self.timeout_started_ms.store(PAUSED, Relaxed);
    }

    pub async fn timed_out(&self, limit: Duration) {
        loop {
            let since = Duration::from_millis(self.timeout_started_ms.load(Relaxed));
            match limit.checked_sub(self.connected_at.elapsed().saturating_sub(since)) {
                Some(left) => sleep(left).await,
                None => return,
            }
        }
    }
}

pub async fn serve(mut stream: TcpStream, address: IpAddr, node: &Node) {
    let client = Arc::new(Client::new(address, ListFormat::Json));
    tokio::select! {
        biased;
        () = serve_to_end(&mut stream, &client, node) => {}
        () = client.timed_out(node.stall_timeout) => socket::discard_unsent_bytes(&stream),
    }
}

/// Ends when the last response has left this host.
async fn serve_to_end(stream: &mut TcpStream, client: &Arc<Client>, node: &Node) {
    let service = service_fn(move |request| async move {
        let response = routes::handle(node, client, request).await;
        client.was_answered.store(true, Relaxed);
        client.was_refused.store(response.status().is_client_error(), Relaxed);
        Ok::<_, Infallible>(response)
    });
    let draining = async {
        node.shutdown.until_draining().await;
        // The first request of a new connection is on its way, and no client would repeat it.
        if !client.was_answered.load(Relaxed) {
            sleep(GRACE).await;
        }
    };
    let ended = {
        let mut options = http1::Builder::new();
        // A client may end its sending, as `nc` does, and still wait for the response.
        options.max_buf_size(MAX_HEADER_BYTES).header_read_timeout(None).half_close(true);
        let mut http = pin!(options.serve_connection(TokioIo::new(&mut *stream), service));
        tokio::select! {
            biased;
            ended = &mut http => ended,
            () = draining => {
                http.as_mut().graceful_shutdown();
                http.await
            }
        }
    };
    socket::until_sent(stream).await;
    if client.was_refused.load(Relaxed) || ended.is_err_and(|error| error.is_parse()) {
        client.pause_timeout();
        socket::discard_input(stream).await;
    }
}
