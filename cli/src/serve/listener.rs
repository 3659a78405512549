//! Accepts connections until it is told to stop, and then lets their requests end.

use std::io::ErrorKind::{ConnectionAborted, ConnectionReset};
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use super::system::{self, StopSignals};
use super::{Node, connection, grpc, socket};
use crate::report::Failure;

/// The system lowers it to its own limit.
const BACKLOG: u32 = 4096;

/// With the 5 s that a release may take, well inside the 30 s that Kubernetes allows.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);

pub struct Listeners {
    pub http: TcpListener,
    pub grpc: Option<TcpListener>,
}

#[derive(Clone, Copy)]
enum Protocol {
    Http,
    Grpc,
}

/// `flag` is the one that gave the address.
pub fn bind(address: &str, flag: &str) -> Result<TcpListener, Failure> {
    let bound = address.to_socket_addrs().and_then(|mut found| {
        listen_on(found.next().ok_or_else(|| io::Error::other("the name has no address"))?)
    });
    bound.map_err(|cause| match cause.kind() {
        // Not quoted: it may be a leaser's URL, with a password.
        ErrorKind::InvalidInput => {
            let message =
                format!("{flag} is no address and port; write 127.0.0.1:8080, or [::1]:8080");
            snowmint::Error::new(snowmint::Code::InvalidArgument, message).into()
        }
        _ => Failure::System(format!("cannot listen: {cause}; pass another {flag}")),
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

pub async fn serve(listeners: Listeners, node: Arc<Node>, signals: StopSignals) {
    let most = system::max_connections();
    let connections = Connections { node, permits: Arc::new(Semaphore::new(most)) };
    tokio::select! {
        () = connections.accept(&listeners) => {}
        () = connections.node.shutdown.follow(signals) => {}
    }
    let _ = connections.close(listeners.http, Protocol::Http);
    let _ = listeners.grpc.map(|listener| connections.close(listener, Protocol::Grpc));
    if timeout(DRAIN_TIMEOUT, connections.permits.acquire_many(most as u32)).await.is_err() {
        let left = most - connections.permits.available_permits();
        log::warn!("{left} connections did not end in time, and are cut");
    }
}

struct Connections {
    node: Arc<Node>,
    /// A connection of either protocol holds one for as long as it lives.
    permits: Arc<Semaphore>,
}

impl Connections {
    async fn accept(&self, listeners: &Listeners) {
        let on_grpc = async || Some(listeners.grpc.as_ref()?.accept().await);
        while let Ok(permit) = self.permits.clone().acquire_owned().await {
            let (accepted, protocol) = tokio::select! {
                accepted = listeners.http.accept() => (accepted, Protocol::Http),
                Some(accepted) = on_grpc() => (accepted, Protocol::Grpc),
            };
            match accepted {
                Ok((stream, peer)) => self.spawn(stream, peer, protocol, permit),
                // The client has already gone, which Windows reports as a reset.
                Err(error) if matches!(error.kind(), ConnectionAborted | ConnectionReset) => {}
                Err(error) => {
                    log::warn!("cannot accept a connection: {error}");
                    sleep(PAUSE_AFTER_FAILURE).await;
                }
            }
        }
    }

    /// First takes the connections that the kernel has queued, since closing would reset them.
    fn close(&self, listener: TcpListener, protocol: Protocol) -> io::Result<()> {
        let listener = listener.into_std()?;
        for _ in 0..BACKLOG {
            let Ok(permit) = self.permits.clone().try_acquire_owned() else { break };
            let (stream, peer) = listener.accept()?;
            stream.set_nonblocking(true)?;
            self.spawn(TcpStream::from_std(stream)?, peer, protocol, permit);
        }
        Ok(())
    }

    fn spawn(
        &self,
        stream: TcpStream,
        peer: SocketAddr,
        protocol: Protocol,
        permit: OwnedSemaphorePermit,
    ) {
        let node = Arc::clone(&self.node);
        // It fails only on a connection that has ended.
        let _ = stream.set_nodelay(true);
        tokio::spawn(async move {
            let _held = (permit, node.metrics.count_connection());
            match protocol {
                Protocol::Http => connection::serve(stream, peer.ip(), &node).await,
                // Boxed, so that its state adds nothing to that of an HTTP connection.
                Protocol::Grpc => Box::pin(grpc::connection::serve(stream, peer.ip(), &node)).await,
            }
        });
    }
}
