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
    /// Since when we have waited for it, in milliseconds from `connected_at`.
    awaited_since_ms: AtomicU64,
    was_refused: AtomicBool,
}

/// The client waits for us.
const NOT_AWAITED: u64 = u64::MAX;

impl Client {
    /// From `now` it is the client's turn, to send or to read.
    pub fn await_from(&self, now: Instant) {
        self.awaited_since_ms.store((now - self.connected_at).as_millis() as u64, Relaxed);
    }

    /// It has sent a whole request, and it is our turn.
    pub fn excuse(&self) {
        self.awaited_since_ms.store(NOT_AWAITED, Relaxed);
    }

    async fn stalled(&self, limit: Duration) {
        loop {
            let since = Duration::from_millis(self.awaited_since_ms.load(Relaxed));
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
    let _counted = node.metrics.count_connection();
    // It fails only on a connection that has ended.
    let _ = stream.set_nodelay(true);
    let client = Arc::new(Client {
        address,
        connected_at: Instant::now(),
        awaited_since_ms: 0.into(),
        was_refused: false.into(),
    });
    let has_stalled = tokio::select! {
        biased;
        () = serve_to_end(&mut stream, &client, &node, draining) => false,
        () = client.stalled(node.stall_timeout) => true,
    };
    // After an ordinary close, the kernel would keep the unsent bytes for minutes.
    if has_stalled && socket::has_unsent_bytes(&stream) {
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
        let answer = routes::answer(node, client, request).await;
        client.was_refused.store(answer.status().is_client_error(), Relaxed);
        Ok::<_, Infallible>(answer)
    });
    let ended = {
        let mut options = http1::Builder::new();
        // A client may end its sending, as `nc` does, and still wait for the answer.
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
        client.excuse();
        let _ = timeout(LINGER, tokio::io::copy(stream, &mut tokio::io::sink())).await;
    }
}
