//! Builds the wheels and the sdist.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::folder;
use super::venv::Venv;
use crate::setup::{self, Profile, progress};

/// Leaves exactly one wheel in `dist/`, so that `pip install dist/*.whl` works.
pub fn wheel(sh: &Shell, tools: &Venv) -> Result<PathBuf> {
    let profile = Profile::current();
    // Nobody should find an unoptimized wheel in `dist/`, and ship it.
    let out = if profile == Profile::RELEASE { setup::dist() } else { folder().join(profile.name) };
    setup::once("wheel", || {
        progress("building the Python wheel");
        build(sh, tools, &out, &["--profile", profile.name])
    })?;
    wheel_in(sh, &out)
}

/// Unoptimized, and with the panic hook. It is never shipped.
pub fn abi3_test_wheel(sh: &Shell, tools: &Venv) -> Result<PathBuf> {
    progress("building an abi3 wheel");
    let out = folder().join("abi3");
    build(sh, tools, &out, &["--features", "abi3,test-hooks"])?;
    wheel_in(sh, &out)
}

pub fn sdist(sh: &Shell, tools: &Venv) -> Result<PathBuf> {
    let (maturin, out) = (tools.python.with_file_name("maturin"), setup::dist());
    cmd!(sh, "{maturin} sdist --out {out}").quiet().run()?;
    Ok(out.join(format!("snowmint-{}.tar.gz", setup::VERSION)))
}

fn build(sh: &Shell, tools: &Venv, out: &Path, flags: &[&str]) -> Result<()> {
    sh.create_dir(out)?;
    while let Ok(stale) = wheel_in(sh, out) {
        sh.remove_path(stale)?;
    }
    let (python, maturin) = (&tools.python, tools.python.with_file_name("maturin"));
    Ok(cmd!(sh, "{maturin} build {flags...} --interpreter {python} --out {out}").quiet().run()?)
}

fn wheel_in(sh: &Shell, folder: &Path) -> Result<PathBuf> {
    let mut files = sh.read_dir(folder)?.into_iter();
    files.find(|file| file.extension() == Some("whl".as_ref())).context("maturin wrote no wheel")
}
