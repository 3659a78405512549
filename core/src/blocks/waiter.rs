//! How long a call may wait for a block. It never sleeps: each host takes a [`Pause`] in its own way.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::stock::Order;
use super::supply::Supply;
use crate::error::{Result, bail};
use crate::generator::{GRACE, Pause, Poll};
use crate::platform;
use crate::sequencer::Run;

/// The state of one call between its polls.
pub struct Waiter {
    waits_for_store: bool,
    order: Option<Order>,
    /// The supply's version, and when this call first saw it.
    silence: Option<(u64, Duration)>,
}

impl Waiter {
    /// Waits for one attempt to fetch a block.
    pub fn patient() -> Self {
        Self { waits_for_store: true, order: None, silence: None }
    }

    /// For an event loop: starts the attempt, but never waits for it.
    pub fn brief() -> Self {
        Self { waits_for_store: false, ..Self::patient() }
    }

    pub(crate) fn poll(&mut self, supply: &Arc<Supply>, want: usize) -> Result<Poll<Run>> {
        let found = supply.take(want, &mut self.order).and_then(|found| self.judge(supply, found));
        found.inspect_err(|_| (self.order, self.silence) = (None, None))
    }

    pub(crate) fn poll_open(&mut self, supply: &Arc<Supply>) -> Result<Poll<()>> {
        let found = if supply.settings.lazy { Ok(()) } else { supply.find_counter()? };
        self.judge(supply, found)
    }

    fn judge<T>(&mut self, supply: &Supply, found: Result<T, u64>) -> Result<Poll<T>> {
        let version = match found {
            Ok(value) => return Ok(Poll::Ready(value)),
            Err(version) => version,
        };
        if !self.waits_for_store {
            bail!(
                LeaseExpired,
                "no number is in hand, and a block is being fetched; use an asynchronous call, \
                 which waits, or raise `block_size`"
            );
        }
        self.silence.take_if(|(seen, _)| *seen != version);
        let now = platform::monotonic();
        let (_, since) = *self.silence.get_or_insert((version, now));
        let patience = supply.settings.acquire_timeout + GRACE;
        if now - since > patience {
            bail!(
                StoreUnavailable,
                "{} gave no answer within {} ms; check the store, or raise `acquire_timeout_ms`",
                supply.settings.counter.describe(),
                patience.as_millis()
            );
        }
        Ok(Poll::Wait(Pause::for_news(version)))
    }
}

impl fmt::Debug for Waiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Waiter").finish_non_exhaustive()
    }
}
