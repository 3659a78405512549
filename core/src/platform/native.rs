//! Clocks and threads, where there is an operating system.

use std::thread::JoinHandle;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub(crate) use std::thread::sleep;

/// A user's callbacks run on our thread, and an interpreter expects a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

/// Time since 1970. A clock that is set before then reads 0.
pub(crate) fn wall() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

pub(crate) fn wall_ms() -> u64 {
    wall().as_millis() as u64
}

/// Time since some fixed moment. It never steps.
#[cfg(unix)]
pub(crate) fn monotonic() -> Duration {
    let mut now = std::mem::MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the pointer is valid for the call, and all zeros is a valid `timespec`.
    let now = unsafe {
        libc::clock_gettime(libc::CLOCK_MONOTONIC, now.as_mut_ptr());
        now.assume_init()
    };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

#[cfg(not(unix))]
pub(crate) fn monotonic() -> Duration {
    static START: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    START.get_or_init(std::time::Instant::now).elapsed()
}

/// Starts a thread that never takes a signal meant for the host program.
pub fn spawn_without_signals(
    body: impl FnOnce() + Send + 'static,
) -> std::io::Result<JoinHandle<()>> {
    // A thread inherits its creator's mask. Blocking from inside would leave a gap.
    #[cfg(unix)]
    let _blocked = BlockedSignals::new();
    std::thread::Builder::new().name("snowmint".into()).stack_size(STACK_BYTES).spawn(body)
}

#[cfg(unix)]
struct BlockedSignals {
    before: libc::sigset_t,
}

#[cfg(unix)]
impl BlockedSignals {
    fn new() -> Self {
        // SAFETY: all zeros is a valid `sigset_t`, and both pointers are valid for the calls.
        unsafe {
            let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
            Self { before }
        }
    }
}

#[cfg(unix)]
impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: `before` is the mask that the system gave us, and the old one may be NULL.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.before, std::ptr::null_mut()) };
    }
}
