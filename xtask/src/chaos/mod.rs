//! The long tests of the promise. `docs/evidence.md` says what each shows.

pub mod fuzz;

use anyhow::{Result, bail};
use xshell::{Cmd, Shell, cmd};

use crate::setup::{self, progress};

type Part = fn(&Shell) -> Result<()>;

const PARTS: &[(&str, Part)] = &[
    ("rules", broken_rules),
    ("threads", threads),
    ("simulation", simulation),
    ("faults", |sh| crate::run_package(sh, crate::TEST_RUNNER, &["faults"])),
    ("fuzz", fuzz::run),
];

const SEEDS: u64 = 1_000_000;

/// Runs the named part, or all of them.
pub fn run(sh: &Shell, name: &[&str]) -> Result<()> {
    let mut parts = PARTS.iter().filter(|(part, _)| name.is_empty() || name == [*part]).peekable();
    if parts.peek().is_none() {
        bail!("`{}` is no part of chaos; `cargo xtask help` lists them", name.join(" "));
    }
    parts.try_for_each(|(name, part)| {
        progress(&format!("chaos: {name}"));
        part(sh)
    })
}

fn broken_rules(sh: &Shell) -> Result<()> {
    Ok(cmd!(sh, "cargo test -p snowmint --lib each_broken_rule -- --nocapture").run()?)
}

fn simulation(sh: &Shell) -> Result<()> {
    let seeds = std::env::var("SNOWMINT_SEEDS").unwrap_or(SEEDS.to_string());
    Ok(simulate(sh).env("SNOWMINT_SEEDS", seeds).run()?)
}

fn simulate(sh: &Shell) -> Cmd<'_> {
    cmd!(sh, "cargo test -p snowmint --profile chaos --lib simulation::no_seed -- --nocapture")
}

/// In a folder of its own, since the flag would have cargo rebuild everything else.
pub fn threads(sh: &Shell) -> Result<()> {
    let test =
        cmd!(sh, "cargo test --locked -p snowmint --no-default-features --lib interleavings");
    let folder = setup::target().join("loom");
    Ok(test.env("RUSTFLAGS", "--cfg loom -D warnings").env("CARGO_TARGET_DIR", folder).run()?)
}
