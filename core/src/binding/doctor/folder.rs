//! Whether a pool's folder can be written, and outlives its process.

use std::path::Path;

use crate::backends::FileStore;
use crate::quote::quoted;
use crate::store::Key;
use crate::store::finding::{Check, Finding};
use crate::store::inspection::Inspection;
use crate::system::mounts::{self, Medium};

const LASTING: &str = "use a store on the network, or a folder on a disk or a volume that lasts";

pub(super) fn inspect(store: &FileStore, marker: Key<'_>) -> Inspection {
    let namespaces = store.namespaces().ok();
    let folder = store.folder(marker.namespace);
    let folder = mounts::nearest_existing(&folder).unwrap_or(folder);
    let mut findings = vec![
        lifetime(&folder),
        Check::Pool.note(
            "a folder is the pool of one host, so another host or container has a pool of its own",
            "if a generator elsewhere feeds this column too, use a store on the network",
        ),
        Check::Clock.ok("a folder has no clock but this machine's"),
    ];
    if let Err(cause) = mounts::check_writable(&folder) {
        findings.push(Check::Store.of_error(&store.failure("write in", &folder, cause)));
    }
    Inspection { findings, namespaces }
}

fn lifetime(folder: &Path) -> Finding {
    let lost = |place: &str| {
        format!("the folder is {place}, and IDs can repeat once its leases and counters are lost")
    };
    let check = Check::Durability;
    match mounts::medium_of(folder) {
        Some(Medium::Memory) => check.fail(lost("in memory"), LASTING),
        Some(Medium::ContainerLayer) => check.fail(lost("deleted with its container"), LASTING),
        Some(Medium::PodVolume) => check.fail(lost("an emptyDir, deleted with its pod"), LASTING),
        _ if mounts::is_temporary(folder) => check.warn(lost("a temporary one"), LASTING),
        Some(Medium::ContainerRoot) => {
            check.warn(lost("on no volume, in what looks like a container"), LASTING)
        }
        Some(Medium::Overlay) => check.warn(
            lost("on an overlay, which lasts only as long as its upper layer"),
            "make sure that the upper layer is on a disk and is kept, or use a folder outside it",
        ),
        Some(Medium::Remote(kind)) => check.warn(
            format!("the folder is on {}, whose locks and `fsync` are untested", quoted(&kind)),
            "use a store on the network, or a folder on a local disk",
        ),
        Some(Medium::Disk(kind)) => {
            check.ok(format!("the folder is on {}, and each write is synced", quoted(&kind)))
        }
        None => check.note(
            "this system does not tell what the folder is on",
            "make sure that it is a local disk, which outlives a restart",
        ),
    }
}
