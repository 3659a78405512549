//! What a generator's threads share. With `--cfg loom` these are the model checker's.

#[cfg(not(loom))]
pub(crate) use std::sync::atomic::{AtomicBool, AtomicU64};
#[cfg(not(loom))]
pub(crate) use std::sync::{Condvar, Mutex, MutexGuard};

#[cfg(loom)]
pub(crate) use loom::sync::atomic::{AtomicBool, AtomicU64};
#[cfg(loom)]
pub(crate) use loom::sync::{Mutex, MutexGuard};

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
