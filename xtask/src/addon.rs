//! Compiles the native engine of the npm package.

use std::path::PathBuf;

use anyhow::Result;
use xshell::Shell;

use crate::setup::progress;
use crate::target::Target;
use crate::toolchain::Toolchain;

/// Returns the library, which still has cargo's name.
pub fn build(sh: &Shell, target: Target) -> Result<PathBuf> {
    progress(&format!("building the Node addon for {target}"));
    let toolchain = Toolchain::find(sh, target)?;
    toolchain.build_library(sh, "snowmint-node")?;
    Ok(toolchain.folder().join(target.shared_library("snowmint_node")))
}
