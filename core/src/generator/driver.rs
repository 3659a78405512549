//! Who makes the renewal machine's calls: our thread, the caller, or the host's event loop.

use std::cell::Cell;
use std::sync::{Arc, PoisonError};
use std::time::Duration;
use std::{fmt, mem, ptr};

use super::keeper::{Keeper, State};
use super::waiter::Pause;
use crate::error::{BoxError, Result, error, guard};
use crate::lease::{Event, Lease, Leaser, Step};
use crate::platform;
use crate::platform::sync::MutexGuard;

/// After this a close leaves the lease to expire, so that a dead store cannot hold up an exit.
pub(crate) const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

thread_local! {
    /// The keeper whose thread this is. `thread::current` would panic while a thread ends.
    static DRIVEN: Cell<*const Keeper> = const { Cell::new(ptr::null()) };
}

pub(super) enum Driver {
    /// A leaser that may block. The thread runs only while a call is planned.
    Thread(Box<dyn Leaser>),
    /// A leaser that answers at once.
    Inline(Box<dyn Leaser>),
    /// The host asks for each step, and hands in each reply.
    Hosted,
}

impl Driver {
    pub(super) fn for_blocking(leaser: Box<dyn Leaser>) -> Self {
        if platform::HAS_THREADS { Self::Thread(leaser) } else { Self::Inline(leaser) }
    }
}

#[derive(Default)]
pub(super) struct ThreadState {
    handle: Option<platform::Thread>,
    is_running: bool,
    /// Something changed after the thread took its last step.
    is_roused: bool,
}

impl Keeper {
    pub(crate) fn step(&self) -> Step {
        if let Some(step) = self.lock().renewal.untimed_step(&self.sequencer) {
            return step;
        }
        let wall_ms = guard(|| self.settings.clock.exact_ms());
        self.lock().renewal.step(&self.sequencer, wall_ms, platform::monotonic())
    }

    pub(crate) fn reply(&self, reply: Result<Option<Lease>, BoxError>) {
        let mut state = self.lock();
        let event = state.renewal.reply(&self.sequencer, reply, platform::monotonic());
        if matches!(event, None | Some(Event::Leased { .. })) && state.renewal.permit().is_some() {
            state.missed_since = None;
        }
        let has_held = state.renewal.has_held();
        self.announce(&mut state);
        drop(state);
        let leaser = &self.settings.leaser_name;
        match event {
            None => {}
            Some(Event::Leased { worker }) => log::debug!("leased worker {worker} from {leaser}"),
            Some(Event::Lost { worker }) => log::warn!("lost worker {worker} of {leaser}"),
            Some(Event::Failed(error)) if has_held => log::warn!("will try again after {error}"),
            // The caller is told of this one.
            Some(Event::Failed(error)) => log::debug!("no first lease: {error}"),
            Some(Event::NotReleased { worker, error }) => {
                self.warn_unreleased(worker, format_args!("{error}"));
            }
        }
    }

    fn warn_unreleased(&self, worker: u64, reason: fmt::Arguments<'_>) {
        let leaser = &self.settings.leaser_name;
        if self.settings.terms.is_permanent() {
            log::error!(
                "worker {worker} of {leaser} is permanent, and may stay reserved for good; free it \
                 with `snowmint leases release {worker} --force`. It was not released after {reason}"
            );
        } else {
            log::warn!("worker {worker} is left to expire after {reason}");
        }
    }

    /// Makes the calls that are due, if they are the caller's to make.
    pub(super) fn drive_inline(&self) -> bool {
        let Driver::Inline(leaser) = &self.settings.driver else { return false };
        self.make_due_calls(&**leaser);
        true
    }

    /// Gives how long it is until the next call, if one is planned.
    fn make_due_calls(&self, leaser: &dyn Leaser) -> Option<Duration> {
        loop {
            match self.step() {
                Step::Call(call) => self.reply(call.make(leaser)),
                Step::Sleep(duration) => return Some(duration),
                Step::Idle | Step::Done => return None,
            }
        }
    }

