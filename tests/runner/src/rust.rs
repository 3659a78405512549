//! The suites that `cargo test` runs, and the other ways to get and build the Rust crates.

mod package;

use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
#[cfg(unix)]
use snowmint_store_tests::{Kind, Program};
use xshell::{Cmd, Shell, cmd};
use xtask::setup;

use crate::tally::Tally;

pub const PRODUCT: &[&str] = &["-psnowmint", "-psnowmint-cli", "-psnowmint-manual-tests"];
pub const STORES: &[&str] = &["-psnowmint-store-tests"];
const CHORES: &[&str] = &["-pxtask", "-psnowmint-test-runner", "-psnowmint-bench-runner"];

/// Builds the test programs of `packages`, and returns their paths. A suite starts
/// them itself, since `cargo test` would first wait for whatever other build is under way.
pub fn test_programs(sh: &Shell, packages: &[&str]) -> Result<Vec<PathBuf>> {
    let name = format!("tests{}", packages.concat());
    let messages = setup::target().join(format!("{name}.json"));
    setup::once(&name, || {
        let build = cargo_test(sh, packages).arg("--message-format=json-render-diagnostics");
        Ok(sh.write_file(&messages, build.arg("--no-run").read()?)?)
    })?;
    let mut programs = Vec::new();
    for line in sh.read_file(messages)?.lines() {
        let built: serde_json::Value = serde_json::from_str(line)?;
        if let Some(path) = built["executable"].as_str()
            && built["profile"]["test"] == true
        {
            programs.push(path.into());
        }
    }
    Ok(programs)
}

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    install(sh);
    run(test_programs(sh, PRODUCT)?.iter().map(|it| sh.cmd(it)), "the core and the command", tally)
}

pub fn test_samples(sh: &Shell, tally: &mut Tally) -> Result<()> {
    tally.check("the crate's files", package::check_contents(sh));
    run([cargo_test(sh, PRODUCT).args(["--doc", "--"])], "Rust samples", tally)
}

/// The unit tests of xtask and of the two runners.
pub fn test_chores(sh: &Shell, tally: &mut Tally) -> Result<()> {
    run([cargo_test(sh, CHORES).arg("--")], "the chores", tally)
}

/// The developer's loop. `cargo xtask help` says what it covers.
pub fn test_quickly(sh: &Shell, tally: &mut Tally) -> Result<()> {
    install(sh);
    let test = cargo_test(sh, &["-psnowmint", "-psnowmint-cli", "--tests"]);
    // The tests that are left out would first build the last release, or each start a server.
    let flags =
        ["--", "--skip=last_release", "--skip=older_node", "--skip=sql::", "--test-threads=6"];
    run([test.args(flags).env("SNOWMINT_SEEDS", "500")], "the core and the command", tally)
}

/// A test that still misses one of these programs says that it was skipped.
fn install(sh: &Shell) {
    let _ = setup::system_program(sh, "faketime", "faketime");
    #[cfg(unix)]
    let _ =
        crate::system::install(sh, &[Kind::Postgres.programs(), &[Program::PGBOUNCER]].concat());
}

pub fn test_matrix(sh: &Shell, tally: &mut Tally) -> Result<()> {
    tally.check("cargo package", package::test_crate(sh));
    tally.check("cargo install --git", package::test_git_install(sh));
    tally.check("loom", xtask::chaos::threads(sh));
    Ok(())
}

fn cargo_test<'a>(sh: &'a Shell, selection: &[&str]) -> Cmd<'a> {
    cmd!(sh, "cargo test --locked {selection...} --all-features --no-fail-fast")
}

/// Runs `tests`, whose further arguments go to libtest, and counts them as one `suite`.
pub fn run<'a>(
    tests: impl IntoIterator<Item = Cmd<'a>>,
    suite: &str,
    tally: &mut Tally,
) -> Result<()> {
    // The manual's samples open `local`, which must not be the user's own pool.
    let state = tempfile::tempdir()?;
    let mut counts = Counts::default();
    for test in tests {
        // Without --show-output, a passing test's SKIPPED line would stay hidden.
        let test = test.args(["--quiet", "--show-output"]).env("SNOWMINT_STATE_DIR", state.path());
        eprintln!("$ {test}");
        let (output, sink) = io::pipe()?;
        let mut child = Command::from(test).stdout(sink.try_clone()?).stderr(sink).spawn()?;
        for line in BufReader::new(output).split(b'\n') {
            let line = line?;
            let line = String::from_utf8_lossy(&line);
            eprintln!("{line}");
            counts.read(&line);
        }
        // A test program that crashes, or does not compile, prints no counts.
        counts.failed = counts.failed.max(u64::from(!child.wait()?.success()));
    }
    tally.record(suite, counts.passed, counts.failed);
    for reason in &counts.skipped {
        tally.skip(suite, reason);
    }
    Ok(())
}

#[derive(Debug, Default, PartialEq)]
struct Counts {
    passed: u64,
    failed: u64,
    skipped: Vec<String>,
}

impl Counts {
    fn read(&mut self, line: &str) {
        // Progress dots may stand before a line that a test wrote straight to the stream.
        if let Some(reason) = line.trim_start_matches('.').strip_prefix("SKIPPED") {
            self.skipped.push(reason.trim_start_matches([':', ' ']).to_owned());
        }
        let Some(summary) = line.strip_prefix("test result: ") else { return };
        for pair in summary.split([' ', ';']).collect::<Vec<_>>().windows(2) {
            match (pair[0].parse::<u64>(), pair[1]) {
                (Ok(count), "passed") => self.passed += count,
                (Ok(count), "failed") => self.failed += count,
                (Ok(count @ 1..), "ignored") => self.skipped.push(format!("{count} ignored")),
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_failures_and_both_kinds_of_skip_are_counted() {
        let mut counts = Counts::default();
        counts.read("test result: ok. 3 passed; 0 failed; 0 ignored; 0 measured; 9 filtered out");
        counts.read("test result: FAILED. 4 passed; 2 failed; 1 ignored; 0 measured");
        counts.read("SKIPPED full disk: needs root");
        let skipped = vec!["1 ignored".into(), "full disk: needs root".into()];
        assert_eq!(counts, Counts { passed: 7, failed: 2, skipped });
    }
}
