//! The C library.

mod header;
mod package;
mod suites;
mod vectors;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::language::Language;
use crate::setup;
use crate::tally::Tally;
use package::{Installed, Linkage};

const MINTER: &str = "examples/shared-pool/mint.c";

pub struct C;

impl Language for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn dist(&self, sh: &Shell) -> Result<()> {
        package::build(sh).map(drop)
    }

    /// The C tests and the benchmark are linted as they are built: every warning is an error.
    fn lint(&self, sh: &Shell) -> Result<()> {
        header::check_is_current(sh)?;
        cmd!(sh, "cargo fmt --check --package snowmint-c").run()?;
        cmd!(sh, "cargo clippy --quiet --package snowmint-c --all-features -- -D warnings")
            .run()?;
        for source in [header::committed(), MINTER.into()] {
            compiler(sh, &work_folder(sh)?.join("lint"))
                .args(["-fsyntax-only", "-Wconversion", "-I"])
                .args([binding().join("include"), source])
                .run()?;
        }
        Ok(())
    }

    fn test(&self, sh: &Shell, tally: &mut Tally) -> Result<()> {
        suites::run(sh, tally)
    }

    fn bench(&self, sh: &Shell) -> Result<String> {
        let installed = Installed::new(sh)?;
        let program = installed.scratch().join("bench");
        compiler(sh, &program)
            .arg(binding().join("bench/bench.c"))
            .args(installed.flags(sh, Linkage::Shared)?)
            .arg("-l:libuuid.so.1")
            .run()?;
        Ok(installed.sandbox()?.cmd(program).read()?)
    }

    fn minter(&self, sh: &Shell) -> Result<Command> {
        let library = package::compile(sh)?.join("libsnowmint_c.a");
        let program = work_folder(sh)?.join("mint");
        compiler(sh, &program)
            .args([MINTER, "-I"])
            .args([binding().join("include"), library])
            .args(package::SYSTEM_LIBRARIES)
            .run()?;
        Ok(Command::new(program))
    }
}

fn binding() -> PathBuf {
    setup::root().join("bindings-c")
}

fn work_folder(sh: &Shell) -> Result<PathBuf> {
    Ok(sh.create_dir(setup::target().join("c"))?)
}

fn compiler<'a>(sh: &'a Shell, output: &Path) -> Cmd<'a> {
    cmd!(sh, "cc -std=c99 -O2 -Wall -Wextra -Wpedantic -Werror -o {output}").quiet()
}
