//! A store in a folder. It keeps no descriptor or lock between calls, so a daemon may close them
//! all. Its names and its locking are part of the stored format.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use crate::error::{BoxError, Error, Result, bail, error};
use crate::store::{Entry, Key, Session, Store};
use crate::system::fork_gate::ForkGate;
use crate::system::lock::Lock;
use crate::system::{self, disk, host};

/// Enough of a file to tell that it is too long for a record.
const MAX_READ_BYTES: u64 = crate::text::MAX_PARSED_BYTES as u64 + 1;

/// The extension of a record's lock file.
const LOCK: &str = "lock";

const ESCAPED_IN_URL: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'?');

pub(crate) struct FileStore {
    root: PathBuf,
    /// What names the folder, for the user who must choose another.
    setting: &'static str,
}

impl FileStore {
    pub(crate) fn local() -> Result<Self> {
        Ok(Self { root: host::state_dir()?, setting: host::STATE_DIR_VARIABLE })
    }

    /// From what follows `file:` in a URL.
    pub(crate) fn from_url(url: &str) -> Result<Self> {
        let path = url.strip_prefix("//").unwrap_or(url);
        let path =
            path.strip_prefix("localhost").filter(|path| path.starts_with('/')).unwrap_or(path);
        let root = host::path_from_url(percent_decode_str(path).collect());
        let is_plain = !path.contains('?') && !root.as_os_str().as_encoded_bytes().contains(&0);
        if !root.is_absolute() || !is_plain {
            bail!(
                InvalidArgument,
                "a file leaser needs an absolute folder and takes no options; write {}, with three \
                 slashes, and %3F for a question mark",
                host::EXAMPLE_URL
            );
        }
        Ok(Self { root, setting: "the leaser" })
    }

    /// As in [`Key::namespace`].
    pub(crate) fn namespaces(&self) -> io::Result<Vec<String>> {
        let entries = entries_in(&self.root)?;
        Ok(entries.iter().filter_map(|it| Some(it.name.strip_prefix("ns-")?.to_owned())).collect())
    }

    pub(crate) fn folder(&self, namespace: &str) -> PathBuf {
        self.root.join(format!("ns-{namespace}"))
    }

    fn path(&self, key: Key<'_>) -> PathBuf {
        self.folder(key.namespace).join(key.name)
    }

    pub(crate) fn failure(&self, action: &str, path: &Path, cause: io::Error) -> Error {
        let remedy = match cause.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some space for the folder",
            _ if cfg!(windows) => {
                "make the folder readable and writable, and close what holds its files open"
            }
            _ => "make the folder readable and writable",
        };
        let advice = host::advice_on_folders(self.setting);
        error!(StoreUnavailable, "cannot {action} {path:?}: {cause}; {remedy}, or {advice}")
            .with_source(cause)
    }
}

impl Store for FileStore {
    fn session(&self) -> Result<Box<dyn Session + '_>, BoxError> {
        Ok(Box::new(self))
    }

    fn fork_safe(&self) -> bool {
        true
    }

    fn describe(&self) -> String {
        let path = self.root.as_os_str().as_encoded_bytes();
        format!("file://{}", percent_encode(path, ESCAPED_IN_URL))
    }
}

impl Session for &FileStore {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        let path = self.path(key);
        Ok(read_unlocked(&path).map_err(|cause| self.failure("read", &path, cause))?)
    }

    /// Only names, so that a file which cannot be read hides no other.
    fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
        let folder = self.folder(namespace);
        Ok(entries_in(&folder).map_err(|cause| self.failure("list", &folder, cause))?)
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        let (folder, path) = (self.folder(key.namespace), self.path(key));
        if old.is_none() && key.may_create_namespace {
            create_durably(&folder).map_err(|cause| self.failure("create", &folder, cause))?;
        }
        Ok(swap(&path, old, new).map_err(|cause| self.failure("write", &path, cause))?)
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        let now_ms = system::wall_ms();
        Ok(now_ms..=now_ms)
    }
}

fn absent_as_none<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// A record is replaced in one step, so one that can be read is whole. Where a rename can hide it
/// for a moment, only a second look under the lock shows that it is absent or denied.
fn read_unlocked(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let (found, lock_file) = (read(path), path.with_extension(LOCK));
    if disk::HAS_ATOMIC_RENAME || matches!(found, Ok(Some(_))) || !lock_file.exists() {
        return found;
    }
    let _lock = Lock::take(&lock_file)?.ok_or(ErrorKind::TimedOut)?;
    read(path)
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let opened = disk::open_when_free(|| File::open(path));
    let Some(file) = absent_as_none(opened)? else { return Ok(None) };
    let mut bytes = Vec::new();
    file.take(MAX_READ_BYTES).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

fn entries_in(folder: &Path) -> io::Result<Vec<Entry>> {
    let mut names = BTreeSet::new();
    for file in absent_as_none(fs::read_dir(folder))?.into_iter().flatten() {
        let mut name = PathBuf::from(file?.file_name());
        // A listing can miss a record that is being replaced, but never its lock file.
        if name.extension() == Some(LOCK.as_ref()) {
            name.set_extension("");
        }
        names.extend(name.to_str().map(str::to_owned));
    }
    Ok(names.into_iter().map(Entry::without_value).collect())
}

/// A record is only as durable as the names of the folders above it.
fn create_durably(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    disk::sync_ancestors(folder)
}

fn swap(path: &Path, expected: Option<&[u8]>, value: &[u8]) -> io::Result<bool> {
    let _gate = ForkGate::shut();
    let Some(_lock) = Lock::take(&path.with_extension(LOCK))? else { return Ok(false) };
    if read(path)?.as_deref() != expected {
        return Ok(false);
    }
    let draft = path.with_extension("tmp");
    let rename = |()| disk::replace_when_free(|| fs::rename(&draft, path));
    disk::replace_when_free(|| write_new(&draft, value)).and_then(rename).inspect_err(|_| {
        let _ = fs::remove_file(&draft);
    })?;
    disk::sync_rename(path)?;
    Ok(true)
}

/// Never writes through what a crash, or another user, left at `path`.
fn write_new(path: &Path, value: &[u8]) -> io::Result<()> {
    absent_as_none(fs::remove_file(path))?;
    let mut file = File::create_new(path)?;
    file.write_all(value)?;
    file.sync_all()
}
