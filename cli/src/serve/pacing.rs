//! Holds a body's next chunk back until the socket has taken the last one.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use hyper::body::Bytes;
use tokio::sync::oneshot;

use super::connection::Client;

#[derive(Default)]
pub struct Pacing {
    /// Ends when the socket has taken the last chunk.
    last_sent: Option<oneshot::Receiver<()>>,
}

impl Pacing {
    pub fn poll_sent(&mut self, client: &Client, context: &mut Context<'_>) -> Poll<()> {
        if let Some(last_sent) = &mut self.last_sent {
            let _ = ready!(Pin::new(last_sent).poll(context));
            self.last_sent = None;
            // A client that reads slowly has not stalled.
            client.restart_timeout(Instant::now());
        }
        Poll::Ready(())
    }

    /// Makes `bytes` the chunk that `poll_sent` waits for.
    pub fn track(&mut self, bytes: Bytes) -> Bytes {
        let (_sent, last_sent) = oneshot::channel();
        self.last_sent = Some(last_sent);
        Bytes::from_owner(Chunk { bytes, _sent })
    }
}

/// hyper drops it once it is written, which closes the channel.
struct Chunk {
    bytes: Bytes,
    _sent: oneshot::Sender<()>,
}

impl AsRef<[u8]> for Chunk {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
