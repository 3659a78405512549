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
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::{Node, routes, socket};

/// Bounds a request's headers.
const MAX_BUFFER_BYTES: usize = 64 * 1024;

const LINGER: Duration = Duration::from_secs(1);

/// No event tells when the kernel has sent its last byte.
const UNSENT_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// The other end of a connection. One timer watches it throughout, so a request sets none.
pub struct Client {
    pub address: IpAddr,
    connected_at: Instant,
    /// When the stall time-out last began to run, in milliseconds from `connected_at`.
    timeout_started_ms: AtomicU64,
    was_refused: AtomicBool,
}

/// The time-out does not run while the client waits for us.
const PAUSED: u64 = u64::MAX;

impl Client {
    /// From `now` it is the client's turn, to send or to read.
    pub fn restart_timeout(&self, now: Instant) {
        self.timeout_started_ms.store((now - self.connected_at).as_millis() as u64, Relaxed);
    }

    /// It has sent a whole request, and it is our turn.
    pub fn pause_timeout(&self) {
        self.timeout_started_ms.store(PAUSED, Relaxed);
    }

    async fn timed_out(&self, limit: Duration) {
        loop {
            let since = Duration::from_millis(self.timeout_started_ms.load(Relaxed));
            match limit.checked_sub(self.connected_at.elapsed().saturating_sub(since)) {
                Some(left) => sleep(left).await,
                None => return,
            }
        }
    }
}

pub async fn serve(
    mut stream: TcpStream,
    address: IpAddr,
    node: Arc<Node>,
    draining: watch::Receiver<()>,
) {
    let _gauge_guard = node.metrics.count_connection();
    // It fails only on a connection that has ended.
    let _ = stream.set_nodelay(true);
    let client = Arc::new(Client {
        address,
        connected_at: Instant::now(),
        timeout_started_ms: 0.into(),
        was_refused: false.into(),
    });
    let has_timed_out = tokio::select! {
        biased;
        () = serve_to_end(&mut stream, &client, &node, draining) => false,
        () = client.timed_out(node.stall_timeout) => true,
    };
    // After an ordinary close, the kernel would keep the unsent bytes for minutes.
    if has_timed_out && socket::has_unsent_bytes(&stream) {
        let _ = stream.set_zero_linger();
    }
}

/// Ends when the last response has left this host.
async fn serve_to_end(
    stream: &mut TcpStream,
    client: &Arc<Client>,
    node: &Node,
    mut draining: watch::Receiver<()>,
) {
    let service = service_fn(move |request| async move {
        let response = routes::handle(node, client, request).await;
        client.was_refused.store(response.status().is_client_error(), Relaxed);
        Ok::<_, Infallible>(response)
    });
    let ended = {
        let mut options = http1::Builder::new();
        // A client may end its sending, as `nc` does, and still wait for the response.
        options.max_buf_size(MAX_BUFFER_BYTES).header_read_timeout(None).half_close(true);
        let mut http = pin!(options.serve_connection(TokioIo::new(&mut *stream), service));
        let mut is_draining = false;
        loop {
            tokio::select! {
                biased;
                ended = &mut http => break ended,
                _ = draining.changed(), if !is_draining => {
                    is_draining = true;
                    http.as_mut().graceful_shutdown();
                }
            }
        }
    };
    // The socket stays ours until then, so that it counts as a connection and can be reset.
    while socket::has_unsent_bytes(stream) {
        sleep(UNSENT_CHECK_INTERVAL).await;
    }
    // Closing with input unread resets the connection, and the client might lose our refusal.
    if client.was_refused.load(Relaxed) || ended.is_err_and(|error| error.is_parse()) {
        client.pause_timeout();
        let _ = timeout(LINGER, tokio::io::copy(stream, &mut tokio::io::sink())).await;
    }
}
