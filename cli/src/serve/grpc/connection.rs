//! One connection: HTTP/2 on it, and its orderly end when it is idle or the node drains.

use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::time::timeout;

use super::call::{Call, Calls};
use crate::serve::connection::MAX_HEADER_BYTES;
use crate::serve::shutdown::GRACE;
use crate::serve::{Node, socket};

/// The least that HTTP/2 recommends. A client queues further calls by itself.
const MAX_CALLS_AT_ONCE: u32 = 100;

/// HTTP/2's default, which bounds the requests that wait to be read. hyper's is a megabyte.
const WINDOW_BYTES: u32 = 65_535;

pub async fn serve(mut stream: TcpStream, address: IpAddr, node: &Arc<Node>) {
    let has_ended = serve_calls(&mut stream, address, node).await;
    if has_ended && timeout(node.stall_timeout, socket::until_sent(&stream)).await.is_ok() {
        // The client goes on acknowledging what it reads.
        socket::discard_input(&mut stream).await;
    }
    socket::discard_unsent_bytes(&stream);
}

/// Whether it came to its end, and was not given up.
async fn serve_calls(stream: &mut TcpStream, address: IpAddr, node: &Arc<Node>) -> bool {
    let open = watch::Sender::new(0);
    let mut options = http2::Builder::new(Calls::new(node, address, &open));
    options
        .max_concurrent_streams(MAX_CALLS_AT_ONCE)
        .max_header_list_size(MAX_HEADER_BYTES as u32)
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES)
        // Only a ping notices a client that vanishes while it watches our health.
        .timer(TokioTimer::new())
        .keep_alive_interval(node.stall_timeout)
        .keep_alive_timeout(node.stall_timeout);
    let service = service_fn(|request| async {
        Ok::<_, Infallible>(super::handle(&Call::current(), request).await)
    });
    let mut http = pin!(options.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        biased;
        _ = &mut http => return true,
        () = idle_for(node.stall_timeout, &open) => {}
        () = node.shutdown.until_draining() => {}
    }
    // The client is told to make its next call on a new connection, so no call is lost.
    http.as_mut().graceful_shutdown();
    let drained = async {
        node.shutdown.until_draining().await;
        idle_for(GRACE, &open).await;
    };
    tokio::select! {
        biased;
        _ = &mut http => true,
        () = idle_for(node.stall_timeout, &open) => false,
        () = drained => false,
    }
}

/// Ends once no call has been open for `time`.
async fn idle_for(time: Duration, open: &watch::Sender<usize>) {
    let mut open = open.subscribe();
    loop {
        let _ = open.wait_for(|calls| *calls == 0).await;
        if timeout(time, open.changed()).await.is_err() {
            return;
        }
    }
}
