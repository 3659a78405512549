//! The UniFFI binding: a jar for Kotlin and Java, and the generated Swift.

pub mod generate;
pub mod hibernate;
pub mod jar;
mod java_only;
pub mod natives;
pub mod tests;
pub mod tools;

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::Shell;

use self::tools::{Tools, debian_jars};
use crate::language::Language;
use crate::setup;
use crate::target::Target;

pub const BENCH: &str = "bench/jvm/Bench.java";
pub const MINT: &str = "tests/platforms/Mint.java";

/// The jar is compiled against it, and does not need it to run.
const GSON: (&str, &str) = ("gson", "libgoogle-gson-java");

/// With a fixed date the same inputs give the same bytes, and the tests need no new compile.
const JAR_DATE: &str = "2024-01-01T00:00:00Z";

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

    fn dist_for(&self, sh: &Shell, target: Target) -> Result<()> {
        natives::build(sh, target).map(drop)
    }

    /// The compilers always treat warnings as errors. `test` finds their output here.
    fn lint(&self, sh: &Shell) -> Result<()> {
        let tools = Tools::find(sh)?;
        tools.ktlint(sh, &[sources(), setup::root().join("tests/jvm")])?;
        let jar = jar::build(sh, &tools)?;
        tests::compile(sh, &tools, &jar)?;
        let class_path = with_peers(sh, jar)?;
        Ok(tools.javac(sh, &class_path, &folder().join("bench")).args([BENCH, MINT]).run()?)
    }
}

/// The class path of [`BENCH`].
pub fn with_peers(sh: &Shell, jar: PathBuf) -> Result<Vec<PathBuf>> {
    let [jug] = debian_jars(sh, [("java-uuid-generator", "libjug-java")])?;
    Ok([vec![jar, jug], hibernate::jars(sh)?].concat())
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
