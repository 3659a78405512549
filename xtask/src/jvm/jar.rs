//! Compiles the Kotlin, and packs it with the native libraries and a POM.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use super::tools::{Tools, debian_jars};
use super::{
    GSON, JAR_DATE, files_below, folder, generate, hibernate, java_only, natives, sources,
};
use crate::setup::{self, VERSION};
use crate::target::Target;

const KOTLIN_IN_POM: &str = "
    <dependency>
      <groupId>org.jetbrains.kotlin</groupId>
      <artifactId>kotlin-stdlib</artifactId>
      <version>2.3.20</version>
    </dependency>";

/// The two jars have the same public classes.
#[derive(Clone, Copy, PartialEq)]
pub enum Artifact {
    /// It needs Kotlin's standard library.
    Main,
    JavaOnly,
}

impl Artifact {
    fn name(self) -> &'static str {
        match self {
            Self::Main => "snowmint",
            Self::JavaOnly => "snowmint-java",
        }
    }

    /// Where [`build`] writes it.
    pub fn jar(self) -> PathBuf {
        setup::dist().join(format!("{}-{VERSION}.jar", self.name()))
    }
}

/// Writes each [`Artifact`] and its `.pom` to `dist/`, and returns the main jar's path. Each holds
/// this machine's library, and that of each target whose own jar is in `dist/`.
pub fn build(sh: &Shell, tools: &Tools) -> Result<PathBuf> {
    sh.create_dir(setup::dist())?;
    setup::once("jar", || write(sh, tools))?;
    Ok(Artifact::Main.jar())
}

fn write(sh: &Shell, tools: &Tools) -> Result<()> {
    let generated = generate::run(sh)?;
    let classes = folder().join("classes");
    let mut kotlin = files_below(sh, &sources().join("src"), "kt")?;
    kotlin.push(generated.kotlin);
    let flags = ["-Xexplicit-api=strict", "-module-name", "snowmint"];
    tools.kotlinc(sh, &flags, &debian_jars(sh, [GSON])?, &kotlin, &classes)?;

    let shared = folder().join("shared");
    sh.remove_path(&shared)?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        sh.copy_file(licence, sh.create_dir(shared.join("META-INF"))?)?;
    }
    natives::unpack_all(sh, &shared)?;
    natives::place(sh, Target::HOST, &generated.library, &shared)?;

    pack(sh, tools, Artifact::Main, &classes, &shared)?;
    let classes = java_only::with_kotlin_inside(sh, tools, &classes)?;
    pack(sh, tools, Artifact::JavaOnly, &classes, &shared)
}

/// Adds the Java sources and the POM to `classes` and `shared`.
fn pack(
    sh: &Shell,
    tools: &Tools,
    artifact: Artifact,
    classes: &Path,
    shared: &Path,
) -> Result<()> {
    let (name, jar, needs_kotlin) = (artifact.name(), artifact.jar(), artifact == Artifact::Main);
    let home = folder().join(name);
    sh.remove_path(&home)?;

    let (module, own) = (home.join("module-info.java"), home.join("own"));
    let declaration = sh.read_file(sources().join("src/module-info.java"))?;
    let lines = declaration.lines().filter(|line| needs_kotlin || !line.contains("kotlin.stdlib"));
    sh.write_file(&module, lines.collect::<Vec<_>>().join("\n"))?;
    tools
        .javac(sh, &[], &own)
        .arg("--module-path")
        .arg(tools.search_path(&hibernate::jars(sh)?))
        .args(["--patch-module", &format!("snowmint={}", classes.display())])
        .arg(module)
        .args(files_below(sh, &sources().join("src/snowmint"), "java")?)
        .run()?;

    let pom = sh
        .read_file(sources().join("pom.xml.in"))?
        .replace("@ARTIFACT@", name)
        .replace("@VERSION@", VERSION)
        .replace("@KOTLIN@", if needs_kotlin { KOTLIN_IN_POM } else { "" });
    sh.write_file(jar.with_extension("pom"), &pom)?;
    // `mvn install:install-file` reads it from here.
    sh.write_file(own.join(format!("META-INF/maven/snowmint/{name}/pom.xml")), pom)?;

    cmd!(sh, "jar --create --file {jar} --module-version {VERSION} --date {JAR_DATE}")
        .args([classes, &own, shared].iter().flat_map(|it| [Path::new("-C"), it, Path::new(".")]))
        .quiet()
        .run()?;
    Ok(())
}
