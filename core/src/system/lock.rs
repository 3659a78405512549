//! A lock between processes: `flock` on Unix, and `LockFileEx` on Windows.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use crate::system::{self, disk};

/// A process that was stopped while it wrote blocks one worker, and nobody for long.
const LOCK_DEADLINE: Duration = Duration::from_millis(250);
const LOCK_RETRY: Duration = Duration::from_millis(1);

/// Held on a file that is never renamed or deleted.
pub(crate) struct Lock(File);

impl Lock {
    /// `None` if another process keeps it past the deadline.
    pub(crate) fn take(path: &Path) -> io::Result<Option<Self>> {
        let create = || File::options().write(true).create(true).truncate(false).open(path);
        let file = match disk::open_when_free(create) {
            // Another user's lock file can be locked through a descriptor for reading.
            Err(denied) if denied.kind() == ErrorKind::PermissionDenied => {
                File::open(path).map_err(|_| denied)?
            }
            opened => opened?,
        };
        let deadline = system::monotonic() + LOCK_DEADLINE;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if system::monotonic() > deadline => {
                    return Ok(None);
                }
                Err(TryLockError::WouldBlock) => system::sleep(LOCK_RETRY),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that was forked meanwhile shares the descriptor.
        let _ = self.0.unlock();
    }
}
