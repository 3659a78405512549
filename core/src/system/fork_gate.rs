//! Keeps a fork out of a file operation.
//!
//! A child shares the `flock` of every descriptor that it inherits. If the parent then exits, as
//! it does to make a daemon, nobody is left to unlock it. So a fork waits for the write to end.

#[cfg(unix)]
pub(crate) use unix::ForkGate;

/// These systems have no fork.
#[cfg(not(unix))]
pub(crate) struct ForkGate;

#[cfg(not(unix))]
impl ForkGate {
    pub(crate) fn shut() -> Self {
        Self
    }
}

#[cfg(unix)]
pub(super) mod unix {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::{Acquire, Release};
    use std::time::Duration;

    use crate::system::sync::{self, AtomicU64};
    use crate::system::{self, library};

    /// A dead disk must not hang the program's forks. Past this, either side goes ahead.
    const PATIENCE: Duration = Duration::from_secs(2);
    const RETRY: Duration = Duration::from_micros(100);

    const WRITE: u64 = 1;
    const FORK: u64 = 1 << 32;

    /// Counts the writes and the forks that are under way. Every processor agrees on the order of
    /// the changes to one word, so a write and a fork cannot both think that they came first.
    #[cfg(not(loom))]
    static UNDER_WAY: AtomicU64 = AtomicU64::new(0);
    #[cfg(loom)]
    loom::lazy_static!(static ref UNDER_WAY: AtomicU64 = AtomicU64::new(0););

    /// While this lives, `fork` waits.
    pub(crate) struct ForkGate(());

    impl ForkGate {
        pub(crate) fn shut() -> Self {
            watch_for_forks();
            let unless_forking = |count| (count < FORK).then_some(count + WRITE);
            if !wait_until(|| UNDER_WAY.fetch_update(Acquire, Acquire, unless_forking).is_ok()) {
                UNDER_WAY.fetch_add(WRITE, Acquire);
            }
            Self(())
        }
    }

    impl Drop for ForkGate {
        fn drop(&mut self) {
            UNDER_WAY.fetch_sub(WRITE, Release);
        }
    }

    pub(in crate::system) extern "C" fn before_fork() {
        UNDER_WAY.fetch_add(FORK, Acquire);
        wait_until(|| UNDER_WAY.load(Acquire).is_multiple_of(FORK));
    }

    /// It may run without [`before_fork`], if the handlers were added during the fork.
    pub(in crate::system) extern "C" fn in_parent() {
        let _ = UNDER_WAY.fetch_update(Release, Acquire, |count| count.checked_sub(FORK));
    }

    extern "C" fn in_child() {
        UNDER_WAY.store(0, Release);
    }

    fn wait_until(condition: impl Fn() -> bool) -> bool {
        let deadline = system::monotonic() + PATIENCE;
        while !condition() {
            if system::monotonic() > deadline {
                return false;
            }
            sync::sleep(RETRY);
        }
        true
    }

    /// Threads that race here each add the handlers, which is harmless.
    fn watch_for_forks() {
        static IS_WATCHING: AtomicBool = AtomicBool::new(false);
        if !IS_WATCHING.load(Acquire) {
            library::keep_loaded();
            // SAFETY: the handlers only use atomics, read a clock and sleep.
            unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
            IS_WATCHING.store(true, Release);
        }
    }
}
