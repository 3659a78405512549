//! Compiles the JUnit tests and the manual's samples against the jar.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::tools::{Tools, debian_jars};
use super::{GSON, files_below, folder};
use crate::setup;

const LIBRARIES: [(&str, &str); 3] = [("junit4", "junit4"), ("hamcrest", "junit4"), GSON];
const PAGES: [&str; 2] = ["README.md", "docs/jvm.md"];

pub struct Compiled {
    /// The classes, and the libraries that they need besides the jar.
    pub class_path: Vec<PathBuf>,
    pub tests: Vec<String>,
    pub samples: Vec<String>,
}

/// All Kotlin goes through one run of its compiler, which is slow to start.
pub fn compile(sh: &Shell, tools: &Tools, jar: &Path) -> Result<Compiled> {
    let _lock = setup::lock("jvm-sources")?;
    let libraries = debian_jars(sh, LIBRARIES)?.to_vec();
    let (tests, manual) = (setup::root().join("tests/jvm"), folder().join("manual"));
    let samples = write_samples(sh, &manual)?;
    let of_kind = |kind| -> Result<_> {
        Ok([files_below(sh, &tests, kind)?, files_below(sh, &manual, kind)?].concat())
    };
    let (kotlin, java) = (of_kind("kt")?, of_kind("java")?);
    let (from_kotlin, from_java) = (folder().join("kotlin-tests"), folder().join("java-tests"));

    setup::once("jvm-tests", || {
        let mut class_path = [&[jar.to_owned()], &libraries[..]].concat();
        tools.kotlinc(sh, &[], &class_path, &kotlin, &from_kotlin)?;
        class_path.push(from_kotlin.clone());
        sh.remove_path(&from_java)?;
        Ok(tools.javac(sh, &class_path, &from_java).args(&java).run()?)
    })?;

    let names = kotlin.iter().chain(&java).filter_map(|file| file.file_stem()?.to_str());
    let tests = names.filter(|name| name.ends_with("Test")).map(|name| format!("tests.{name}"));
    let class_path = [libraries, vec![from_kotlin, from_java]].concat();
    Ok(Compiled { class_path, tests: tests.collect(), samples })
}

/// Gives each sample a package of its own, and returns their main classes.
fn write_samples(sh: &Shell, out: &Path) -> Result<Vec<String>> {
    sh.remove_path(out)?;
    let mut classes = Vec::new();
    for (language, file, class) in [("kotlin", "Main.kt", "MainKt"), ("java", "Main.java", "Main")]
    {
        let before = classes.len();
        for page in PAGES {
            for rest in sh.read_file(page)?.split(&format!("```{language}\n")).skip(1) {
                let (code, _) = rest.split_once("```").context("a sample has no end")?;
                let package = format!("sample{}", classes.len());
                sh.write_file(
                    out.join(&package).join(file),
                    format!("package {package};\n{code}"),
                )?;
                classes.push(format!("{package}.{class}"));
            }
        }
        ensure!(classes.len() > before, "the manual has no sample in {language}");
    }
    Ok(classes)
}
