//! Runs npm. Locked packages are installed under `target/`, so that the checkout stays clean.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

use crate::setup::{VERSION, progress, root, target};

pub const OLDEST_NODE: u32 = 20;

/// On Windows npm and the tools that it installs are batch files, which only their full name finds.
const SCRIPT_SUFFIX: &str = if cfg!(windows) { ".cmd" } else { "" };

/// npm, without the settings of an outer one whose `prepare` script runs this chore.
pub fn npm(sh: &Shell) -> Cmd<'_> {
    let own = ["--global=false", "--dry-run=false", "--no-audit", "--no-fund", "--loglevel=error"];
    sh.cmd(format!("npm{SCRIPT_SUFFIX}")).args(own).quiet().ignore_stdout()
}

/// Packs the package in `folder` as the file `tarball`.
pub fn pack(sh: &Shell, folder: &Path, tarball: &Path) -> Result<()> {
    let (_inside, out) = (sh.push_dir(folder), sh.create_temp_dir()?);
    npm(sh).args(["pack", "--pack-destination"]).arg(out.path()).run()?;
    let packed = sh.read_dir(out.path())?.pop().context("npm packed nothing")?;
    let has_version = packed.to_string_lossy().ends_with(&format!("-{VERSION}.tgz"));
    ensure!(has_version, "the version in package.json is not {VERSION}, as in Cargo.toml");
    Ok(sh.write_file(tarball, sh.read_binary_file(packed)?)?)
}

/// The folder whose `node_modules` has the root's `devDependencies`.
pub fn tools(sh: &Shell) -> Result<PathBuf> {
    let _turn = take_turn("node-tools")?;
    install_locked(sh, root(), "node-tools")
}

pub fn tool(sh: &Shell, name: &str) -> Result<PathBuf> {
    Ok(tools(sh)?.join("node_modules/.bin").join(format!("{name}{SCRIPT_SUFFIX}")))
}

/// Installs what the lock file in `source` lists into `target/NAME`, unless that has been done.
pub fn install_locked(sh: &Shell, source: &Path, name: &str) -> Result<PathBuf> {
    node_version(sh)?;
    let folder = sh.create_dir(target().join(name))?;
    let locked = sh.read_file(source.join("package-lock.json"))?;
    let receipt = folder.join("node_modules/.installed-lock.json");
    if sh.read_file(&receipt).ok().as_ref() != Some(&locked) {
        progress(&format!("installing the npm packages of {name}"));
        sh.write_file(folder.join("package-lock.json"), &locked)?;
        sh.copy_file(source.join("package.json"), &folder)?;
        let _inside = sh.push_dir(&folder);
        npm(sh).args(["ci", "--include=dev", "--include=optional", "--ignore-scripts"]).run()?;
        sh.write_file(receipt, locked)?;
    }
    Ok(folder)
}

/// Holds off other runs of the chores until the result is dropped.
pub fn take_turn(name: &str) -> Result<File> {
    let file = File::create(target().join(format!("{name}.lock")))?;
    file.lock()?;
    Ok(file)
}

/// The major version of the `node` on the path, if that is supported.
pub fn node_version(sh: &Shell) -> Result<u32> {
    let remedy = format!("install Node {OLDEST_NODE} or later, with npm");
    let script = "process.versions.node.split('.')[0]";
    let major = cmd!(sh, "node --print {script}").read().context(remedy.clone())?.parse()?;
    ensure!(major >= OLDEST_NODE, "Node {major} is too old; {remedy}");
    Ok(major)
}
