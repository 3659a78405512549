//! The two steps of a node's end. First it only says that it is not ready, so that load balancers
//! turn away. Then it drains: it closes its ports, and lets open requests end.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use snowmint::{Code, Error};
use tokio::sync::watch;
use tokio::time::timeout;

use super::system::StopSignals;
use crate::report;

/// How long a draining node waits for a client that has no request open, or for a stream's reader.
pub const GRACE: Duration = Duration::from_secs(1);

pub struct Shutdown {
    delay: Duration,
    has_begun: AtomicBool,
    is_draining: watch::Sender<bool>,
}

impl Shutdown {
    pub fn new(delay: Duration) -> Self {
        Self { delay, has_begun: false.into(), is_draining: watch::Sender::new(false) }
    }

    /// Ends when the node is to drain. A second signal cuts the delay short.
    pub async fn follow(&self, mut signals: StopSignals) {
        signals.next().await;
        self.has_begun.store(true, Relaxed);
        if !self.delay.is_zero() {
            let delay_ms = self.delay.as_millis();
            let message =
                format!("this node is no longer ready, and serves for {delay_ms} ms more");
            report::inform("shutdown", message);
            let _ = timeout(self.delay, signals.next()).await;
        }
        self.is_draining.send_replace(true);
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Relaxed)
    }

    pub fn is_draining(&self) -> bool {
        *self.is_draining.borrow()
    }

    pub async fn until_draining(&self) {
        let _ = self.is_draining.subscribe().wait_for(|is_draining| *is_draining).await;
    }
}

pub fn error() -> Error {
    Error::new(Code::Closed, "this node is shutting down; use another")
}
