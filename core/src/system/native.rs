//! Clocks, where there is an operating system.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub(crate) use std::thread::sleep;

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
    // Apple works its `CLOCK_MONOTONIC` out from the wall clock, in whole microseconds.
    #[cfg(target_vendor = "apple")]
    const CLOCK: libc::clockid_t = libc::CLOCK_UPTIME_RAW;
    #[cfg(not(target_vendor = "apple"))]
    const CLOCK: libc::clockid_t = libc::CLOCK_MONOTONIC;

    let mut now = std::mem::MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the pointer is valid for the call, and all zeros is a valid `timespec`.
    let now = unsafe {
        libc::clock_gettime(CLOCK, now.as_mut_ptr());
        now.assume_init()
    };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

#[cfg(not(unix))]
pub(crate) fn monotonic() -> Duration {
    static START: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    START.get_or_init(std::time::Instant::now).elapsed()
}
