//! Builds, lints and packages every part of snowmint. `tests/runner` and `bench/runner` use it to
//! get the packages that they test and measure.

pub mod addon;
pub mod c;
pub mod chaos;
pub mod jvm;
pub mod language;
pub mod node;
pub mod python;
pub mod rust;
pub mod setup;
pub mod smoke;
pub mod table;
pub mod target;
pub mod toolchain;

use std::process::{self, Command};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::language::{Language, Minting};

pub const LANGUAGES: [&dyn Language; 5] =
    [&rust::Rust, &c::C, &python::Python, &node::Node, &jvm::Jvm];
pub const MINTING: [&dyn Minting; 4] = [&rust::Rust, &c::C, &python::Python, &node::Node];

pub const TEST_RUNNER: &str = "snowmint-test-runner";
pub const BENCH_RUNNER: &str = "snowmint-bench-runner";

/// Runs a package's program. If that fails it has said why, so this process ends without a word.
pub fn run_package(sh: &Shell, package: &str, args: &[&str]) -> Result<()> {
    let run = cmd!(sh, "cargo run --locked --package {package} -- {args...}");
    let status = Command::from(run).status()?;
    if !status.success() {
        process::exit(status.code().unwrap_or(1));
    }
    Ok(())
}
