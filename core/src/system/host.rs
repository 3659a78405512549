//! What the machine calls itself, and where it keeps a user's state.

use std::path::PathBuf;

use crate::error::{Result, error};

pub(crate) const STATE_DIR_VARIABLE: &str = "SNOWMINT_STATE_DIR";

/// A `file:` URL that this system takes, for messages.
pub(crate) const EXAMPLE_URL: &str =
    if cfg!(windows) { "file:///C:/ProgramData/ids" } else { "file:///var/lib/ids" };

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
        #[cfg(windows)]
        warn_of_private_copy();
        return absolute(variable("LOCALAPPDATA"));
    }
    let in_home =
        if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    absolute(variable("XDG_STATE_HOME"))
        .or_else(|| Some(absolute(std::env::home_dir())?.join(in_home)))
}

/// Windows sends what a packaged app creates under `AppData` to a private folder, in silence.
#[cfg(windows)]
fn warn_of_private_copy() {
    use windows_sys::Win32::Foundation::ERROR_INSUFFICIENT_BUFFER;
    use windows_sys::Win32::Storage::Packaging::Appx::GetCurrentPackageFullName;

    // SAFETY: with a length of 0 the name is not written.
    let status = unsafe { GetCurrentPackageFullName(&mut 0, std::ptr::null_mut()) };
    if status == ERROR_INSUFFICIENT_BUFFER {
        log::warn!(
            "this program is a packaged app, as Python from the Microsoft Store is, so its `local` \
             pool may be hidden from other programs, and two pools repeat IDs; set \
             {STATE_DIR_VARIABLE} to one folder outside AppData for all your generators"
        );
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
