//! What a `Backfill` has in one process: its claim, or the attempt to make one.

use std::sync::Arc;
use std::time::Duration;

use super::past::Past;
use crate::error::{Error, Result, bail, error, guard};
use crate::generator::refill::{Monitor, Refill};
use crate::generator::wait::{GRACE, Poll, Waiter};
use crate::lease::Terms;
use crate::store::{Store, claim_past};
use crate::system;

/// What a forked child inherits.
pub(super) struct Settings {
    pub(super) store: Box<dyn Store>,
    pub(super) terms: Terms,
}

pub(super) struct ProcessState {
    pub(super) settings: Arc<Settings>,
    pub(super) claim: Monitor<Claim>,
}

pub(super) enum Claim {
    /// There is none, and none is asked for.
    Absent,
    Due,
    UnderWay,
    Failed(Error),
    Held(Past),
}

impl ProcessState {
    pub(super) fn new(settings: Arc<Settings>, is_closed: bool) -> Arc<Self> {
        Arc::new(Self { settings, claim: Monitor::new(Claim::Absent, is_closed) })
    }

    /// The state of a forked child, which must not use its parent's claim. It takes no lock.
    #[cold]
    pub(super) fn for_child(&self) -> Arc<Self> {
        Self::new(Arc::clone(&self.settings), self.claim.is_closed())
    }

    /// Waits for one attempt to claim a worker, unless there is a claim.
    pub(super) fn poll_claim(self: &Arc<Self>, waiter: &mut Waiter) -> Result<Poll<()>> {
        let mut claim = self.claim.lock();
        match &**claim {
            _ if self.claim.is_closed() => return Err(closed()),
            Claim::Held(_) => return Ok(Poll::Ready(())),
            Claim::Failed(error) if waiter.progress().has_waited_for_store => {
                return Err(error.clone());
            }
            Claim::Absent | Claim::Failed(_) => {
                self.wake_thread(&mut claim)?;
                **claim = Claim::Due;
            }
            Claim::Due | Claim::UnderWay => {}
        }
        let limit = self.settings.terms.acquire_timeout + GRACE;
        match waiter.for_store(claim.version(), limit) {
            Some(pause) => Ok(Poll::Wait(pause)),
            None => bail!(
                StoreUnavailable,
                "{} granted no worker within {} ms; check the store, or raise `acquire_timeout_ms`",
                self.settings.store.describe(),
                limit.as_millis()
            ),
        }
    }

    /// Runs `action` under the lock. Only a close takes a claim away once it was granted.
    pub(super) fn with_past<T>(&self, action: impl FnOnce(&mut Past) -> Result<T>) -> Result<T> {
        match &mut **self.claim.lock() {
            Claim::Held(past) => action(past),
            _ => Err(closed()),
        }
    }

    pub(super) fn begin_close(&self) {
        let mut claim = self.claim.lock();
        **claim = Claim::Absent;
        self.claim.close(&mut claim);
    }
}

fn closed() -> Error {
    error!(Closed, "the backfill is closed; open another")
}

impl Refill for ProcessState {
    type Guarded = Claim;

    /// The thread ends with the claim, long before the close.
    const JOINS_THREAD: bool = false;

    fn monitor(&self) -> &Monitor<Claim> {
        &self.claim
    }

    fn make_due_calls(&self) -> Option<Duration> {
        match &mut **self.claim.lock() {
            claim @ Claim::Due => *claim = Claim::UnderWay,
            _ => return None,
        }
        let Settings { store, terms } = &*self.settings;
        let claimed =
            guard(|| Ok(Past::new(terms.layout, &claim_past(&**store, terms, system::wall_ms())?)));
        let mut claim = self.claim.lock();
        if !self.claim.is_closed() {
            **claim = claimed.map_or_else(Claim::Failed, Claim::Held);
        }
        self.claim.announce(&mut claim);
        None
    }
}
