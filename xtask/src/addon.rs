//! Compiles the native engine of the npm package.

use std::path::PathBuf;

use anyhow::Result;
use xshell::Shell;

use crate::node::pack_addon;
use crate::setup::{dist, progress};
use crate::target::Target;
use crate::toolchain::Toolchain;

/// Writes the addon's own npm package to `dist/`, and returns its path. A copy of the addon goes
/// to `dist/addons`, for a stand-alone tarball that is to serve several platforms.
pub fn package(sh: &Shell, target: Target) -> Result<PathBuf> {
    let (addon, platform) = (build(sh, target)?, target.node_platform());
    let copies = sh.create_dir(dist().join("addons"))?;
    sh.copy_file(&addon, copies.join(format!("snowmint.{platform}.node")))?;
    pack_addon(sh, &addon, &platform, &target.to_string())
}

/// Returns the library, which still has cargo's name.
pub fn build(sh: &Shell, target: Target) -> Result<PathBuf> {
    progress(&format!("building the Node addon for {target}"));
    let toolchain = Toolchain::find(sh, target)?;
    toolchain.build_library(sh, "snowmint-node")?;
    Ok(toolchain.folder().join(target.shared_library("snowmint_node")))
}
