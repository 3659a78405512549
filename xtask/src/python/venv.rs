//! Virtual environments: one for the tools, and a fresh one for each suite.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use xshell::{Shell, cmd};

use super::folder;
use crate::setup::{self, progress};
use crate::target::Target;

/// New enough to read the dependency groups of `pyproject.toml`.
const PIP: &str = "pip==26.3.1";

/// The machine's interpreter, and that of an environment below its folder.
const PYTHON: (&str, &str) =
    if cfg!(windows) { ("python.exe", "Scripts/python.exe") } else { ("python3", "bin/python") };

pub struct Venv {
    pub python: PathBuf,
    /// The interpreter that has pip. A scratch environment borrows that of the tools.
    installer: PathBuf,
    _scratch: Option<TempDir>,
}

impl Venv {
    /// The lasting environment of the machine's `python3`, with maturin.
    pub fn tools(sh: &Shell) -> Result<Self> {
        let folder = folder().join("venv");
        let (python, ready) = (folder.join(PYTHON.1), folder.join(PIP));
        let venv = Self { installer: python.clone(), python, _scratch: None };
        let _lock = setup::lock("python-venv")?;
        if !(ready.exists() && venv.python.exists()) {
            progress("creating the environment of Python's tools");
            let (interpreter, python) =
                (setup::system_program(sh, PYTHON.0, "python3-venv")?, &venv.python);
            cmd!(sh, "{interpreter} -m venv --clear {folder}").quiet().run().context(
                "Python 3.11 or later is needed, with venv: sudo apt-get install python3-venv",
            )?;
            cmd!(sh, "{python} -m pip install --quiet {PIP}").quiet().run()?;
            sh.write_file(ready, "")?;
        }
        setup::once("maturin", || venv.install_groups(sh, &["build"]))?;
        Ok(venv)
    }

    /// An environment of `interpreter` with pytest, outside the checkout, until it is dropped.
    pub fn scratch(&self, sh: &Shell, interpreter: &Path) -> Result<Self> {
        let venv = self.empty(sh, interpreter)?;
        venv.install_groups(sh, &["test"])?;
        Ok(venv)
    }

    /// As [`Self::scratch`], without pytest.
    pub fn empty(&self, sh: &Shell, interpreter: &Path) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path();
        cmd!(sh, "{interpreter} -m venv --without-pip {folder}").quiet().run()?;
        let (python, installer) = (folder.join(PYTHON.1), self.installer.clone());
        Ok(Self { python, installer, _scratch: Some(scratch) })
    }

    /// The path of a program that a package installed.
    pub fn program(&self, name: &str) -> PathBuf {
        self.python.with_file_name(Target::HOST.program(name))
    }

    pub fn pip_install(&self, sh: &Shell, arguments: &[&str]) -> Result<()> {
        let Self { python, installer, .. } = self;
        // Compiling all of Django and mypy takes longer than the parts that are used.
        let quickly = ["--quiet", "--disable-pip-version-check", "--no-compile"];
        let install = cmd!(sh, "{installer} -m pip --python {python} install {quickly...}");
        Ok(install.args(arguments).quiet().run()?)
    }

    pub fn install_groups(&self, sh: &Shell, groups: &[&str]) -> Result<()> {
        let arguments: Vec<_> = groups.iter().flat_map(|group| ["--group", group]).collect();
        self.pip_install(sh, &arguments)
    }

    pub fn install_wheel(&self, sh: &Shell, wheel: &Path) -> Result<()> {
        self.pip_install(sh, &["--force-reinstall", "--no-index", &wheel.to_string_lossy()])
    }
}
