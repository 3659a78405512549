//! Runs the targets of `tests/fuzz/` under libFuzzer, one at a time.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::setup::{self, progress};

const CARGO_FUZZ: &str = "cargo-fuzz@0.13.2";
const FOLDER: &str = "--fuzz-dir=tests/fuzz";
const SECONDS: u32 = 45;

/// Safe Rust needs no sanitizer, and without one a stable compiler will do.
const BUILD: [&str; 4] = ["--sanitizer=none", "--debug-assertions", "-O", "--codegen-units=16"];

/// An input that takes 10 s, or 1 GB, is a finding too.
const LIMITS: [&str; 3] = ["-timeout=10", "-rss_limit_mb=1024", "-max_len=1024"];

pub fn run(sh: &Shell) -> Result<()> {
    let seconds = std::env::var("SNOWMINT_FUZZ_SECONDS").unwrap_or(SECONDS.to_string());
    let (fuzz, work) = (&install(sh)?, &setup::target().join("fuzz"));
    share_lock_file(sh)?;
    cmd!(sh, "{fuzz} build {FOLDER} {BUILD...} --target-dir {work}").run()?;
    for target in cmd!(sh, "{fuzz} list {FOLDER}").read()?.lines() {
        progress(&format!("fuzzing {target} for {seconds} s"));
        let corpus = seeded_corpus(sh, work, target)?;
        cmd!(sh, "{fuzz} run {FOLDER} {BUILD...} --target-dir {work} {target} {corpus} --")
            .args(LIMITS)
            .args([&format!("-max_total_time={seconds}"), "-verbosity=0", "-print_funcs=0"])
            .arg("-print_final_stats=1")
            .env("SNOWMINT_STATE_DIR", work.join("unused"))
            .quiet()
            .run()
            .with_context(|| format!("{target} failed; its input is in tests/fuzz/artifacts"))?;
    }
    Ok(())
}

/// Keeps the targets compiling between runs. It leaves libFuzzer itself unbuilt.
pub fn lint(sh: &Shell) -> Result<()> {
    share_lock_file(sh)?;
    let (manifest, target) = ("--manifest-path=tests/fuzz/Cargo.toml", setup::target());
    cmd!(sh, "cargo fmt {manifest} --check").run()?;
    cmd!(sh, "cargo clippy {manifest} --no-default-features --target-dir {target} -- -D warnings")
        .run()?;
    Ok(())
}

fn install(sh: &Shell) -> Result<PathBuf> {
    let root = setup::target().join("cargo-fuzz");
    cmd!(sh, "cargo install --quiet --locked --debug --root {root} {CARGO_FUZZ}").run()?;
    Ok(root.join("bin/cargo-fuzz"))
}

/// So that the libraries under test have the versions that are shipped.
fn share_lock_file(sh: &Shell) -> Result<()> {
    Ok(sh.copy_file("Cargo.lock", "tests/fuzz/Cargo.lock")?)
}

/// What earlier runs found, and each line of the target's seeds, in which `\n` ends a line.
fn seeded_corpus(sh: &Shell, work: &Path, target: &str) -> Result<PathBuf> {
    let corpus = work.join("corpus").join(target);
    for (index, seed) in sh.read_file(format!("tests/fuzz/seeds/{target}.txt"))?.lines().enumerate()
    {
        sh.write_file(corpus.join(format!("seed-{index}")), seed.replace("\\n", "\n"))?;
    }
    Ok(corpus)
}
