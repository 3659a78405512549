//! Compiles the Kotlin, and packs it with the native libraries and a POM.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use super::tools::Tools;
use super::{JAR_DATE, files_below, folder, generate, hibernate, natives, sources};
use crate::setup::{self, VERSION};
use crate::target::Target;

/// Writes `dist/snowmint-VERSION.jar` and its `.pom`, and returns the jar's path. It holds this
/// machine's library, and that of each target whose own jar is in `dist/`.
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
        .arg(tools.search_path(&hibernate::jars(sh)?))
        .args(["--patch-module", &format!("snowmint={}", classes.display())])
        .args(files_below(sh, &sources().join("src"), "java")?)
        .run()?;
    natives::unpack_all(sh, &extras)?;
    natives::place(sh, Target::HOST, &generated.library, &extras)?;
    let pom = sh.read_file(sources().join("pom.xml.in"))?.replace("@VERSION@", VERSION);
    sh.write_file(jar.with_extension("pom"), &pom)?;
    // `mvn install:install-file` reads it from here.
    sh.write_file(extras.join("META-INF/maven/snowmint/snowmint/pom.xml"), pom)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        sh.copy_file(licence, sh.create_dir(extras.join("META-INF"))?)?;
    }

    cmd!(sh, "jar --create --file {jar} --module-version {VERSION} --date {JAR_DATE}")
        .args(["-C".as_ref(), classes.as_os_str(), ".".as_ref()])
        .args(["-C".as_ref(), extras.as_os_str(), ".".as_ref()])
        .quiet()
        .run()?;
    Ok(())
}
