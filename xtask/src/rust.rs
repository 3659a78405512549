//! The core and the command line, and the Rust linters for every crate.

mod package;
mod platforms;

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::language::{Language, Minting};
use crate::setup;
use crate::tally::Tally;

const WASM_TARGET: &str = "wasm32-unknown-unknown";

pub struct Rust;

impl Language for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn dist(&self, sh: &Shell) -> Result<()> {
        let binary = setup::dist().join("snowmint");
        sh.create_dir(setup::dist())?;
        // A binary that is running cannot be overwritten.
        sh.remove_path(&binary)?;
        Ok(sh.copy_file(cli(sh)?, binary)?)
    }

    fn lint(&self, sh: &Shell) -> Result<()> {
        setup::rust_target(sh, WASM_TARGET)?;
        cmd!(sh, "cargo fmt --all --check").run()?;
        platforms::lint_workflow(sh)?;
        for selection in [
            &["--workspace", "--exclude=snowmint-bindgen", "--all-targets", "--all-features"][..],
            &["-p", "snowmint", "--no-default-features"],
            &["-p", "snowmint", "-p", "snowmint-wasm", "--target", WASM_TARGET],
        ] {
            cmd!(sh, "cargo clippy --locked {selection...} -- -D warnings").run()?;
        }
        crate::chaos::fuzz::lint(sh)?;
        let doc = cmd!(sh, "cargo doc --locked -p snowmint --all-features --no-deps");
        Ok(doc.env("RUSTDOCFLAGS", "-D warnings").run()?)
    }

    fn test(&self, sh: &Shell, tally: &mut Tally) -> Result<()> {
        // Without it the core's tests of a wrong clock say that they were skipped.
        let _ = setup::system_program(sh, "faketime", "faketime");
        crate::stores::install_postgres(sh)?;
        for package in ["snowmint", "snowmint-manual-tests", "snowmint-cli", "xtask"] {
            cargo_test(sh, package, tally)?;
        }
        tally.check("the crate's files", package::check_contents(sh));
        Ok(())
    }

    fn test_matrix(&self, sh: &Shell, tally: &mut Tally) -> Result<()> {
        tally.check("cargo package", package::test_crate(sh));
        tally.check("cargo install --git", package::test_git_install(sh));
        tally.check("loom", crate::chaos::threads(sh));
        platforms::check(sh, tally);
        Ok(())
    }

    fn bench(&self, sh: &Shell) -> Result<String> {
        let cli = cli(sh)?;
        let lines = cmd!(sh, "cargo run --locked --release -p snowmint-bench").read()?;
        let count = 100_000_000;
        let peak_mb = streaming_peak_kb(&cli, count)? as f64 * 1024.0 / 1e6;
        Ok(format!("{lines}\nCommand line, peak memory\tMB\tours\t100 million IDs\t{peak_mb}"))
    }
}

impl Minting for Rust {
    fn minter(&self, sh: &Shell) -> Result<Command> {
        Ok(Command::new(build(sh)?.join("examples/mint")))
    }
}

/// Builds the `snowmint` command for release.
pub fn cli(sh: &Shell) -> Result<PathBuf> {
    Ok(build(sh)?.join("snowmint"))
}

/// Both in one run: apart, they would get different features, and each compile its dependencies.
fn build(sh: &Shell) -> Result<PathBuf> {
    cmd!(sh, "cargo build --locked --release -p snowmint-cli --bins --examples").run()?;
    Ok(setup::target().join("release"))
}

pub fn cargo_test(sh: &Shell, package: &str, tally: &mut Tally) -> Result<()> {
    // The manual's samples open `local`, which must not be the user's own pool.
    let state = tempfile::tempdir()?;
    let test = cmd!(sh, "cargo test --locked -p {package} --all-features --no-fail-fast");
    // Without --show-output, a passing test's SKIPPED line would stay hidden.
    let test =
        test.args(["--", "--quiet", "--show-output"]).env("SNOWMINT_STATE_DIR", state.path());
    setup::progress(&test.to_string());
    let (output, sink) = io::pipe()?;
    let mut child = Command::from(test).stdout(sink.try_clone()?).stderr(sink).spawn()?;

    let mut counts = Counts::default();
    for line in BufReader::new(output).split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        eprintln!("{line}");
        counts.read(&line);
    }
    // A test program that crashes, or does not compile, prints no counts.
    let failed = counts.failed.max(u64::from(!child.wait()?.success()));
    tally.record(package, counts.passed, failed);
    for reason in &counts.skipped {
        tally.skip(package, reason);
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

/// Samples the kernel's high-water mark while the command runs. `getrusage` would not do:
/// a child's figure there starts from its parent's.
fn streaming_peak_kb(cli: &Path, count: usize) -> Result<u64> {
    setup::progress(&format!("streaming {count} IDs from the command line"));
    let state = tempfile::tempdir()?;
    let mut new = Command::new(cli);
    new.args(["new", "-n", &count.to_string()]).env_clear().env("SNOWMINT_STATE_DIR", state.path());
    let mut child = new.stdout(Stdio::piped()).spawn()?;
    let mut output = BufReader::new(child.stdout.take().context("the output is piped")?);
    let (mut lines, mut peak_kb) = (0, None);
    while output.skip_until(b'\n')? > 0 {
        if lines % 100_000 == 0 {
            peak_kb = high_water_kb(child.id()).or(peak_kb);
        }
        lines += 1;
    }
    let status = child.wait()?;
    ensure!(status.success() && lines == count, "`new` ended with {status} after {lines} IDs");
    peak_kb.context("measuring memory needs Linux's /proc")
}

pub fn high_water_kb(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.trim_end_matches("kB").trim().parse().ok()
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
