//! The npm package: one TypeScript surface over a native and a WebAssembly engine.

pub mod addons;
mod bundle;
mod drizzle;
mod engines;
pub mod npm;
mod package;
mod platform;
mod registry;
mod translation;

use std::process::Command;

use anyhow::Result;
use xshell::{Shell, cmd};

pub use self::engines::{addon_with_test_hooks, wasm_modules};
pub use self::package::tarball;
pub use self::registry::{pack_addon, pack_addon_into, pack_for_registry};
use crate::language::{Language, Minting};
use crate::setup::{dist, root, rust_target};
use crate::target::Target;

pub struct Node;

impl Language for Node {
    fn name(&self) -> &'static str {
        "node"
    }

    fn dist(&self, sh: &Shell) -> Result<()> {
        tarball(sh)?;
        pack_for_registry(sh, &dist()).map(drop)
    }

    fn dist_for(&self, sh: &Shell, target: Target) -> Result<()> {
        crate::addon::package(sh, target).map(drop)
    }

    fn lint(&self, sh: &Shell) -> Result<()> {
        let (biome, tsc) = (npm::tool(sh, "biome")?, npm::tool(sh, "tsc")?);
        cmd!(sh, "{biome} ci --error-on-warnings").run()?;
        cmd!(sh, "{tsc} --noEmit").run()?;
        // Linting the workspace for this machine never sees the core's code for WebAssembly.
        let target = engines::WASM_TARGET;
        rust_target(sh, target)?;
        cmd!(sh, "cargo clippy --package snowmint-wasm --target {target} -- -D warnings").run()?;
        Ok(())
    }
}

impl Minting for Node {
    fn minter(&self, sh: &Shell) -> Result<Command> {
        example(sh, &[], "mint.mjs")
    }
}

/// Mints UUIDv7s in WebAssembly. It lacks its one argument, the milliseconds to run for.
pub fn wasm_minter(sh: &Shell) -> Result<Command> {
    example(sh, &["--no-addons"], "uuids.mjs")
}

/// An example needs no install: inside the repository, `snowmint` names the root package.
fn example(sh: &Shell, node_flags: &[&str], file: &str) -> Result<Command> {
    package::assemble(sh)?;
    let mut command = Command::new("node");
    command.args(node_flags).arg(root().join("examples/shared-pool").join(file));
    Ok(command)
}
