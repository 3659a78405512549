//! One minter's own way to the store, so that it can be cut off alone.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use snowmint_store_tests::{Kind, Loss, Proxy, Server};

pub struct Route {
    pub leaser: String,
    way: Way,
}

enum Way {
    Proxy(Proxy),
    Link { link: PathBuf, pool: PathBuf },
}

impl Route {
    pub fn to(server: &Server, kind: Kind, name: &str) -> Result<Self> {
        if kind == Kind::Files {
            let (link, pool) = (server.folder().join(name), server.folder().join("pool"));
            point(&link, &pool)?;
            let leaser = server.url().path(&link.to_string_lossy()).to_string();
            return Ok(Self { leaser, way: Way::Link { link, pool } });
        }
        let proxy = Proxy::to(server.address())?;
        let leaser = server.url().hosts([proxy.address()]).to_string();
        Ok(Self { leaser, way: Way::Proxy(proxy) })
    }

    pub fn cut(&self) -> Result<()> {
        match &self.way {
            // A link to itself fails every call. A missing folder would look like a wiped one.
            Way::Link { link, .. } => point(link, link)?,
            Way::Proxy(proxy) => match fastrand::u8(..4) {
                0 => proxy.shut(),
                1 => proxy.hold_writes(),
                2 => proxy.lose_replies(Loss::Cut, u64::MAX),
                _ => proxy.lose_replies(Loss::Silence, u64::MAX),
            },
        }
        Ok(())
    }

    pub fn mend(&self) -> Result<()> {
        match &self.way {
            Way::Link { link, pool } => point(link, pool)?,
            Way::Proxy(proxy) => proxy.mend(),
        }
        Ok(())
    }
}

/// In one step, so that the link is never missing.
fn point(link: &Path, target: &Path) -> Result<()> {
    let next = link.with_extension("next");
    symlink(target, &next)?;
    Ok(fs::rename(next, link)?)
}
