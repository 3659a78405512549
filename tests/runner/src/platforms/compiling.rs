//! Runs clippy for the other platforms. It links nothing, so it needs none of their tools.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};
use xtask::setup::{self, progress};
use xtask::target::Target;

use crate::tally::Tally;

const CORE: &[&str] = &["snowmint"];
const PRODUCT: &[&str] = &[
    "snowmint",
    "snowmint-cli",
    "snowmint-c",
    "snowmint-node",
    "snowmint-python",
    "snowmint-uniffi",
];

/// For every run of CI. Each system and each processor is there.
const USUAL: [(Target, &[&str]); 3] =
    [(Target::MUSL_ARM64, CORE), (Target::MACOS_ARM64, CORE), (Target::WINDOWS_MSVC, PRODUCT)];

pub fn check_usual(sh: &Shell, tally: &mut Tally) -> Result<()> {
    for (target, packages) in USUAL {
        tally.check(&format!("compiling for {target}"), clippy(sh, target, packages));
    }
    Ok(())
}

/// For a target that cannot be built here: all that a user of it would compile.
pub fn check_all(sh: &Shell, tally: &mut Tally, target: Target) -> Result<()> {
    let packages = [PRODUCT, &["xtask"]].concat();
    tally.check(&format!("compiling for {target}"), clippy(sh, target, &packages));
    Ok(())
}

fn clippy(sh: &Shell, target: Target, packages: &[&str]) -> Result<()> {
    progress(&format!("compiling for {target}"));
    let name = target.to_string();
    setup::rust_target(sh, &name)?;
    // Cargo then skips the build script of `ring`, which would want the target's C compiler.
    let without_c = format!("target.{name}.{}.rustc-link-lib=[]", library_of_ring(sh)?);
    let packages = packages.iter().map(|package| format!("--package={package}"));
    let clippy =
        cmd!(sh, "cargo clippy --locked --config {without_c} --target {name} {packages...}")
            .args(["--features", "snowmint/all-stores", "--", "-D", "warnings"])
            .env("PYO3_CROSS_PYTHON_VERSION", "3.11");
    Ok(clippy.run()?)
}

/// The `links` key in its manifest, which has its version in it.
fn library_of_ring(sh: &Shell) -> Result<String> {
    let id = cmd!(sh, "cargo pkgid --locked ring").read()?;
    let (_, version) = id.rsplit_once('@').context("cargo gave no version of ring")?;
    Ok(format!("ring_core_{}_", version.replace('.', "_")))
}
