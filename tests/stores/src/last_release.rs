//! The `snowmint` command of the last release, built from the repository's history.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

const COMMIT: &str = "cd6b50b";

/// The path of the command. The first call in a checkout builds it.
pub fn last_release() -> Result<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let target = root.join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let folder = target.join("last-release").join(COMMIT);
    fs::create_dir_all(&folder)?;
    // Tests ask for it from several threads and processes at once.
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    let command = folder.join("snowmint");
    if !command.exists() {
        fs::rename(build(&root, &folder)?, &command)?;
    }
    Ok(command)
}

fn build(root: &Path, folder: &Path) -> Result<PathBuf> {
    let archive = folder.join("source.tar");
    run(Command::new("git").args(["archive", COMMIT, "--output"]).arg(&archive).current_dir(root))
        .context("the last release is not in this clone; run `git fetch --unshallow`")?;
    run(Command::new("tar").arg("-xf").arg(&archive).current_dir(folder))?;
    run(Command::new("cargo")
        .args(["build", "--locked", "--package=snowmint-cli", "--target-dir=target"])
        .args(["--config=profile.dev.debug=false", "--config=profile.dev.incremental=false"])
        .arg("--config=profile.dev.package.snowmint.opt-level=0")
        .current_dir(folder))?;
    Ok(folder.join("target/debug/snowmint"))
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
