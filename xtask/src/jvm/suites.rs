//! The JUnit tests and the manual's samples, compiled against the jar and run outside the checkout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::Shell;

use super::tools::{QUICK_START, Tools, debian_jars};
use super::{files_below, folder, generate};
use crate::tally::Tally;
use crate::{rust, setup};

const LIBRARIES: [(&str, &str); 3] =
    [("junit4", "junit4"), ("hamcrest", "junit4"), ("gson", "libgoogle-gson-java")];
const PAGES: [&str; 2] = ["README.md", "docs/jvm.md"];

pub struct Compiled {
    /// The classes, and the libraries that they need besides the jar.
    class_path: Vec<PathBuf>,
    tests: Vec<String>,
    samples: Vec<String>,
}

/// All Kotlin goes through one run of its compiler, which is slow to start.
pub fn compile(sh: &Shell, tools: &Tools, jar: &Path) -> Result<Compiled> {
    let libraries = debian_jars(sh, LIBRARIES)?.to_vec();
    let (tests, manual) = (setup::root().join("tests/jvm"), folder().join("manual"));
    let samples = write_samples(sh, &manual)?;
    let of_kind = |kind| -> Result<_> {
        Ok([files_below(sh, &tests, kind)?, files_below(sh, &manual, kind)?].concat())
    };
    let (kotlin, java) = (of_kind("kt")?, of_kind("java")?);
    let (from_kotlin, from_java) = (folder().join("kotlin-tests"), folder().join("java-tests"));

    let mut class_path = [&[jar.to_owned()], &libraries[..]].concat();
    tools.kotlinc(sh, &[], &class_path, &kotlin, &from_kotlin)?;
    class_path.push(from_kotlin.clone());
    sh.remove_path(&from_java)?;
    tools.javac(sh, &class_path, &from_java).args(&java).run()?;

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

pub fn run(sh: &Shell, tools: &Tools, jar: &Path, tally: &mut Tally) -> Result<()> {
    let Compiled { mut class_path, tests, samples } = compile(sh, tools, jar)?;
    let (hooked, cli) = (generate::library_with_test_hooks(sh)?, rust::cli(sh)?);
    let scratch = tempfile::tempdir()?;
    let installed = scratch.path().join("snowmint.jar");
    sh.copy_file(jar, &installed)?;
    let settings = [
        ("vectors", setup::root().join("tests/vectors.json").into()),
        ("runtime", tools.search_path(std::slice::from_ref(&installed))),
        ("samples", samples.join(",").into()),
        ("hooked", hooked.into()),
        ("cli", cli.into()),
    ];
    class_path.push(installed);

    setup::progress("testing Kotlin and Java");
    let _outside = sh.push_dir(scratch.path());
    let junit = tools
        .java(sh, &class_path)
        .args(QUICK_START)
        .args(settings.map(|(name, value)| format!("-Dtests.{name}={}", value.display())))
        .arg("org.junit.runner.JUnitCore")
        .args(tests)
        .env("SNOWMINT_STATE_DIR", scratch.path().join("state"));
    let ran = junit.ignore_status().output()?;
    let report = String::from_utf8_lossy(&ran.stdout);
    eprintln!("{report}{}", String::from_utf8_lossy(&ran.stderr));
    let (passed, failed) = counts(&report).context("JUnit ended without a summary")?;
    tally.record("JVM", passed, failed.max((!ran.status.success()).into()));
    Ok(())
}

/// Passes and failures, from JUnit's last line.
fn counts(report: &str) -> Option<(u64, u64)> {
    let last = report.trim_end().lines().last()?;
    let mut numbers = last.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
    let (ran, failed): (u64, _) = (numbers.next()?, numbers.next().unwrap_or(0));
    let is_summary = last.starts_with("OK (") || last.starts_with("Tests run: ");
    is_summary.then_some((ran.saturating_sub(failed), failed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_summary_is_counted() {
        assert_eq!(counts("Time: 1.5\n\nOK (12 tests)\n\n"), Some((12, 0)));
        assert_eq!(counts("FAILURES!!!\nTests run: 12,  Failures: 2\n\n"), Some((10, 2)));
        assert_eq!(counts("JUnit version 4.13\n"), None);
    }
}
