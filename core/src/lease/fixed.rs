//! `fixed:7`: a worker that the user vouches for. Nothing is stored, so its only guards are what
//! this process remembers, and a late start.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::{iter, ptr};

use super::{Lease, LeaseRequest, Leaser};
use crate::Layout;
use crate::error::{BoxError, Error, error};
use crate::system::fork;

const NOBODY: u64 = 0;

/// A list that only grows. It has no lock, which a forked child could inherit locked.
static REGISTRATIONS: AtomicPtr<Registration> = AtomicPtr::new(ptr::null_mut());

/// What this process knows of one layout and worker.
struct Registration {
    key: (Layout, u64),
    /// The fork generation of the generator that has it.
    holder: AtomicU64,
    last_used_ms: AtomicU64,
    next: *const Registration,
}

impl Registration {
    fn of(key: (Layout, u64)) -> &'static Self {
        // SAFETY: a published registration is never changed, but for its atomics, and never freed.
        let follow = |registration: *const Self| unsafe { registration.as_ref() };
        loop {
            let head = REGISTRATIONS.load(Acquire);
            let mut known =
                iter::successors(follow(head), |registration| follow(registration.next));
            if let Some(registration) = known.find(|registration| registration.key == key) {
                return registration;
            }
            let (holder, last_used_ms) = (AtomicU64::new(NOBODY), AtomicU64::new(0));
            let registration =
                Box::into_raw(Box::new(Self { key, holder, last_used_ms, next: head }));
            if REGISTRATIONS.compare_exchange(head, registration, AcqRel, Acquire).is_err() {
                // SAFETY: it came from a box just above, and was never published.
                drop(unsafe { Box::from_raw(registration) });
            }
        }
    }
}

pub(crate) struct Fixed {
    pub(crate) layout: Layout,
    pub(crate) worker: u64,
    /// How far the clock may have stepped back over a restart. `None` on an injected clock,
    /// whose times say nothing about those of other generators.
    pub(crate) restart_guard_ms: Option<u64>,
}

impl Fixed {
    fn registration(&self) -> &'static Registration {
        Registration::of((self.layout.stamp(), self.worker))
    }
}

pub(crate) fn already_open(worker: u64) -> Error {
    error!(
        InvalidArgument,
        "fixed:{worker} is already open in this process, and two would repeat IDs; share that \
         generator, or close it first. A module that is loaded twice opens its generator twice"
    )
}

impl Leaser for Fixed {
    fn acquire(&self, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
        let Self { layout, worker, .. } = *self;
        let (registration, generation) = (self.registration(), fork::generation());
        match registration.holder.compare_exchange(NOBODY, generation, AcqRel, Acquire) {
            Ok(_) => {}
            Err(holder) if holder == generation => Err(already_open(worker))?,
            Err(_) => Err(error!(
                Forked,
                "the parent process had fixed:{worker} open at the fork; give each child its own \
                 number, or use `local`"
            ))?,
        }
        let not_before_ms = self.restart_guard_ms.map_or(layout.epoch_ms(), |guard_ms| {
            let guarded_ms = layout.last_ms(layout.tick_at(request.now_ms)) + guard_ms;
            guarded_ms.max(registration.last_used_ms.load(Acquire)) + 1
        });
        Ok(Some(Lease::new(worker, not_before_ms, layout.end_ms())))
    }

    fn renew(&self, lease: &Lease, _: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
        Ok(Some(lease.clone()))
    }

    fn release(&self, _: &Lease, last_used_ms: u64) -> Result<(), BoxError> {
        let registration = self.registration();
        if self.restart_guard_ms.is_some() {
            registration.last_used_ms.fetch_max(last_used_ms, AcqRel);
        }
        registration.holder.store(NOBODY, Release);
        Ok(())
    }

    fn describe(&self) -> String {
        format!("fixed:{}", self.worker)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_that_is_opened_again_after_a_step_back_starts_above_its_last_tick() {
        const T: u64 = 1_718_150_400_000;
        let fixed = Fixed { layout: Layout::default(), worker: 7, restart_guard_ms: Some(5) };
        let acquire = |now_ms| {
            let (workers, namespace, layout) = Default::default();
            let (until_ms, max_clock_skew_ms, max_ahead_ms) = (now_ms, 0, 0);
            let request = LeaseRequest {
                workers,
                now_ms,
                until_ms,
                namespace,
                layout,
                max_clock_skew_ms,
                max_ahead_ms,
            };
            fixed.acquire(&request).unwrap().unwrap()
        };
        let first = acquire(T);
        assert_eq!(first.not_before_ms, T + 6);
        fixed.release(&first, T + 900).unwrap();
        assert_eq!(acquire(T).not_before_ms, T + 901);
    }
}
