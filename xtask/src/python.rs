//! The Python package: a wheel and an sdist in `dist/`, and tools under `target/python`.

mod matrix;
mod package;
mod venv;

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::language::{Language, Minting};
use crate::rust;
use crate::setup::{self, progress};
use crate::tally::Tally;
use venv::Venv;

const MINTER: &str = "examples/shared-pool/mint.py";
const SOURCES: [&str; 7] = [
    "bindings-python",
    "bench/python",
    "tests/python",
    "examples/deployment",
    "examples/django-shop",
    "examples/sqlalchemy-workers",
    MINTER,
];

pub struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn dist(&self, sh: &Shell) -> Result<()> {
        let tools = Venv::tools(sh)?;
        package::wheel(sh, &tools)?;
        package::sdist(sh, &tools).map(drop)
    }

    fn lint(&self, sh: &Shell) -> Result<()> {
        let tools = tools_with_wheel(sh)?;
        tools.install_groups(sh, &["lint", "peers"])?;
        let python = &tools.python;
        progress("linting Python");
        cmd!(sh, "{python} -m ruff format --check {SOURCES...}").run()?;
        cmd!(sh, "{python} -m ruff check {SOURCES...}").run()?;
        cmd!(sh, "{python} -m mypy").run()?;
        // Away from the root, where stubtest would leave its cache.
        let _elsewhere = sh.push_dir(folder());
        Ok(cmd!(sh, "{python} -m mypy.stubtest snowmint").run()?)
    }

    fn test(&self, sh: &Shell, tally: &mut Tally) -> Result<()> {
        let tools = Venv::tools(sh)?;
        let venv = tools.scratch(sh, &tools.python)?;
        venv.install_groups(sh, &["frameworks"])?;
        venv.install_wheel(sh, package::wheel(sh, &tools)?)?;
        let _node = sh.push_env("TESTED_COMMAND", rust::cli(sh)?);
        venv.pytest(sh, tally, "Python", "not (test_hooks or free_threaded or soak)")?;

        // The matrix runs the other tests on this build.
        venv.install_wheel(sh, &package::abi3_test_wheel(sh, &tools)?)?;
        venv.pytest(sh, tally, "Python, forced panic", "test_hooks")
    }

    fn test_matrix(&self, sh: &Shell, tally: &mut Tally) -> Result<()> {
        matrix::run(sh, tally)
    }

    fn bench(&self, sh: &Shell) -> Result<String> {
        let tools = tools_with_wheel(sh)?;
        tools.install_groups(sh, &["peers"])?;
        progress("measuring Python");
        Ok(sh.cmd(tools.python).arg("bench/python/peers.py").read()?)
    }
}

impl Minting for Python {
    fn minter(&self, sh: &Shell) -> Result<Command> {
        let mut command = Command::new(tools_with_wheel(sh)?.python);
        command.arg(setup::root().join(MINTER));
        Ok(command)
    }
}

fn folder() -> PathBuf {
    setup::target().join("python")
}

fn tools_with_wheel(sh: &Shell) -> Result<Venv> {
    let tools = Venv::tools(sh)?;
    tools.install_wheel(sh, package::wheel(sh, &tools)?)?;
    Ok(tools)
}
