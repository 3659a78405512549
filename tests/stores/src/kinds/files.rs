//! A folder, reached through a link, so that it can go away in one step as a mount does.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{Instance, Product};
use crate::Url;
use crate::site::Site;

pub(super) struct Files;

impl Product for Files {
    fn start(&self, site: &Site) -> Result<Box<dyn Instance>> {
        let mount = Mount { link: site.file("pool").into(), locks: Vec::new() };
        mount.point_at("data")?;
        Ok(Box::new(mount))
    }

    fn url(&self, site: &Site) -> Url {
        Url::new("file").path(&site.file("pool"))
    }

    fn put(&self, site: &Site, namespace: &str, documents: &[(&str, &str)]) -> Result<()> {
        let folder = format!("{}/ns-{namespace}", site.data());
        fs::create_dir_all(&folder)?;
        documents
            .iter()
            .try_for_each(|(name, text)| Ok(fs::write(format!("{folder}/{name}"), text)?))
    }

    fn get(&self, site: &Site, namespace: &str, name: &str) -> Result<String> {
        Ok(fs::read_to_string(format!("{}/ns-{namespace}/{name}", site.data()))?)
    }

    fn writes(&self, _site: &Site) -> Result<u64> {
        bail!("a folder does not count its writes")
    }
}

struct Mount {
    link: PathBuf,
    locks: Vec<File>,
}

impl Mount {
    fn point_at(&self, target: &str) -> Result<()> {
        let next = self.link.with_extension("next");
        symlink(target, &next)?;
        Ok(fs::rename(next, &self.link)?)
    }
}

impl Instance for Mount {
    fn kill(self: Box<Self>) -> Result<()> {
        Ok(())
    }

    fn pause(&mut self) -> Result<()> {
        for namespace in fs::read_dir(&self.link)? {
            for file in fs::read_dir(namespace?.path())? {
                let path = file?.path();
                if path.extension().is_some_and(|extension| extension == "lock") {
                    let lock = File::open(path)?;
                    lock.lock()?;
                    self.locks.push(lock);
                }
            }
        }
        Ok(())
    }

    fn resume(&mut self) -> Result<()> {
        Ok(self.locks.drain(..).try_for_each(|lock| lock.unlock())?)
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        // A link to itself fails every call. A missing folder would look like a wiped one.
        let _ = self.point_at("pool");
    }
}
