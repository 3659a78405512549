//! What each system needs to replace a file, and to make that durable.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use crate::system;

/// Whether a reader always finds the old file or the new one while a rename replaces it. On
/// Windows it may find neither, or be denied.
pub(crate) const HAS_ATOMIC_RENAME: bool = !cfg!(windows);

/// Long enough for a virus scanner, and well inside the span of a lease on a folder.
const IN_USE_DEADLINE: Duration = Duration::from_secs(1);
const IN_USE_RETRY: Duration = Duration::from_millis(1);

const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;

/// Repeats `open` for a while if another program has the file open and shares it with nobody, as
/// virus scanners, indexers and backups do on Windows.
pub(crate) fn open_when_free<T>(open: impl Fn() -> io::Result<T>) -> io::Result<T> {
    retry_on_windows(&[ERROR_SHARING_VIOLATION], open)
}

/// The same for deleting or replacing a file. There Windows reports a reader as a denial.
pub(crate) fn replace_when_free(replace: impl Fn() -> io::Result<()>) -> io::Result<()> {
    retry_on_windows(&[ERROR_SHARING_VIOLATION, ERROR_ACCESS_DENIED], replace)
}

fn retry_on_windows<T>(codes: &[i32], action: impl Fn() -> io::Result<T>) -> io::Result<T> {
    if !cfg!(windows) {
        return action();
    }
    let is_in_use = |error: &io::Error| error.raw_os_error().is_some_and(|it| codes.contains(&it));
    let deadline = system::monotonic() + IN_USE_DEADLINE;
    loop {
        match action() {
            Err(error) if is_in_use(&error) && system::monotonic() < deadline => {
                system::sleep(IN_USE_RETRY);
            }
            outcome => return outcome,
        }
    }
}

/// Makes it durable that a file was renamed to `path`. On macOS `sync_all` is `F_FULLFSYNC`,
/// which also empties the drive's cache.
pub(crate) fn sync_rename(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(dir) if !cfg!(windows) => File::open(dir)?.sync_all(),
        // Flushing the file writes out NTFS's journal, which holds the rename.
        _ => open_when_free(|| File::options().write(true).open(path))?.sync_all(),
    }
}

/// Makes the name of `folder` durable, and those of the folders above it.
pub(crate) fn sync_ancestors(folder: &Path) -> io::Result<()> {
    // On Windows they are in the journal before the first record's rename.
    if cfg!(windows) {
        return Ok(());
    }
    folder.ancestors().skip(1).try_for_each(|parent| {
        let synced = File::open(parent).and_then(|parent| parent.sync_all());
        synced.or_else(|error| if is_not_ours(&error) { Ok(()) } else { Err(error) })
    })
}

/// We did not create a name in a folder that we cannot open, or that takes no writes.
fn is_not_ours(error: &io::Error) -> bool {
    use ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem, Unsupported};

    // A file system without `F_FULLFSYNC` says so in ways that have no `ErrorKind`.
    #[cfg(target_vendor = "apple")]
    if matches!(error.raw_os_error(), Some(libc::ENOTSUP | libc::ENOTTY)) {
        return true;
    }
    matches!(error.kind(), InvalidInput | PermissionDenied | ReadOnlyFilesystem | Unsupported)
}