    /// Has our thread take another step, and starts it if need be. False if we use no thread.
    pub(super) fn rouse_thread(self: &Arc<Self>, state: &mut State) -> Result<bool> {
        if !matches!(self.settings.driver, Driver::Thread(_)) {
            return Ok(false);
        }
        if !state.thread.is_running {
            let keeper = Arc::clone(self);
            let handle =
                platform::spawn_without_signals(move || keeper.run()).map_err(|cause| {
                    error!(
                        StoreUnavailable,
                        "cannot start the lease's thread: {cause}; allow one more"
                    )
                })?;
            state.thread = ThreadState { handle: Some(handle), is_running: true, is_roused: false };
        } else if !mem::replace(&mut state.thread.is_roused, true) {
            self.changed.notify_all();
        }
        Ok(true)
    }

    fn run(&self) {
        let Driver::Thread(leaser) = &self.settings.driver else { return };
        DRIVEN.set(self);
        loop {
            // Only a logger can panic here. The thread must outlive that, or the lease would end.
            let sleep = guard(|| Ok(self.make_due_calls(&**leaser)));
            let mut state = match sleep.unwrap_or(Some(Duration::ZERO)) {
                Some(duration) => self.wait_while(duration, |state| !state.thread.is_roused),
                None => {
                    let mut state = self.lock();
                    if !state.thread.is_roused {
                        state.thread.is_running = false;
                        return self.announce(&mut state);
                    }
                    state
                }
            };
            state.thread.is_roused = false;
        }
    }

    /// Blocks for `pause`, or until the lease that it waits for has news.
    pub(crate) fn wait(&self, pause: Pause) {
        match pause.version() {
            Some(seen) if platform::HAS_THREADS => {
                drop(self.wait_while(pause.duration(), |state| state.version == seen));
            }
            _ => platform::sleep(pause.duration()),
        }
    }

    fn wait_while(&self, most: Duration, test: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.changed.wait_timeout_while(self.lock(), most, |state| test(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    /// Ends minting, and starts the release without waiting for it.
    pub(crate) fn begin_close(self: &Arc<Self>) {
        let mut state = self.lock();
        self.seal(&mut state);
        let has_no_thread = !state.is_released() && self.rouse_thread(&mut state).is_err();
        let unreleased = if has_no_thread { state.renewal.abandon() } else { Vec::new() };
        drop(state);
        for worker in unreleased {
            self.warn_unreleased(worker, format_args!("a close that could start no thread"));
        }
        self.drive_inline();
    }

    pub(crate) fn is_released(&self) -> bool {
        self.lock().is_released()
    }

    pub(super) fn close(self: &Arc<Self>) {
        self.begin_close();
        // A callback that closes its own generator would wait for itself.
        let is_own_thread = DRIVEN.get() == Arc::as_ptr(self);
        let is_hosted = matches!(self.settings.driver, Driver::Hosted);
        let can_wait = platform::HAS_THREADS
            && !is_own_thread
            && !is_hosted
            && !self.lock().thread.is_abandoned();
        let mut state = match can_wait {
            true => self.wait_while(CLOSE_TIMEOUT, |state| !state.is_released()),
            false => self.lock(),
        };
        let unreleased = state.renewal.abandon();
        let finished = state.thread.handle.take().filter(|_| !state.thread.is_running);
        drop(state);
        if let Some(finished) = finished {
            let _ = finished.join();
        }
        for worker in unreleased {
            self.warn_unreleased(worker, format_args!("a close that its leaser did not answer"));
        }
    }
}

impl ThreadState {
    /// Whether an earlier close has already given up waiting for the thread.
    fn is_abandoned(&self) -> bool {
        self.is_running && self.handle.is_none()
    }
}

impl State {
    fn is_released(&self) -> bool {
        self.renewal.is_done() && !self.thread.is_running
    }
}
