//! Accepts connections until it is told to stop, and then lets their requests end.

use std::io::ErrorKind::{ConnectionAborted, ConnectionReset};
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};

use super::{Node, connection, socket, system};
use crate::report::Failure;

/// The system lowers it to its own limit.
const BACKLOG: u32 = 4096;

/// With the 5 s that a release may take, well inside the 30 s that Kubernetes allows.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);

pub fn bind(address: &str) -> Result<TcpListener, Failure> {
    let bound = address.to_socket_addrs().and_then(|mut found| {
        listen_on(found.next().ok_or_else(|| io::Error::other("the name has no address"))?)
    });
    bound.map_err(|cause| match cause.kind() {
        // Not quoted: it may be a leaser's URL, with a password.
        ErrorKind::InvalidInput => {
            let message = "--listen is no address and port; write 127.0.0.1:8080, or [::1]:8080";
            snowmint::Error::new(snowmint::Code::InvalidArgument, message).into()
        }
        _ => Failure::System(format!("cannot listen: {cause}; pass another --listen")),
    })
}

fn listen_on(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // So that a restart need not wait. On Windows it would let two servers share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket::limit_buffers(&socket)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn serve(listener: TcpListener, node: Arc<Node>, stop: impl Future<Output = ()>) {
    let draining = watch::Sender::new(());
    tokio::select! {
        () = accept(listener, &node, &draining) => {}
        () = stop => {}
    }
    draining.send_replace(());
    if timeout(DRAIN_TIMEOUT, draining.closed()).await.is_err() {
        log::warn!("{} connections did not end in time, and are cut", draining.receiver_count());
    }
}

/// Each connection holds a receiver of `draining` for as long as it lives.
async fn accept(listener: TcpListener, node: &Arc<Node>, draining: &watch::Sender<()>) {
    let permits = Arc::new(Semaphore::new(system::max_connections()));
    while let Ok(permit) = permits.clone().acquire_owned().await {
        match listener.accept().await {
            Ok((stream, peer)) => {
                let served =
                    connection::serve(stream, peer.ip(), node.clone(), draining.subscribe());
                tokio::spawn(async move {
                    served.await;
                    drop(permit);
                });
            }
            // The client has already gone, which Windows reports as a reset.
            Err(error) if matches!(error.kind(), ConnectionAborted | ConnectionReset) => {}
            Err(error) => {
                log::warn!("cannot accept a connection: {error}");
                sleep(PAUSE_AFTER_FAILURE).await;
            }
        }
    }
}
