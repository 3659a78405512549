//! Builds the wheels and the sdist.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::folder;
use super::venv::Venv;
use crate::setup::{self, progress};

/// Leaves exactly one wheel in `dist/`, so that `pip install dist/*.whl` works.
pub fn wheel(sh: &Shell, tools: &Venv) -> Result<&'static Path> {
    // Several suites of one run ask for it.
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    if let Some(built) = BUILT.get() {
        return Ok(built);
    }
    progress("building the Python wheel");
    let built = build(sh, tools, &setup::dist(), &["--release"])?;
    Ok(BUILT.get_or_init(|| built))
}

/// Unoptimized, and with the panic hook. It is never shipped.
pub fn abi3_test_wheel(sh: &Shell, tools: &Venv) -> Result<PathBuf> {
    progress("building an abi3 wheel");
    build(sh, tools, &folder().join("abi3"), &["--features", "abi3,test-hooks"])
}

pub fn sdist(sh: &Shell, tools: &Venv) -> Result<PathBuf> {
    let (maturin, out) = (tools.python.with_file_name("maturin"), setup::dist());
    cmd!(sh, "{maturin} sdist --out {out}").quiet().run()?;
    Ok(out.join(format!("snowmint-{}.tar.gz", setup::VERSION)))
}

fn build(sh: &Shell, tools: &Venv, out: &Path, flags: &[&str]) -> Result<PathBuf> {
    sh.create_dir(out)?;
    let wheels = || -> Result<Vec<PathBuf>> {
        let files = sh.read_dir(out)?.into_iter();
        Ok(files.filter(|file| file.extension().is_some_and(|end| end == "whl")).collect())
    };
    wheels()?.iter().try_for_each(|stale| sh.remove_path(stale))?;
    let (python, maturin) = (&tools.python, tools.python.with_file_name("maturin"));
    cmd!(sh, "{maturin} build {flags...} --interpreter {python} --out {out}").quiet().run()?;
    wheels()?.pop().context("maturin wrote no wheel")
}
