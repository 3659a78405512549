//! What differs between systems: signals, the allocator, and the limit on open files.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(not(unix))]
use tokio::signal::windows;

/// More would only queue for the same few cores, at some 20 kB each.
const MAX_CONNECTIONS: usize = 16_384;

/// SIGTERM and SIGINT.
#[cfg(unix)]
pub struct StopSignals(Signal, Signal);

#[cfg(unix)]
impl StopSignals {
    /// They are caught from this call on.
    pub fn catch() -> io::Result<Self> {
        Ok(Self(signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?))
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}

/// Ctrl+C, the Ctrl+Break that supervisors send, the closing of the console, and the stop of the
/// machine or the container.
#[cfg(not(unix))]
pub struct StopSignals(
    windows::CtrlC,
    windows::CtrlBreak,
    windows::CtrlClose,
    windows::CtrlShutdown,
);

#[cfg(not(unix))]
impl StopSignals {
    pub fn catch() -> io::Result<Self> {
        use windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};

        Ok(Self(ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?))
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
            _ = self.2.recv() => {}
            _ = self.3.recv() => {}
        }
    }
}

/// glibc gives each thread a heap, and each keeps the most that it ever held, so memory would grow
/// with every wave of connections. What a request allocates comes from its thread's cache anyway.
pub fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes no pointer.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Raises the limit on open files as far as is needed and allowed. Some are kept back: without
/// one the lease could not be renewed.
#[cfg(unix)]
pub fn max_connections() -> usize {
    const RESERVED_FILES: usize = 256;
    /// macOS may refuse more than its `OPEN_MAX` whatever the hard limit, and then leaves 256.
    const WANTED_FILES: usize =
        if cfg!(target_os = "macos") { 10_240 } else { MAX_CONNECTIONS + RESERVED_FILES };

    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls get a pointer to a live `rlimit`, and keep none.
    let files = unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) != 0 {
            return MAX_CONNECTIONS;
        }
        let wanted = limit.rlim_max.min(WANTED_FILES as libc::rlim_t);
        let raised = libc::rlimit { rlim_cur: wanted.max(limit.rlim_cur), ..limit };
        if libc::setrlimit(libc::RLIMIT_NOFILE, &raised) == 0 { raised } else { limit }.rlim_cur
    };
    let files = usize::try_from(files).unwrap_or(usize::MAX);
    (files - RESERVED_FILES.min(files / 2)).min(MAX_CONNECTIONS)
}

#[cfg(not(unix))]
pub fn max_connections() -> usize {
    MAX_CONNECTIONS
}
