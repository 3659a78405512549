//! The Python package: one wheel in `dist/`, and tools in environments under `target/python`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::language::{Language, Minting};
use crate::setup::{self, progress};
use crate::tally::Tally;

/// New enough to read the dependency groups of `pyproject.toml`.
const PIP: &str = "pip==26.3.1";
const FREE_THREADED: &str = "python-freethreading=3.14";
const SOURCES: [&str; 2] = ["bindings-python", "examples/shared-pool/mint.py"];

pub struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn dist(&self, sh: &Shell) -> Result<()> {
        release_wheel(sh, &Venv::main(sh)?).map(drop)
    }

    fn lint(&self, sh: &Shell) -> Result<()> {
        let venv = Venv::with_release(sh, &["lint", "peers"])?;
        let python = &venv.python;
        progress("linting Python");
        cmd!(sh, "{python} -m ruff format --check {SOURCES...}").run()?;
        cmd!(sh, "{python} -m ruff check {SOURCES...}").run()?;
        cmd!(sh, "{python} -m mypy").run()?;
        // Away from the root, where stubtest would leave its cache.
        let _elsewhere = sh.push_dir(folder());
        Ok(cmd!(sh, "{python} -m mypy.stubtest snowmint").run()?)
    }

    fn test(&self, sh: &Shell, tally: &mut Tally) -> Result<()> {
        let main = Venv::with_release(sh, &["test", "frameworks"])?;
        main.pytest(sh, tally, "Python", "not test_hooks and not free_threaded")?;

        // Each other kind of build also carries the panic hook, and is never shipped.
        let abi3 = Venv::create(sh, "abi3", &main.python)?;
        abi3.install_checkout(sh, "abi3,test-hooks")?;
        abi3.pytest(sh, tally, "Python, abi3", "not shipped and not slow and not free_threaded")?;

        let suite = "Python, free-threaded";
        let Some(interpreter) = tally.or_skip(suite, free_threaded_interpreter(sh)) else {
            return Ok(());
        };
        let free_threaded = Venv::create(sh, "free-threaded-venv", &interpreter)?;
        free_threaded.install_checkout(sh, "test-hooks")?;
        free_threaded.pytest(sh, tally, suite, "not shipped and not slow")
    }

    fn bench(&self, sh: &Shell) -> Result<String> {
        let python = Venv::with_release(sh, &["peers"])?.python;
        progress("measuring Python");
        Ok(cmd!(sh, "{python} bindings-python/benches/peers.py").read()?)
    }
}

impl Minting for Python {
    fn minter(&self, sh: &Shell) -> Result<Command> {
        let mut command = Command::new(Venv::with_release(sh, &[])?.python);
        command.arg(setup::root().join("examples/shared-pool/mint.py"));
        Ok(command)
    }
}

fn folder() -> PathBuf {
    setup::target().join("python")
}

/// Leaves exactly one wheel in `dist/`, so that `pip install dist/*.whl` works.
fn release_wheel(sh: &Shell, tools: &Venv) -> Result<PathBuf> {
    progress("building the Python wheel");
    let out = sh.create_dir(setup::dist())?;
    let wheels = || -> Result<Vec<PathBuf>> {
        let files = sh.read_dir(&out)?.into_iter();
        Ok(files.filter(|file| file.extension().is_some_and(|end| end == "whl")).collect())
    };
    wheels()?.iter().try_for_each(|stale| sh.remove_path(stale))?;
    let (python, maturin) = (&tools.python, tools.python.with_file_name("maturin"));
    cmd!(sh, "{maturin} build --release --interpreter {python} --out {out}").quiet().run()?;
    wheels()?.pop().context("maturin wrote no wheel")
}

fn free_threaded_interpreter(sh: &Shell) -> Result<PathBuf> {
    if let Some(installed) = setup::find_program("python3.14t") {
        return Ok(installed);
    }
    Ok(setup::conda_environment(sh, "free-threaded", &[FREE_THREADED])?.join("bin/python3.14t"))
}

