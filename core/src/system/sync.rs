//! What a generator's threads share. With `--cfg loom` these are the model checker's.

#[cfg(not(loom))]
pub(crate) use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
#[cfg(not(loom))]
pub(crate) use std::sync::{Condvar, Mutex, MutexGuard};
#[cfg(all(unix, not(loom)))]
pub(crate) use std::thread::sleep;

#[cfg(loom)]
pub(crate) use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
#[cfg(loom)]
pub(crate) use loom::sync::{Mutex, MutexGuard};

/// A microsecond or two. With 8, two threads took twice as long for each ID.
const BACK_OFF_SPINS: u32 = 64;

/// The outcome of a swap on a word that every thread wants. The loser stands aside for a moment,
/// so that the winner keeps the word in its core's cache for many IDs, and not for one.
#[inline(always)]
pub(crate) fn swap_or_back_off(swapped: Result<u64, u64>) -> Option<u64> {
    let back_off = || (0..BACK_OFF_SPINS).for_each(|_| std::hint::spin_loop());
    swapped.inspect_err(|_| back_off()).ok()
}

/// A model has no time, so a sleep only lets the other threads run. Two sleepers could take turns
/// for ever, so after a thread's first few sleeps loom finishes the run in one fair order.
#[cfg(loom)]
pub(crate) fn sleep(_: std::time::Duration) {
    const EXPLORED_SLEEPS: u32 = 2;
    loom::thread_local!(static SLEEPS: std::cell::Cell<u32> = std::cell::Cell::new(0));
    if SLEEPS.with(|sleeps| sleeps.replace(sleeps.get() + 1)) >= EXPLORED_SLEEPS {
        loom::skip_branch();
    }
    loom::thread::yield_now();
}

/// A model has no time, so each wait times out at once.
#[cfg(loom)]
#[derive(Default)]
pub(crate) struct Condvar(());

#[cfg(loom)]
impl Condvar {
    pub(crate) fn notify_all(&self) {}

    pub(crate) fn wait_timeout_while<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        _: std::time::Duration,
        _: impl FnMut(&mut T) -> bool,
    ) -> std::sync::LockResult<(MutexGuard<'a, T>, ())> {
        Ok((guard, ()))
    }
}
