//! The two ways in which Rust users get snowmint: the core's `.crate`, and `cargo install --git`.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};
use xtask::setup::{self, VERSION, progress};

/// Compiles nothing.
pub fn check_contents(sh: &Shell) -> Result<()> {
    let listing = cmd!(sh, "cargo package --locked --allow-dirty --list -p snowmint").read()?;
    let files: Vec<_> = listing.lines().collect();
    for needed in ["LICENSE-APACHE", "LICENSE-MIT", "README.md", "src/lib.rs"] {
        ensure!(files.contains(&needed), "the crate lacks {needed}");
    }
    // They read the table that all languages share, which is outside the crate.
    ensure!(!files.iter().any(|file| file.starts_with("tests/")), "the crate holds tests/");
    Ok(())
}

/// Unpacks the `.crate` outside the checkout, and runs its own tests and doctests there.
pub fn test_crate(sh: &Shell) -> Result<()> {
    progress("testing the packaged crate");
    cmd!(sh, "cargo package --locked --allow-dirty --no-verify -p snowmint").run()?;
    let (scratch, target) = (tempfile::tempdir()?, setup::target());
    let scratch = scratch.path();
    cmd!(sh, "tar -xzf {target}/package/snowmint-{VERSION}.crate -C {scratch}").run()?;

    let _outside = sh.push_dir(scratch.join(format!("snowmint-{VERSION}")));
    let licence = sh.read_file("LICENSE-MIT")?;
    ensure!(licence == sh.read_file(setup::root().join("LICENSE-MIT"))?, "a licence is a link");
    let test = cmd!(sh, "cargo test --locked --quiet --all-features --target-dir {target}");
    // Outside the workspace the crate is not optimized, and the simulation is slow.
    let test = test.env("CARGO_PROFILE_DEV_DEBUG", "line-tables-only").env("SNOWMINT_SEEDS", "200");
    Ok(test.env("SNOWMINT_STATE_DIR", scratch.join("state")).run()?)
}

/// Installs the last commit, unoptimized.
pub fn test_git_install(sh: &Shell) -> Result<()> {
    progress("installing the command from a git URL");
    let (scratch, target) = (tempfile::tempdir()?, setup::target());
    let (scratch, checkout) = (scratch.path(), setup::root());
    let commit = cmd!(sh, "git rev-parse HEAD").read()?;
    let _outside = sh.push_dir(scratch);
    cmd!(sh, "cargo install --locked --git file://{checkout} --rev {commit} snowmint-cli")
        .args(["--debug", "--root", "prefix", "--target-dir"])
        .arg(target.join("git-install"))
        .run()?;

    let command = scratch.join("prefix/bin/snowmint");
    let id = cmd!(sh, "{command} new --leaser fixed:7").read()?;
    let fields = cmd!(sh, "{command} decode --json {id}").read()?;
    let fields: serde_json::Value = serde_json::from_str(&fields)?;
    ensure!(fields["worker"] == 7, "the installed command decoded its ID as {fields}");
    Ok(())
}
