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
mod unix {
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::atomic::{AtomicBool, AtomicUsize};
    use std::time::Duration;

    use crate::system;

    /// A dead disk must not hang the program's forks. Past this, either side goes ahead.
    const PATIENCE: Duration = Duration::from_secs(2);
    const RETRY: Duration = Duration::from_micros(100);

    static WRITES: AtomicUsize = AtomicUsize::new(0);
    static FORKS: AtomicUsize = AtomicUsize::new(0);

    /// While this lives, `fork` waits.
    pub(crate) struct ForkGate(());

    impl ForkGate {
        pub(crate) fn shut() -> Self {
            watch_for_forks();
            // Each side shows itself before it looks for the other, and the write gives way.
            let has_entered = wait_until(|| {
                WRITES.fetch_add(1, SeqCst);
                let is_clear = FORKS.load(SeqCst) == 0;
                WRITES.fetch_sub((!is_clear).into(), SeqCst);
                is_clear
            });
            WRITES.fetch_add((!has_entered).into(), SeqCst);
            Self(())
        }
    }

    impl Drop for ForkGate {
        fn drop(&mut self) {
            WRITES.fetch_sub(1, SeqCst);
        }
    }

    fn wait_until(condition: impl Fn() -> bool) -> bool {
        let deadline = system::monotonic() + PATIENCE;
        while !condition() {
            if system::monotonic() > deadline {
                return false;
            }
            system::sleep(RETRY);
        }
        true
    }

    /// Threads that race here each add the handlers, which is harmless.
    fn watch_for_forks() {
        static IS_WATCHING: AtomicBool = AtomicBool::new(false);
        extern "C" fn before() {
            FORKS.fetch_add(1, SeqCst);
            wait_until(|| WRITES.load(SeqCst) == 0);
        }
        extern "C" fn in_parent() {
            let _ = FORKS.fetch_update(SeqCst, SeqCst, |forks| forks.checked_sub(1));
        }
        extern "C" fn in_child() {
            FORKS.store(0, SeqCst);
            WRITES.store(0, SeqCst);
        }
        if !IS_WATCHING.load(SeqCst) {
            // SAFETY: the handlers only use atomics, read a clock and sleep.
            unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
            IS_WATCHING.store(true, SeqCst);
        }
    }
}
