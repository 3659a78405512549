//! The UniFFI binding: a jar for Kotlin and Java, and the generated Swift.

mod generate;
mod jar;
mod suites;
mod tools;

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use self::tools::Tools;
use crate::language::Language;
use crate::setup;
use crate::tally::Tally;

const BENCH: &str = "bench/jvm/Bench.java";

pub struct Jvm;

impl Language for Jvm {
    fn name(&self) -> &'static str {
        "jvm"
    }

    fn dist(&self, sh: &Shell) -> Result<()> {
        match Tools::find(sh) {
            Ok(tools) => jar::build(sh, &tools).map(drop),
            // The other packages need none of these tools.
            Err(missing) if std::env::var_os("CI").is_none() => {
                eprintln!("==> SKIPPED the jar: {missing}");
                Ok(())
            }
            Err(missing) => Err(missing),
        }
    }

    /// The compilers always treat warnings as errors. `test` finds their output here.
    fn lint(&self, sh: &Shell) -> Result<()> {
        let tools = Tools::find(sh)?;
        tools.ktlint(sh, &[sources(), setup::root().join("tests/jvm")])?;
        let jar = jar::build(sh, &tools)?;
        suites::compile(sh, &tools, &jar)?;
        Ok(tools.javac(sh, &[jar], &folder().join("bench")).arg(BENCH).run()?)
    }

    fn test(&self, sh: &Shell, tally: &mut Tally) -> Result<()> {
        let Some(tools) = tally.or_skip("JVM", Tools::find(sh)) else { return Ok(()) };
        let jar = jar::build(sh, &tools)?;
        tally.check("Swift's header", generate::check_swift_header(sh));
        suites::run(sh, &tools, &jar, tally)
    }

    /// The Rust linter leaves the generator out, since it would compile all of UniFFI again.
    fn test_matrix(&self, sh: &Shell, tally: &mut Tally) -> Result<()> {
        let clippy = cmd!(sh, "cargo clippy --locked -p snowmint-bindgen -- -D warnings");
        tally.check("clippy on snowmint-bindgen", clippy.run().map_err(Into::into));
        Ok(())
    }

    fn bench(&self, sh: &Shell) -> Result<String> {
        let tools = Tools::find(sh)?;
        Ok(tools.java(sh, &[jar::build(sh, &tools)?]).arg(BENCH).read()?)
    }
}

fn sources() -> PathBuf {
    setup::root().join("bindings-uniffi/jvm")
}

fn folder() -> PathBuf {
    setup::target().join("jvm")
}

/// The files below `folder` that end in `extension`, sorted.
fn files_below(sh: &Shell, folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in sh.read_dir(folder)? {
        if path.is_dir() {
            files.extend(files_below(sh, &path, extension)?);
        } else if path.extension().is_some_and(|end| end == extension) {
            files.push(path);
        }
    }
    Ok(files)
}
