//! What a folder is kept on, and so how long it lasts.

use std::io;
use std::path::{Path, PathBuf};

const IN_MEMORY: [&str; 3] = ["tmpfs", "ramfs", "devtmpfs"];
const LAYERED: [&str; 3] = ["overlay", "fuse.fuse-overlayfs", "aufs"];
const REMOTE: [&str; 9] =
    ["nfs", "nfs4", "cifs", "smb3", "9p", "virtiofs", "ceph", "lustre", "fuse"];

/// What a folder is kept on.
#[derive(Debug, PartialEq)]
pub(crate) enum Medium {
    Memory,
    /// The writable layer over a container's image.
    ContainerLayer,
    /// A Kubernetes `emptyDir`.
    PodVolume,
    /// The root of what looks like a container. That of a system container does last.
    ContainerRoot,
    /// Layers that are mounted below the root. The writable one may be on any medium, or in a
    /// sandbox that discards it, and its path need not be one of this mount namespace.
    Overlay,
    /// A network file system, or one in user space.
    Remote(String),
    Disk(String),
}

/// The nearest folder at or above `folder` that exists, without links.
pub(crate) fn nearest_existing(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find_map(|folder| folder.canonicalize().ok())
}

/// `None` on a system that does not tell. `folder` has no links.
pub(crate) fn medium_of(folder: &Path) -> Option<Medium> {
    let mounts = std::fs::read("/proc/self/mountinfo").ok()?;
    medium_among(&String::from_utf8_lossy(&mounts), folder, is_container())
}

/// Whether a system's cleaner may empty `folder`, which has no links.
pub(crate) fn is_temporary(folder: &Path) -> bool {
    let known = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
    known.iter().filter_map(|known| known.canonicalize().ok()).any(|it| folder.starts_with(it))
}

/// Fails as a write in `folder` would, without making one.
#[cfg(unix)]
pub(crate) fn check_writable(folder: &Path) -> io::Result<()> {
    let path = std::ffi::CString::new(folder.as_os_str().as_encoded_bytes())?;
    // SAFETY: the pointer is to a string that outlives the call.
    match unsafe { libc::access(path.as_ptr(), libc::W_OK | libc::X_OK) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Windows tells only by a write.
#[cfg(not(unix))]
pub(crate) fn check_writable(_folder: &Path) -> io::Result<()> {
    Ok(())
}

/// The traces of Docker, Podman, systemd-nspawn, LXC and Kubernetes.
fn is_container() -> bool {
    ["/.dockerenv", "/run/.containerenv"].iter().any(|file| Path::new(file).exists())
        || ["container", "KUBERNETES_SERVICE_HOST"].iter().any(|it| std::env::var_os(it).is_some())
}

/// One line of `mountinfo`.
struct Mount<'a> {
    /// The folder of its file system that it shows.
    source: &'a str,
    point: PathBuf,
    kind: &'a str,
}

impl<'a> Mount<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (head, tail) = line.split_once(" - ")?;
        let mut fields = head.split(' ').skip(3);
        let (source, point) = (fields.next()?, fields.next()?);
        let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
        let point =
            escapes.iter().fold(point.to_owned(), |text, (from, to)| text.replace(from, to));
        Some(Self { source, point: point.into(), kind: tail.split(' ').next()? })
    }
}

fn medium_among(mountinfo: &str, folder: &Path, is_container: bool) -> Option<Medium> {
    let mounts = mountinfo.lines().filter_map(Mount::parse);
    // Of several at one point the last is on top, and `max_by_key` gives the last.
    let Mount { source, point, kind } = mounts
        .filter(|mount| folder.starts_with(&mount.point))
        .max_by_key(|mount| mount.point.components().count())?;
    let is_root = point == Path::new("/");
    Some(match kind {
        _ if IN_MEMORY.contains(&kind) => Medium::Memory,
        _ if is_root && LAYERED.contains(&kind) => Medium::ContainerLayer,
        _ if source.contains("/kubernetes.io~empty-dir/") => Medium::PodVolume,
        _ if LAYERED.contains(&kind) => Medium::Overlay,
        _ if is_root && is_container => Medium::ContainerRoot,
        _ if REMOTE.contains(&kind) || kind.starts_with("fuse.") => Medium::Remote(kind.to_owned()),
        _ => Medium::Disk(kind.to_owned()),
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const POD: &str = "\
        1 0 0:50 / / rw,relatime master:7 - overlay overlay rw,lowerdir=/a,upperdir=/b\n\
        2 1 8:1 /var/lib/kubelet/pods/7/volumes/kubernetes.io~empty-dir/ids /scratch rw - ext4 /dev/sda1 rw\n\
        3 1 8:16 / /var/lib/my\\040ids rw shared:2 master:3 - xfs /dev/sdb rw\n\
        4 1 0:60 / /shared rw - nfs4 files:/ids rw\n\
        5 1 8:32 / /covered rw - ext4 /dev/sdc rw\n\
        6 5 0:61 / /covered rw - tmpfs tmpfs rw\n\
        7 1 0:62 / /layered rw - overlay overlay rw,lowerdir=/c,upperdir=/d\n";

    #[test]
    fn a_folder_is_on_the_deepest_and_latest_mount_above_it() {
        for (folder, medium) in [
            ("/root/.local/state", Medium::ContainerLayer),
            ("/scratch/ids", Medium::PodVolume),
            ("/scratches", Medium::ContainerLayer),
            ("/var/lib/my ids/a", Medium::Disk("xfs".into())),
            ("/shared", Medium::Remote("nfs4".into())),
            ("/covered/ids", Medium::Memory),
            ("/layered/ids", Medium::Overlay),
        ] {
            assert_eq!(medium_among(POD, Path::new(folder), true), Some(medium), "{folder}");
        }
    }

    #[test]
    fn a_root_without_layers_is_doubted_only_in_a_container() {
        let medium = |it| medium_among("1 0 0:9 /a / rw - btrfs /dev/sda rw", "/ids".as_ref(), it);
        assert_eq!(medium(true), Some(Medium::ContainerRoot));
        assert_eq!(medium(false), Some(Medium::Disk("btrfs".into())));
    }
}
