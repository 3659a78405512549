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

#[cfg(all(test, not(loom)))]
mod tests {
    use std::sync::mpsc::{self, Receiver, Sender};
    use std::sync::{Arc, Mutex};
    use std::thread;
    use std::time::Duration;

    use super::super::settings::Settings;
    use super::{BoxError, Driver, Lease, ProcessState};
    use crate::open::LeaserChoice;
    use crate::{LeaseRequest, Leaser, Snowflake, Waiter};

    /// Tells of each call, and grants a lease only when it is let.
    struct Slow {
        calls: Sender<&'static str>,
        may_grant: Mutex<Receiver<()>>,
    }

    impl Leaser for Slow {
        fn acquire(&self, request: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
            self.calls.send("acquire")?;
            self.may_grant.lock().unwrap().recv()?;
            Ok(Some(Lease::new(1, request.now_ms, request.until_ms)))
        }

        fn renew(&self, _: &Lease, _: &LeaseRequest) -> Result<Option<Lease>, BoxError> {
            Ok(None)
        }

        fn release(&self, _: &Lease, _: u64) -> Result<(), BoxError> {
            Ok(self.calls.send("release")?)
        }
    }

    #[test]
    fn a_lease_that_another_caller_is_acquiring_during_a_close_is_released() {
        let ((calls, called), (grant, may_grant)) = (mpsc::channel(), mpsc::channel());
        let ids = Snowflake::builder().start(LeaserChoice::ExternalCustom).unwrap();
        let opened = &ids.state().settings;
        let settings = Settings {
            terms: Arc::clone(&opened.terms),
            clock: opened.clock.clone(),
            driver: Driver::Inline(Box::new(Slow { calls, may_grant: Mutex::new(may_grant) })),
            leaser_name: String::new(),
            skew: None,
            ..**opened
        };
        let state = ProcessState::new(settings, 0);
        thread::scope(|scope| {
            scope.spawn(|| state.poll(1, &mut Waiter::new()).map(drop));
            assert_eq!(called.recv(), Ok("acquire"));
            scope.spawn(|| state.close());
            while !state.lease.is_closed() {
                thread::yield_now();
            }
            // Time for a close that does not wait to forget the call.
            thread::sleep(Duration::from_millis(50));
            grant.send(()).unwrap();
        });
        assert_eq!(called.try_recv(), Ok("release"));
    }
}
