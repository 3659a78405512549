//! Makes the calls that the renewal machine asks for, from the first lease to the last release.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use super::state::{LeaseState, ProcessState};
use crate::error::{BoxError, Result, guard};
use crate::generator::refill::{Lock, Monitor, Refill};
use crate::lease::{Driver, Event, Lease, Step};
use crate::system;

impl Refill for ProcessState {
    type Guarded = LeaseState;

    const JOINS_THREAD: bool = true;

    fn monitor(&self) -> &Monitor<LeaseState> {
        &self.lease
    }

    fn make_due_calls(&self) -> Option<Duration> {
        let (Driver::Thread(leaser) | Driver::Inline(leaser)) = &self.settings.driver else {
            return None;
        };
        loop {
            match self.step() {
                Step::Call(call) => self.reply(call.make(&**leaser)),
                Step::Sleep(duration) => return Some(duration),
                Step::Idle | Step::Done => return None,
            }
        }
    }
}

impl ProcessState {
    /// Has our thread make the calls that are due. False if this leaser gets no thread.
    pub(super) fn make_calls_on_thread(
        self: &Arc<Self>,
        lease: &mut Lock<'_, LeaseState>,
    ) -> Result<bool> {
        match self.settings.driver {
            Driver::Thread(_) => self.wake_thread(lease).map(|()| true),
            Driver::Inline(_) | Driver::External => Ok(false),
        }
    }

    /// Makes the calls that are due on this thread. False if this leaser is not called so.
    pub(super) fn make_calls_inline(&self) -> bool {
        let is_inline = matches!(self.settings.driver, Driver::Inline(_));
        if is_inline {
            self.make_due_calls();
        }
        is_inline
    }

    pub(super) fn step(&self) -> Step {
        if let Some(step) = self.lease.lock().renewal.untimed_step(&self.sequencer) {
            return step;
        }
        let wall_ms = guard(|| self.settings.clock.exact_ms());
        self.lease.lock().renewal.step(&self.sequencer, wall_ms, system::monotonic())
    }

    pub(super) fn reply(&self, reply: Result<Option<Lease>, BoxError>) {
        let mut lease = self.lease.lock();
        let event = lease.renewal.reply(&self.sequencer, reply, system::monotonic());
        if matches!(event, None | Some(Event::Leased { .. })) && lease.renewal.permit().is_some() {
            lease.missed_since = None;
        }
        let has_held = lease.renewal.has_held();
        self.lease.announce(&mut lease);
        drop(lease);
        let leaser = &self.settings.leaser_name;
        match event {
            None => {}
            Some(Event::Leased { worker }) => log::debug!("leased worker {worker} from {leaser}"),
            Some(Event::Lost { worker }) if self.settings.terms.is_permanent() => log::error!(
                "lost worker {worker} of {leaser} while making it permanent; if `snowmint leases \
                 list` shows it as permanent and no process uses it, release it with --force"
            ),
            Some(Event::Lost { worker }) => log::warn!("lost worker {worker} of {leaser}"),
            Some(Event::Failed(error)) if has_held => {
                log::warn!("will try again for a lease, after the error {error}")
            }
            // The caller is told of this one.
            Some(Event::Failed(error)) => log::debug!("no first lease: {error}"),
            Some(Event::NotReleased { worker, error }) => self.warn_unreleased([worker], error),
        }
    }

    /// Rule 4: after this no thread mints, and no late reply changes that.
    pub(super) fn begin_close(self: &Arc<Self>) {
        let mut lease = self.lease.lock();
        self.lease.close(&mut lease);
        lease.renewal.close(&self.sequencer);
        let has_work = !lease.renewal.is_done() || lease.has_thread();
        let has_no_thread = has_work && self.make_calls_on_thread(&mut lease).is_err();
        let unreleased = if has_no_thread { lease.renewal.abandon() } else { Vec::new() };
        drop(lease);
        self.warn_unreleased(unreleased, "a close that could start no thread");
        self.make_calls_inline();
    }

    pub(super) fn is_released(&self) -> bool {
        let lease = self.lease.lock();
        lease.renewal.is_done() && !lease.has_thread()
    }

    pub(super) fn close(self: &Arc<Self>) {
        self.begin_close();
        // Another caller may be in the middle of a call on such a leaser, and goes on to release.
        let is_inline = matches!(self.settings.driver, Driver::Inline(_));
        let is_busy = |lease: &LeaseState| is_inline && !lease.renewal.is_done();
        let unreleased = self.lease.finish(is_busy, |lease| lease.renewal.abandon());
        self.warn_unreleased(unreleased, "a close that its leaser did not answer");
    }

    fn warn_unreleased(&self, workers: impl IntoIterator<Item = u64>, reason: impl Display) {
        let leaser = &self.settings.leaser_name;
        for worker in workers {
            if self.settings.terms.is_permanent() {
                log::error!(
                    "worker {worker} of {leaser} is permanent, and may stay reserved for good; \
                     free it with `snowmint leases release {worker} --force`. It was not released \
                     after {reason}"
                );
            } else {
                log::warn!("worker {worker} is left to expire after {reason}");
            }
        }
    }
}
