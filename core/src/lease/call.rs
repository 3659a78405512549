//! What the renewal machine asks of whoever drives it.

use std::time::Duration;

use super::{Lease, LeaseRequest, Leaser};
use crate::error::{BoxError, guard};

/// The driver's next move.
#[derive(Debug)]
pub enum Step {
    /// Make this call, and hand in its reply.
    Call(Call),
    /// Ask again after this long.
    Sleep(Duration),
    /// Nothing is planned. Ask again after a reply, or when a caller wants a lease.
    Idle,
    /// Closed, with nothing left to release.
    Done,
}

/// A call on a leaser.
#[derive(Clone, Debug)]
pub enum Call {
    /// [`Leaser::acquire`].
    Acquire(LeaseRequest),
    /// [`Leaser::renew`].
    Renew(Lease, LeaseRequest),
    /// [`Leaser::release`], whose reply is `None`.
    Release(Lease, u64),
}

impl Call {
    /// Never panics, so that a bug in a leaser cannot end the renewals.
    pub(crate) fn make(&self, leaser: &dyn Leaser) -> Result<Option<Lease>, BoxError> {
        guard(|| {
            Ok(match self {
                Self::Acquire(request) => leaser.acquire(request),
                Self::Renew(lease, request) => leaser.renew(lease, request),
                Self::Release(lease, used_ms) => leaser.release(lease, *used_ms).map(|()| None),
            })
        })?
    }
}
