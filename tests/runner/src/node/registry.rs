//! The packages that `tests/js/registry` serves to npm.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};
use xtask::node::{self, addons};

use super::Project;

/// Packs addons for four platforms, and the package that depends on them. Returns their folder.
pub fn pack(sh: &Shell, project: &Project) -> Result<PathBuf> {
    let folder = sh.create_dir(project.folder.join("packages"))?;
    let own = project.folder.join("node_modules/snowmint/dist/npm").join(addons::own_file_name());
    let foreign = folder.join("foreign");
    sh.write_file(&foreign, "an addon that this machine cannot load")?;
    let glibc = format!("linux-{}", cmd!(sh, "node --print process.arch").read()?);
    // With an addon that loads here, the package for musl shows whether it is ever looked for.
    let musl = format!("{glibc}-musl");
    for (addon, platform) in
        [(&own, &*glibc), (&own, &*musl), (&foreign, "darwin-arm64"), (&foreign, "win32-x64")]
    {
        node::pack_addon_into(sh, addon, platform, platform, &folder)?;
    }
    node::pack_for_registry(sh, &folder)?;
    Ok(folder)
}
