//! The Python package: a wheel and an sdist in `dist/`, and tools under `target/python`.

pub mod package;
mod venv;

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use xshell::{Shell, cmd};

use self::package::Abi;
pub use self::venv::Venv;
use crate::language::{Language, Minting};
use crate::setup::{self, progress};
use crate::target::Target;

pub const MINTER: &str = "examples/shared-pool/mint.py";
const SOURCES: [&str; 8] = [
    "bindings-python",
    "bench/python",
    "tests/python",
    "tests/grpc",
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

    fn dist_for(&self, sh: &Shell, target: Target) -> Result<()> {
        let tools = Venv::tools(sh)?;
        Abi::ALL
            .into_iter()
            .try_for_each(|abi| package::wheel_for(sh, &tools, target, abi).map(drop))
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
        let allowlist = setup::root().join("bindings-python/stubtest-allowlist.txt");
        Ok(cmd!(sh, "{python} -m mypy.stubtest snowmint --allowlist {allowlist}").run()?)
    }
}

impl Minting for Python {
    fn minter(&self, sh: &Shell) -> Result<Command> {
        let mut command = Command::new(tools_with_wheel(sh)?.python);
        command.arg(setup::root().join(MINTER));
        Ok(command)
    }
}

pub fn folder() -> PathBuf {
    setup::target().join("python")
}

pub fn tools_with_wheel(sh: &Shell) -> Result<Venv> {
    let tools = Venv::tools(sh)?;
    setup::once("python-installed", || tools.install_wheel(sh, &package::wheel(sh, &tools)?))?;
    Ok(tools)
}
