//! Compiles the Kotlin, and packs it with the native library.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use super::tools::Tools;
use super::{files_below, folder, generate, sources};
use crate::setup::{self, VERSION};

/// Writes `dist/snowmint-VERSION.jar`, and returns its path.
pub fn build(sh: &Shell, tools: &Tools) -> Result<PathBuf> {
    let jar = sh.create_dir(setup::dist())?.join(format!("snowmint-{VERSION}.jar"));
    setup::once("jar", || write(sh, tools, &jar))?;
    Ok(jar)
}

fn write(sh: &Shell, tools: &Tools, jar: &Path) -> Result<()> {
    let generated = generate::run(sh)?;
    let classes = folder().join("classes");
    let mut kotlin = files_below(sh, &sources().join("src"), "kt")?;
    kotlin.push(generated.kotlin);
    let flags = ["-Xexplicit-api=strict", "-module-name", "snowmint"];
    tools.kotlinc(sh, &flags, &[], &kotlin, &classes)?;

    let extras = folder().join("extras");
    sh.remove_path(&extras)?;
    tools
        .javac(sh, &[], &extras)
        .arg("--module-path")
        .arg(tools.search_path(&[]))
        .args(["--patch-module", &format!("snowmint={}", classes.display())])
        .arg(sources().join("src/module-info.java"))
        .run()?;
    // Where JNA looks for it.
    let platform = format!("{OS}-{}", ARCH.replace('_', "-"));
    sh.copy_file(generated.library, sh.create_dir(extras.join(platform))?)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        sh.copy_file(licence, sh.create_dir(extras.join("META-INF"))?)?;
    }

    // With a fixed date the same inputs give the same bytes, and the tests need no new compile.
    cmd!(sh, "jar --create --file {jar} --module-version {VERSION} --date 2024-01-01T00:00:00Z")
        .args(["-C".as_ref(), classes.as_os_str(), ".".as_ref()])
        .args(["-C".as_ref(), extras.as_os_str(), ".".as_ref()])
        .quiet()
        .run()?;
    Ok(())
}
