//! The classes of `snowmint-java`, which needs no Kotlin library: it holds the little that it uses.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use super::tools::{JAVA_RELEASE, QUICK_START, Tools, jdk};
use super::{folder, sources};

const NOTICE: &str = "\
The classes in snowmint/internal/kotlin are parts of the Kotlin standard library, renamed.
Copyright JetBrains s.r.o. and Kotlin Programming Language contributors. See LICENSE-APACHE.
";

/// The folder that holds `classes`, and what they need of Kotlin's library.
pub fn with_kotlin_inside(sh: &Shell, tools: &Tools, classes: &Path) -> Result<PathBuf> {
    let out = folder().join("java-only-classes");
    let shrunk = out.with_extension("jar");
    [&out, &shrunk].into_iter().try_for_each(|stale| sh.remove_path(stale))?;

    let ([jna, kotlin], proguard) = (&tools.runtime, &tools.proguard);
    // Debian's ProGuard cannot read the classes of a JDK after 13.
    let java_base = jdk(sh, JAVA_RELEASE)?.join("jmods/java.base.jmod");
    let only = |path: &Path, filter: &str| format!("\"{}\"({filter})", path.display());
    cmd!(sh, "java {QUICK_START...} -jar {proguard}")
        .args(["-injars", &only(classes, "**.class")])
        .args(["-injars", &only(kotlin, "kotlin/**.class")])
        .args(["-libraryjars", &only(jna, "com/**.class")])
        .args(["-libraryjars", &only(&java_base, "!**.jar;!module-info.class")])
        .args(["-outjars", &only(&shrunk, "**.class")])
        .arg(format!("@\"{}\"", sources().join("java-only.pro").display()))
        .quiet()
        .ignore_stdout()
        .run()?;

    sh.write_file(out.join("META-INF/NOTICE"), NOTICE)?;
    let _inside = sh.push_dir(&out);
    cmd!(sh, "jar --extract --file {shrunk}").quiet().run()?;
    Ok(out)
}
