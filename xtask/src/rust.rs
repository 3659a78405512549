//! The core and the command line, and the Rust linters for every crate.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::language::{Language, Minting};
use crate::setup::{self, Profile};

const ACTIONLINT: [&str; 2] = ["actionlint=1.7.12", "shellcheck"];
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
        lint_workflow(sh)?;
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
}

impl Minting for Rust {
    fn minter(&self, sh: &Shell) -> Result<Command> {
        Ok(Command::new(build(sh)?.join("examples/mint")))
    }
}

/// Builds the `snowmint` command.
pub fn cli(sh: &Shell) -> Result<PathBuf> {
    Ok(build(sh)?.join("snowmint"))
}

/// Both in one run: apart, they would get different features, and each compile its dependencies.
fn build(sh: &Shell) -> Result<PathBuf> {
    let Profile { name, folder } = Profile::current();
    let build = cmd!(sh, "cargo build --locked --profile {name} -p snowmint-cli --bins --examples");
    setup::once("cli", || Ok(build.run()?))?;
    Ok(setup::target().join(folder))
}

fn lint_workflow(sh: &Shell) -> Result<()> {
    let tools = setup::conda_environment(sh, "actionlint", &ACTIONLINT)?.join("bin");
    let workflows = sh.read_dir(".github/workflows")?;
    Ok(cmd!(sh, "{tools}/actionlint -shellcheck {tools}/shellcheck {workflows...}").run()?)
}
