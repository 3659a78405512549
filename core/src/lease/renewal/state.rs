//! The states of a lease, and what is known of one that is held.

use std::mem;
use std::time::Duration;

use crate::lease::Lease;
use crate::lease::schedule::Due;

#[cfg_attr(test, derive(Clone))]
pub(super) enum State {
    /// Nobody has asked for an ID yet.
    Unused,
    /// There is no lease.
    Acquiring {
        due: Due,
    },
    /// The lease is to be permanent, and the first renewal that would make it so has no answer yet.
    Extending(Held),
    /// A span that reaches the layout's end needs no `renewal`.
    Holding {
        held: Held,
        renewal: Option<Due>,
    },
    /// The span has ended and could not be renewed, so the next call asks for any worker.
    Replacing(Held),
    /// Closed. The lease is released once no call is under way, since a reply may change it.
    Releasing(Held),
    Closed,
}

#[cfg_attr(test, derive(Clone))]
pub(super) struct Held {
    pub(super) lease: Lease,
    /// The first and the last tick that lie wholly inside the span.
    pub(super) ticks: (u64, u64),
    /// Later than every tick that the generator used under another lease.
    pub(super) floor_tick: u64,
    pub(super) acquired_at: Duration,
    /// The clock's highest reading in a request for this lease.
    pub(super) asked_ms: u64,
    /// How far ahead of the clock this span lets the generator run.
    pub(super) ahead_ms: u64,
}

impl State {
    /// To try again at `due`: to renew `held`, or else to acquire.
    pub(super) fn retrying(held: Option<Held>, due: Due) -> Self {
        held.map_or(Self::Acquiring { due }, |held| Self::Holding { held, renewal: Some(due) })
    }

    /// When the next acquisition or renewal is to be made, if one is planned.
    pub(super) fn due(&self) -> Option<Due> {
        match self {
            Self::Acquiring { due } => Some(*due),
            Self::Holding { renewal, .. } => *renewal,
            Self::Extending(_) | Self::Replacing(_) => Some(Due::AT_ONCE),
            Self::Unused | Self::Releasing(_) | Self::Closed => None,
        }
    }

    /// The lease whose span may be stamped.
    pub(super) fn usable(&self) -> Option<&Held> {
        match self {
            Self::Holding { held, .. } | Self::Replacing(held) => Some(held),
            _ => None,
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(self, Self::Releasing(_) | Self::Closed)
    }

    pub(super) fn close(&mut self) {
        *self = self.take_held().map_or(Self::Closed, Self::Releasing);
    }

    /// Takes the lease out, and leaves [`Self::Closed`] until the caller sets the next state.
    pub(super) fn take_held(&mut self) -> Option<Held> {
        match mem::replace(self, Self::Closed) {
            Self::Extending(held)
            | Self::Holding { held, .. }
            | Self::Replacing(held)
            | Self::Releasing(held) => Some(held),
            Self::Unused | Self::Acquiring { .. } | Self::Closed => None,
        }
    }

    #[cfg(test)]
    pub(super) fn held_mut(&mut self) -> Option<&mut Held> {
        match self {
            Self::Extending(held)
            | Self::Holding { held, .. }
            | Self::Replacing(held)
            | Self::Releasing(held) => Some(held),
            Self::Unused | Self::Acquiring { .. } | Self::Closed => None,
        }
    }
}
