//! The core and the command line, and the Rust linters for every crate.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::language::{Language, Minting};
use crate::setup::{self, Profile, VERSION};
use crate::target::Target;
use crate::toolchain::Toolchain;

const ACTIONLINT: [&str; 2] = ["actionlint=1.7.12", "shellcheck"];
const WASM_TARGET: &str = "wasm32-unknown-unknown";

pub struct Rust;

impl Language for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn dist(&self, sh: &Shell) -> Result<()> {
        ship(sh, Target::HOST, "snowmint").map(drop)
    }

    fn dist_for(&self, sh: &Shell, target: Target) -> Result<()> {
        command_for(sh, target).map(drop)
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
        let Profile { name, folder } = Profile::current();
        let build =
            cmd!(sh, "cargo build --locked --profile {name} -p snowmint-cli --example mint");
        setup::once("rust-minter", || Ok(build.run()?))?;
        Ok(Command::new(setup::target().join(folder).join("examples/mint")))
    }
}

/// Builds the `snowmint` command for this machine.
pub fn cli(sh: &Shell) -> Result<PathBuf> {
    build(sh, Target::HOST)
}

/// Writes the command to `dist/snowmint-VERSION-TARGET`, and returns its path.
pub fn command_for(sh: &Shell, target: Target) -> Result<PathBuf> {
    ship(sh, target, &format!("snowmint-{VERSION}-{target}"))
}

fn ship(sh: &Shell, target: Target, name: &str) -> Result<PathBuf> {
    let built = build(sh, target)?;
    let shipped = sh.create_dir(setup::dist())?.join(target.program(name));
    // A binary that is running cannot be overwritten.
    sh.remove_path(&shipped)?;
    sh.copy_file(built, &shipped)?;
    Ok(shipped)
}

fn build(sh: &Shell, target: Target) -> Result<PathBuf> {
    let toolchain = Toolchain::find(sh, target)?;
    setup::once(&format!("cli-{target}"), || {
        setup::progress(&format!("building the command for {target}"));
        toolchain.build_program(sh, "snowmint-cli", "snowmint")
    })?;
    Ok(toolchain.folder().join(target.program("snowmint")))
}

fn lint_workflow(sh: &Shell) -> Result<()> {
    let tools = setup::conda_environment(sh, "actionlint", &ACTIONLINT)?.join("bin");
    let workflows = sh.read_dir(".github/workflows")?;
    Ok(cmd!(sh, "{tools}/actionlint -shellcheck {tools}/shellcheck {workflows...}").run()?)
}
