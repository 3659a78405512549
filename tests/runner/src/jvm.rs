//! Runs `tests/jvm` and the manual's samples on the jar, outside the checkout.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};
use xtask::jvm::tests::{Compiled, compile};
use xtask::jvm::tools::{JAVA_RELEASE, QUICK_START, Tools, jdk};
use xtask::jvm::{generate, jar};
use xtask::{rust, setup};

use crate::tally::Tally;

/// One that has virtual threads.
const NEW_JAVA: &str = "25";

/// If a tool is missing, [`test`] says so.
pub fn build(sh: &Shell) -> Result<()> {
    let Ok(tools) = Tools::find(sh) else { return Ok(()) };
    compile(sh, &tools, &jar::build(sh, &tools)?).map(drop)
}

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let Some(tools) = tally.or_skip("JVM", Tools::find(sh)) else { return Ok(()) };
    let jar = jar::build(sh, &tools)?;
    tally.check("Swift's header", check_swift_header(sh));
    run_junit(sh, &tools, &jar, tally)
}

/// The Rust linter leaves the generator out, since it would compile all of UniFFI again.
pub fn test_matrix(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let clippy = cmd!(sh, "cargo clippy --locked -p snowmint-bindgen -- -D warnings");
    tally.check("clippy on snowmint-bindgen", clippy.run().map_err(Into::into));
    Ok(())
}

fn run_junit(sh: &Shell, tools: &Tools, jar: &Path, tally: &mut Tally) -> Result<()> {
    let Compiled { mut class_path, tests, samples } = compile(sh, tools, jar)?;
    let (hooked, cli) = (generate::library_with_test_hooks(sh)?, rust::cli(sh)?);
    let scratch = tempfile::tempdir()?;
    let installed = scratch.path().join("snowmint.jar");
    sh.copy_file(jar, &installed)?;
    let settings = [
        ("vectors", setup::root().join("tests/vectors.json").into()),
        ("runtime", tools.search_path(std::slice::from_ref(&installed))),
        ("samples", samples.join(",").into()),
        ("hooked", hooked.into()),
        ("cli", cli.into()),
        ("javaOnly", jar::Artifact::JavaOnly.jar().into()),
        ("oldestJava", jdk(sh, JAVA_RELEASE)?.into()),
        ("newJava", jdk(sh, NEW_JAVA)?.into()),
    ];
    class_path.push(installed);

    setup::progress("testing Kotlin and Java");
    let _outside = sh.push_dir(scratch.path());
    let junit = tools
        .java(sh, &class_path)
        .args(QUICK_START)
        .args(settings.map(|(name, value)| format!("-Dtests.{name}={}", value.display())))
        .arg("org.junit.runner.JUnitCore")
        .args(tests)
        .env("SNOWMINT_STATE_DIR", scratch.path().join("state"));
    record_junit(junit, "JVM", tally)
}

pub fn record_junit(junit: Cmd<'_>, suite: &str, tally: &mut Tally) -> Result<()> {
    let ran = junit.ignore_status().output()?;
    let report = String::from_utf8_lossy(&ran.stdout);
    eprintln!("{report}{}", String::from_utf8_lossy(&ran.stderr));
    let (passed, failed) = counts(&report).context("JUnit ended without a summary")?;
    tally.record(suite, passed, failed.max((!ran.status.success()).into()));
    Ok(())
}

/// Passes and failures, from JUnit's last line.
fn counts(report: &str) -> Option<(u64, u64)> {
    let last = report.trim_end().lines().last()?;
    let mut numbers = last.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
    let (ran, failed): (u64, _) = (numbers.next()?, numbers.next().unwrap_or(0));
    let is_summary = last.starts_with("OK (") || last.starts_with("Tests run: ");
    is_summary.then_some((ran.saturating_sub(failed), failed))
}

/// All that can be checked without a Swift compiler: the library has what the header declares.
fn check_swift_header(sh: &Shell) -> Result<()> {
    let header = sh.read_file(setup::dist().join("swift/SnowmintFFI.h"))?;
    let library = generate::library(sh)?;
    let symbols = cmd!(sh, "nm -D --defined-only --format=just-symbols {library}").read()?;
    let called = header.lines().filter_map(|line| line.split_once('(')?.0.rsplit(' ').next());
    let declared: Vec<_> = called.filter(|name| name.contains("ffi_snowmint_uniffi_")).collect();
    ensure!(declared.iter().any(|name| name.ends_with("snowflake_next")), "it lacks `next`");
    let is_missing = |name: &&str| !symbols.lines().any(|symbol| symbol == *name);
    let missing: Vec<_> = declared.into_iter().filter(is_missing).collect();
    ensure!(missing.is_empty(), "the library lacks {missing:?}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_summary_is_counted() {
        assert_eq!(counts("Time: 1.5\n\nOK (12 tests)\n\n"), Some((12, 0)));
        assert_eq!(counts("FAILURES!!!\nTests run: 12,  Failures: 2\n\n"), Some((10, 2)));
        assert_eq!(counts("JUnit version 4.13\n"), None);
    }
}
