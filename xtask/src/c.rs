//! The C library.

pub mod header;
pub mod package;
mod reentrant;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};

use crate::language::{Language, Minting};
use crate::setup;
use crate::target::Target;

pub const MINTER: &str = "examples/shared-pool/mint.c";

pub struct C;

impl Language for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn dist(&self, sh: &Shell) -> Result<()> {
        package::build(sh).map(drop)
    }

    fn dist_for(&self, sh: &Shell, target: Target) -> Result<()> {
        package::build_for(sh, target).map(drop)
    }

    fn lint(&self, sh: &Shell) -> Result<()> {
        header::check_is_current(sh)?;
        lint_c_sources(sh)
    }
}

impl Minting for C {
    fn minter(&self, sh: &Shell) -> Result<Command> {
        let library = package::compile(sh, Target::HOST)?.join("libsnowmint_c.a");
        let program = work_folder(sh)?.join("mint");
        let build = compiler(sh, &program)
            .args([MINTER, "-I"])
            .args([binding().join("include"), library])
            .args(package::SYSTEM_LIBRARIES);
        setup::once("c-minter", || Ok(build.run()?))?;
        Ok(Command::new(program))
    }
}

fn lint_c_sources(sh: &Shell) -> Result<()> {
    let mut sources = vec![PathBuf::from(MINTER)];
    for folder in ["examples/c-daemon", "bench/c", "tests/c", "tests/c/consumers"] {
        sources.extend(files_in(sh, Path::new(folder), &["c", "cpp", "h"])?);
    }
    let clang_format = setup::system_program(sh, "clang-format", "clang-format")?;
    let files = [sources.clone(), files_in(sh, Path::new("tests/c/windows"), &["c"])?].concat();
    cmd!(sh, "{clang_format} --dry-run --Werror {files...}").quiet().run()?;

    sources.retain(|file| file.extension().is_some_and(|kind| kind == "c"));
    Ok(compiler(sh, &work_folder(sh)?.join("lint"))
        .args(["-fsyntax-only", "-Wconversion", "-Wshadow", "-Wstrict-prototypes", "-Wundef"])
        .args(["-D_GNU_SOURCE=", "-DPACKAGE_VERSION=\"\"", "-I"])
        .arg(binding().join("include"))
        .args(sources)
        .run()?)
}

pub fn files_in(sh: &Shell, folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = sh.read_dir(folder)?;
    files.retain(|file| extensions.iter().any(|&kind| file.extension() == Some(kind.as_ref())));
    Ok(files)
}

fn binding() -> PathBuf {
    setup::root().join("bindings-c")
}

fn work_folder(sh: &Shell) -> Result<PathBuf> {
    Ok(sh.create_dir(setup::target().join("c"))?)
}

pub fn compiler<'a>(sh: &'a Shell, output: &Path) -> Cmd<'a> {
    cmd!(sh, "cc -std=c99 -O2 -Wall -Wextra -Wpedantic -Werror -o {output}").quiet()
}