/// A virtual environment.
struct Venv {
    folder: PathBuf,
    python: PathBuf,
}

impl Venv {
    /// The environment of the machine's `python3`, with maturin.
    fn main(sh: &Shell) -> Result<Self> {
        let venv =
            Self::create(sh, "venv", &setup::system_program(sh, "python3", "python3-venv")?)?;
        venv.install_groups(sh, &["build"])?;
        Ok(venv)
    }

    /// The main environment, with the wheel from `dist/` and these dependency groups.
    fn with_release(sh: &Shell, groups: &[&str]) -> Result<Self> {
        let venv = Self::main(sh)?;
        venv.install_groups(sh, groups)?;
        venv.install_wheel(sh, &release_wheel(sh, &venv)?)?;
        Ok(venv)
    }

    fn create(sh: &Shell, name: &str, interpreter: &Path) -> Result<Self> {
        let folder = folder().join(name);
        let venv = Self { python: folder.join("bin/python"), folder };
        let ready = venv.folder.join(PIP);
        if !(ready.exists() && venv.python.exists()) {
            progress(&format!("creating the Python environment `{name}`"));
            let folder = &venv.folder;
            cmd!(sh, "{interpreter} -m venv --clear {folder}").quiet().run().context(
                "Python 3.11 or later is needed, with venv: sudo apt-get install python3-venv",
            )?;
            venv.pip_install(sh, &[PIP])?;
            sh.write_file(ready, "")?;
        }
        Ok(venv)
    }

    fn pip_install(&self, sh: &Shell, arguments: &[&str]) -> Result<()> {
        let python = &self.python;
        let quiet = ["--quiet", "--disable-pip-version-check"];
        Ok(cmd!(sh, "{python} -m pip install {quiet...} {arguments...}").quiet().run()?)
    }

    fn install_groups(&self, sh: &Shell, groups: &[&str]) -> Result<()> {
        groups.iter().try_for_each(|group| self.pip_install(sh, &["--group", group]))
    }

    fn install_wheel(&self, sh: &Shell, wheel: &Path) -> Result<()> {
        self.pip_install(sh, &["--force-reinstall", "--no-index", &wheel.to_string_lossy()])
    }

    /// `pip install .`, as a user without a wheel runs it, but with `features` and unoptimized.
    fn install_checkout(&self, sh: &Shell, features: &str) -> Result<()> {
        progress(&format!("running `pip install .` with `{features}`"));
        self.install_groups(sh, &["test"])?;
        let settings = format!("--config-settings=build-args=--profile dev --features {features}");
        self.pip_install(sh, &["--force-reinstall", &settings, "."])
    }

    /// Runs the tests that `markers` selects, and adds their counts to `tally`.
    fn pytest(&self, sh: &Shell, tally: &mut Tally, suite: &str, markers: &str) -> Result<()> {
        progress(&format!("testing {suite}"));
        let (python, report) = (&self.python, self.folder.join("pytest.xml"));
        sh.remove_path(&report)?;
        let run = cmd!(sh, "{python} -m pytest -q -m {markers} --junit-xml {report}").quiet().run();
        let Ok(report) = sh.read_file(&report) else {
            bail!("pytest ended without a report: {run:?}");
        };
        let count = |name: &str| -> Result<u64> {
            let (_, rest) = report.split_once(&format!(" {name}=\"")).context("a short report")?;
            Ok(rest.split('"').next().unwrap_or_default().parse()?)
        };
        let (failed, skipped) = (count("failures")? + count("errors")?, count("skipped")?);
        let passed = count("tests")?.saturating_sub(failed + skipped);
        tally.record(suite, passed, failed.max(run.is_err().into()));
        if skipped > 0 {
            tally.skip(suite, &format!("pytest skipped {skipped}"));
        }
        Ok(())
    }
}
