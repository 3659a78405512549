//! The other interpreters, the other kinds of build, and the other ways to install.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};
use xtask::python::package::Abi;
use xtask::python::{Venv, folder, package};
use xtask::setup::{self, progress};
use xtask::target::Target;

use super::pytest;
use crate::tally::Tally;

/// An environment's name, and its package on conda-forge.
type Interpreter = (&'static str, &'static str);

const OLDEST: Interpreter = ("python-oldest", "python=3.11");
/// The last whose `int` is built by hand, and its header is not that of the oldest.
const MIDDLE: Interpreter = ("python-middle", "python=3.13");
const NEWEST: Interpreter = ("python-newest", "python=3.15");
const FREE_THREADED: Interpreter = ("python-free-threaded", "python-freethreading=3.14");

const WITH_GIL: &str = "not (shipped or soak or free_threaded)";
const WITHOUT_GIL: &str = "not (shipped or soak)";

pub fn run(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let tools = Venv::tools(sh)?;
    let venv = tools.scratch(sh, &tools.python)?;
    venv.install_wheel(sh, &package::wheel(sh, &tools)?)?;
    venv.install_groups(sh, &["pyinstaller"])?;
    // PyInstaller packs the interpreter as a shared library, which Debian ships with its headers.
    setup::system_program(sh, "python3-config", "python3-dev")?;
    pytest(sh, &venv, tally, "Python, for leaks and under PyInstaller", "soak")?;

    let sdist = package::sdist(sh, &tools)?.display().to_string();
    // Git gives the last commit, without the changes since.
    let git_url = format!("git+file://{}", setup::root().display());
    let from_source = [
        ("the oldest Python, from a git URL", OLDEST, &git_url, WITH_GIL),
        ("Python 3.13, from the sdist", MIDDLE, &sdist, WITH_GIL),
        ("the newest Python, from the sdist", NEWEST, &sdist, WITH_GIL),
        ("free-threaded Python, from the sdist", FREE_THREADED, &sdist, WITHOUT_GIL),
    ];
    for (suite, interpreter, source, markers) in from_source {
        if let Some(python) = tally.or_skip(suite, install(sh, interpreter)) {
            let venv = tools.scratch(sh, &python)?;
            build_and_install(sh, &venv, source)?;
            pytest(sh, &venv, tally, suite, markers)?;
        }
    }
    let suite = "the newest Python, from the abi3 wheel";
    if let Some(python) = tally.or_skip(suite, install(sh, NEWEST)) {
        let venv = tools.scratch(sh, &python)?;
        venv.install_wheel(sh, &package::abi3_test_wheel(sh, &tools)?)?;
        pytest(sh, &venv, tally, suite, WITH_GIL)?;
    }
    Ok(())
}

/// Runs the suite on both wheels of `dist --target`, which must be for this machine.
pub fn test_wheels_of(sh: &Shell, tally: &mut Tally, target: Target) -> Result<()> {
    let tools = Venv::tools(sh)?;
    let _node = sh.push_env("TESTED_COMMAND", xtask::rust::cli(sh)?);
    for (suite, abi, interpreter, markers) in [
        ("the abi3 wheel", Abi::Stable, NEWEST, WITH_GIL),
        ("the free-threaded wheel", Abi::FreeThreaded, FREE_THREADED, WITHOUT_GIL),
    ] {
        if let Some(python) = tally.or_skip(suite, install(sh, interpreter)) {
            let venv = tools.scratch(sh, &python)?;
            venv.install_wheel(sh, &package::wheel_for(sh, &tools, target, abi)?)?;
            pytest(sh, &venv, tally, suite, &format!("{markers} and not test_hooks"))?;
        }
    }
    Ok(())
}

fn install(sh: &Shell, (name, package): Interpreter) -> Result<PathBuf> {
    Ok(setup::conda_environment(sh, name, &[package])?.join("bin/python"))
}

/// `pip install SOURCE`, as a user without a wheel runs it, but unoptimized and with the test hook.
fn build_and_install(sh: &Shell, venv: &Venv, source: &str) -> Result<()> {
    progress(&format!("running `pip install {source}`"));
    let _target = sh.push_env("CARGO_TARGET_DIR", folder().join("from-source"));
    // Only the dependencies are kept: an sdist's files are too old for cargo to see them change.
    cmd!(sh, "cargo clean --quiet --package snowmint --package snowmint-python").quiet().run()?;
    let settings = "--config-settings=build-args=--profile dev --features test-hooks";
    venv.pip_install(sh, &[settings, source])
}
