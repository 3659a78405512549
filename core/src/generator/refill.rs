//! The thread that refills a generator from its store, and the lock that it shares with callers.
//!
//! The thread lives only while a call on the store is planned. No user's code and no I/O runs
//! under the lock: not a clock, a leaser or a logger.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, PoisonError};
use std::time::Duration;
use std::{mem, ptr};

use super::wait::Pause;
use crate::error::{Result, error, guard};
use crate::system::sync::{AtomicBool, Condvar, Mutex, MutexGuard};
use crate::system::{self, Thread};

/// After this a close stops waiting, so that a dead store cannot hold up an exit.
pub(crate) const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

thread_local! {
    /// The monitor whose thread this is. `thread::current` would panic while a thread ends.
    static OWN_MONITOR: Cell<*const ()> = const { Cell::new(ptr::null()) };
}

/// A generator's state in one process, which calls on a store keep supplied.
pub(super) trait Refill: Send + Sync + Sized + 'static {
    /// What the lock guards.
    type Guarded;

    /// Whether a close joins the thread. Until then, one that has ended keeps its stack.
    const JOINS_THREAD: bool;

    fn monitor(&self) -> &Monitor<Self::Guarded>;

    /// Makes the calls that are due, and gives the time until the next, if one is planned.
    fn make_due_calls(&self) -> Option<Duration>;

    /// Has the thread call [`Self::make_due_calls`] again, and starts it if need be.
    fn wake_thread(self: &Arc<Self>, lock: &mut Lock<'_, Self::Guarded>) -> Result<()> {
        if let ThreadState::Running { is_woken, .. } = &mut lock.thread {
            if !mem::replace(is_woken, true) {
                self.monitor().changed.notify_all();
            }
            return Ok(());
        }
        let owner = Arc::clone(self);
        let handle = system::spawn_without_signals(move || run(&*owner)).map_err(|cause| {
            error!(
                StoreUnavailable,
                "cannot start a thread: {cause}; raise the limit on this process's threads"
            )
        })?;
        lock.thread = ThreadState::Running { handle: Some(handle), is_woken: false };
        Ok(())
    }
}

fn run<R: Refill>(owner: &R) {
    let monitor = owner.monitor();
    OWN_MONITOR.set(ptr::from_ref(monitor).cast());
    loop {
        // Only a logger can panic here. The thread must outlive that, or the refills would end.
        let next_call = guard(|| Ok(owner.make_due_calls())).unwrap_or(Some(Duration::ZERO));
        let mut lock = match next_call {
            Some(duration) => monitor.wait_while(duration, |shared| !shared.thread.is_woken()),
            None => monitor.lock(),
        };
        let ThreadState::Running { handle, is_woken } = &mut lock.thread else { return };
        if !mem::take(is_woken) && next_call.is_none() {
            lock.thread = ThreadState::Stopped(handle.take().filter(|_| R::JOINS_THREAD));
            return monitor.announce(&mut lock);
        }
    }
}

enum ThreadState {
    /// With the handle of a thread that has ended, until a close joins it.
    Stopped(Option<Thread>),
    Running {
        /// A close that gave up waiting has taken it.
        handle: Option<Thread>,
        /// Something changed after the thread last looked.
        is_woken: bool,
    },
}

impl ThreadState {
    fn is_woken(&self) -> bool {
        matches!(self, Self::Running { is_woken: true, .. })
    }
}

/// A lock around `T`, with a way to wait for a change.
pub(super) struct Monitor<T> {
    shared: Mutex<Shared<T>>,
    changed: Condvar,
    /// Set under the lock, and atomic so that a forked child can read it.
    is_closed: AtomicBool,
}

pub(super) type Lock<'a, T> = MutexGuard<'a, Shared<T>>;

pub(super) struct Shared<T> {
    guarded: T,
    thread: ThreadState,
    /// Rises with each answer of the store and with the close, so that a waiter misses neither.
    version: u64,
}

impl<T> Shared<T> {
    pub(super) fn version(&self) -> u64 {
        self.version
    }

    pub(super) fn has_thread(&self) -> bool {
        matches!(self.thread, ThreadState::Running { .. })
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guarded
    }
}

impl<T> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guarded
    }
}

impl<T> Monitor<T> {
    pub(super) fn new(guarded: T, is_closed: bool) -> Self {
        Self {
            shared: Mutex::new(Shared { guarded, thread: ThreadState::Stopped(None), version: 0 }),
            changed: Condvar::default(),
            is_closed: AtomicBool::new(is_closed),
        }
    }

    pub(super) fn lock(&self) -> Lock<'_, T> {
        // A panic under the lock can lose what the store granted, but never makes more of it.
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn announce(&self, lock: &mut Lock<'_, T>) {
        lock.version += 1;
        self.changed.notify_all();
    }

    /// Blocks for `pause`, or until the answer that it waits for is announced.
    pub(super) fn wait(&self, pause: Pause) {
        match pause.version() {
            Some(seen) if system::HAS_THREADS => {
                drop(self.wait_while(pause.duration(), |shared| shared.version == seen));
            }
            _ => system::sleep(pause.duration()),
        }
    }

    /// For the thread: blocks until it is woken, and gives false after `most` or a close.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn wait_until_woken(&self, most: Duration) -> bool {
        let mut lock = self.wait_while(most, |it| !it.thread.is_woken() && !self.is_closed());
        let ThreadState::Running { is_woken, .. } = &mut lock.thread else { return false };
        mem::take(is_woken)
    }

    fn wait_while(&self, most: Duration, test: impl Fn(&Shared<T>) -> bool) -> Lock<'_, T> {
        let waited = self.changed.wait_timeout_while(self.lock(), most, |shared| test(shared));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Acquire)
    }

    pub(super) fn close(&self, lock: &mut Lock<'_, T>) {
        self.is_closed.store(true, Release);
        self.announce(lock);
    }

    /// After the close: waits a while for the thread to end, and for another caller while it
    /// `is_busy`. Then runs `last` under the lock.
    pub(super) fn finish<R>(
        &self,
        is_busy: impl Fn(&T) -> bool,
        last: impl FnOnce(&mut T) -> R,
    ) -> R {
        // A callback that closes its own generator would wait for itself.
        let is_own_thread = OWN_MONITOR.get() == ptr::from_ref(self).cast();
        let is_awaited = |shared: &Shared<T>| {
            let is_running = matches!(shared.thread, ThreadState::Running { handle: Some(_), .. });
            (is_running && !is_own_thread) || is_busy(shared)
        };
        let mut lock = match system::HAS_THREADS {
            true => self.wait_while(CLOSE_TIMEOUT, is_awaited),
            false => self.lock(),
        };
        let result = last(&mut lock);
        let ended = match &mut lock.thread {
            ThreadState::Stopped(handle) => handle.take(),
            ThreadState::Running { handle, .. } => {
                *handle = None;
                None
            }
        };
        drop(lock);
        if let Some(ended) = ended {
            let _ = ended.join();
        }
        result
    }
}
