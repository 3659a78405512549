//! The ways to install the package that build it from source.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};
use xtask::node::npm;
use xtask::setup::{progress, root};

use super::ENGINES;

/// With `--install-links` npm runs `prepare` and packs the root, which reuses the checkout's builds.
pub fn from_checkout(sh: &Shell) -> Result<()> {
    install(sh, &root().to_string_lossy())
}

/// npm clones the last commit, and builds it from nothing.
pub fn from_git_url(sh: &Shell) -> Result<()> {
    progress("installing the npm package from a git URL");
    let commit = cmd!(sh, "git rev-parse HEAD").read()?;
    install(sh, &format!("git+file://{}#{commit}", root().display()))
}

fn install(sh: &Shell, source: &str) -> Result<()> {
    let project = sh.create_temp_dir()?;
    let _inside = sh.push_dir(project.path());
    sh.write_file("package.json", "{}")?;
    let npm = npm::npm(sh).args(["install", "--install-links", source]);
    if source.starts_with("git+") { npm.env_remove("CARGO_TARGET_DIR") } else { npm }.run()?;

    let script = "const { engine, Snowflake, decode } = require('snowmint');
        require('snowmint/uuid').uuid7();
        require('snowmint/uuid/js').uuid7();
        engine() + ' ' + decode(Snowflake.openSync('fixed:7').next()).worker";
    for (engine, flags) in ENGINES {
        let printed = cmd!(sh, "node {flags...} --print {script}").read()?;
        ensure!(printed == format!("{engine} 7"), "expected {engine} and worker 7: {printed}");
    }
    Ok(())
}
