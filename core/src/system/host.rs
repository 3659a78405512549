//! What the machine calls itself, and where it keeps a user's state.

use std::path::{Path, PathBuf};

use crate::error::{Result, error};

pub(crate) const STATE_DIR_VARIABLE: &str = "SNOWMINT_STATE_DIR";

/// The folder of the `local` pool, as an absolute path. Never a temporary one: a cleaner would
/// take the restart guard with it.
pub(crate) fn state_dir() -> Result<PathBuf> {
    let dir = variable(STATE_DIR_VARIABLE).or_else(|| Some(user_state_dir()?.join("snowmint")));
    dir.and_then(|dir| std::path::absolute(dir).ok()).ok_or_else(|| {
        let advice = advice_on_folders(STATE_DIR_VARIABLE);
        error!(StoreUnavailable, "this user has no state folder; {advice}")
    })
}

/// For a user whose folder cannot be used, and who would otherwise reach for `/tmp`.
pub(crate) fn advice_on_folders(setting: &str) -> String {
    format!(
        "use a store on the network. Each folder is a pool of its own, and two pools repeat IDs, \
         so set {setting} only to a lasting, writable folder that all your generators share, and \
         never to a temporary one"
    )
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn user_state_dir() -> Option<PathBuf> {
    let absolute = |dir: Option<PathBuf>| dir.filter(|dir| dir.is_absolute());
    if cfg!(windows) {
        return absolute(variable("LOCALAPPDATA"));
    }
    let in_home =
        if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    absolute(variable("XDG_STATE_HOME"))
        .or_else(|| Some(absolute(std::env::home_dir())?.join(in_home)))
}

/// Makes the names in `dir` durable.
pub(crate) fn sync_dir(dir: &Path) -> std::io::Result<()> {
    // Windows cannot open a folder this way, and journals its names.
    if cfg!(windows) { Ok(()) } else { std::fs::File::open(dir)?.sync_all() }
}

/// Makes it durable that a file was renamed to `path`.
pub(crate) fn sync_rename(path: &Path) -> std::io::Result<()> {
    match path.parent() {
        Some(dir) if !cfg!(windows) => sync_dir(dir),
        // Flushing the file writes out the journal, which holds the rename.
        _ => std::fs::File::options().write(true).open(path)?.sync_all(),
    }
}

#[cfg(unix)]
pub(crate) fn name() -> String {
    let mut buffer = [0u8; 256];
    // SAFETY: the length passed is less than the buffer's.
    unsafe { libc::gethostname(buffer.as_mut_ptr().cast(), buffer.len() - 1) };
    let name = buffer.split(|byte| *byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(name).into_owned()
}

#[cfg(not(unix))]
pub(crate) fn name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// The path of a `file:` URL, from its decoded bytes.
#[cfg(unix)]
pub(crate) fn path_from_url(bytes: Vec<u8>) -> PathBuf {
    <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into()
}

/// The path of a `file:` URL, whose first slash comes before the drive.
#[cfg(not(unix))]
pub(crate) fn path_from_url(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(bytes.strip_prefix(b"/").unwrap_or(&bytes)).into_owned().into()
}
