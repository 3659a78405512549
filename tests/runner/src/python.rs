//! Runs `tests/python` on the wheel, in an environment of its own.

pub mod matrix;

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};
use xtask::python::{Venv, package};
use xtask::rust;
use xtask::setup::{progress, system_program};

use crate::tally::Tally;

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let tools = Venv::tools(sh)?;
    let venv = tools.scratch(sh, &tools.python)?;
    install_hosts(sh, &venv)?;
    venv.install_groups(sh, &["interop"])?;
    venv.install_wheel(sh, &package::wheel(sh, &tools)?)?;
    let _node = sh.push_env("TESTED_COMMAND", rust::cli(sh)?);
    let postgres = tally.or_skip("Python's frameworks", crate::frameworks::start_postgres(sh));
    let _url = postgres.as_ref().map(|it| sh.push_env("TESTED_POSTGRES", it.url().to_string()));
    pytest(sh, &venv, tally, "Python", "not (test_hooks or free_threaded or soak)")
}

/// The matrix runs the other tests on this build.
pub fn test_forced_panic(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let tools = Venv::tools(sh)?;
    let venv = tools.scratch(sh, &tools.python)?;
    venv.install_wheel(sh, &package::abi3_test_wheel(sh, &tools)?)?;
    pytest(sh, &venv, tally, "Python, forced panic", "test_hooks")
}

/// The frameworks, and PyInstaller, which must leave them out of a program that imports none.
fn install_hosts(sh: &Shell, venv: &Venv) -> Result<()> {
    // PyInstaller packs the interpreter as a shared library, which Debian ships with its headers.
    system_program(sh, "python3-config", "python3-dev")?;
    venv.install_groups(sh, &["frameworks", "pyinstaller"])
}

/// Runs the tests that `markers` selects, and adds their counts to `tally`.
fn pytest(sh: &Shell, venv: &Venv, tally: &mut Tally, suite: &str, markers: &str) -> Result<()> {
    pytest_on(sh, venv, tally, suite, &["-m", markers])
}

/// As [`pytest`], for a `selection` of any of its arguments.
pub fn pytest_on(
    sh: &Shell,
    venv: &Venv,
    tally: &mut Tally,
    suite: &str,
    selection: &[&str],
) -> Result<()> {
    progress(&format!("testing {suite}"));
    let (python, report) = (&venv.python, venv.python.with_file_name("pytest.xml"));
    sh.remove_path(&report)?;
    let run = cmd!(sh, "{python} -m pytest -q {selection...} --junit-xml {report}").quiet().run();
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
