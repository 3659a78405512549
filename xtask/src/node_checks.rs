//! Tests and measures the packed npm package, installed as a user would install it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::node::{self, npm};
use crate::setup::{progress, root, system_program};
use crate::tally::Tally;

/// Each engine, and the flags that make Node choose it.
const ENGINES: [(&str, &[&str]); 2] = [("native", &[]), ("wasm", &["--no-addons"])];

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let project = Project::install(sh, "tests")?;
    let scratch = sh.create_temp_dir()?;
    let _settings = [
        sh.push_env("SNOWMINT_STATE_DIR", scratch.path()),
        sh.push_env("TEST_REPOSITORY", root()),
        sh.push_env("TEST_TOOLS", npm::tools(sh)?),
    ];
    for (engine, flags) in ENGINES {
        let _engine = sh.push_env("TEST_ENGINE", engine);
        project.run_tests(sh, tally, engine, flags, &["engines", engine])?;
    }
    project.run_tests(sh, tally, "hosts", &[], &["hosts"])?;
    match system_program(sh, "chromium", "chromium") {
        Ok(chromium) => {
            let _chromium = sh.push_env("TEST_CHROMIUM", chromium);
            project.run_tests(sh, tally, "Chromium", &[], &["browser"])?;
        }
        Err(missing) => tally.skip("node Chromium", &missing.to_string()),
    }
    tally.check("node install of the checkout", install_checkout(sh));

    // Last, because it spoils the installed copy.
    let addon = project.folder.join("node_modules/snowmint/dist/npm/snowmint.node");
    sh.copy_file(node::addon_with_test_hooks(sh)?, addon)?;
    project.run_tests(sh, tally, "panic", &[], &["panic"])
}

pub fn bench(sh: &Shell) -> Result<String> {
    let project = Project::install(sh, "bench")?;
    let _inside = sh.push_dir(&project.folder);
    // V8 doubles its young generation now and then, up to this size, which would look like a leak.
    let heap = &["--min-semi-space-size=16", "--max-semi-space-size=16"];
    let lines = ENGINES
        .map(|(engine, flags)| cmd!(sh, "node {heap...} {flags...} bench.mjs {engine}").read());
    Ok(lines.into_iter().collect::<Result<Vec<_>, _>>()?.join("\n"))
}

/// A copy of a folder of `bindings-node`, with its own packages and the tarball installed.
struct Project {
    folder: PathBuf,
    _turn: File,
}

impl Project {
    fn install(sh: &Shell, name: &str) -> Result<Self> {
        let tarball = node::tarball(sh)?;
        let (source, name) = (root().join("bindings-node").join(name), format!("node-{name}"));
        let turn = npm::take_turn(&name)?;
        let folder = npm::install_locked(sh, &source, &name)?;
        for old in sh.read_dir(&folder)?.iter().filter(|path| !path.ends_with("node_modules")) {
            sh.remove_path(old)?;
        }
        cmd!(sh, "cp -R {source}/. {folder}").quiet().run()?;
        let _inside = sh.push_dir(&folder);
        sh.remove_path("node_modules/snowmint")?;
        let flags = ["--no-save", "--include=dev", "--ignore-scripts", "--prefer-offline"];
        npm::npm(sh).arg("install").args(flags).arg(tarball).run()?;
        Ok(Self { folder, _turn: turn })
    }

    /// Runs the test files in `folders` as one suite.
    fn run_tests(
        &self,
        sh: &Shell,
        tally: &mut Tally,
        suite: &str,
        flags: &[&str],
        folders: &[&str],
    ) -> Result<()> {
        let suite = format!("node {suite}");
        progress(&format!("running {suite}"));
        let _inside = sh.push_dir(&self.folder);
        let mut files = Vec::new();
        for folder in folders {
            files.extend(sh.read_dir(folder)?.into_iter().filter(|file| is_test(file)));
        }
        let output = cmd!(sh, "node {flags...} --test --test-timeout=240000 --test-reporter=spec")
            .args(files)
            .ignore_status()
            .output()?;
        let report = String::from_utf8_lossy(&output.stdout);
        let count = |label: &str| -> Result<u64> {
            let line =
                report.lines().rev().find_map(|line| line.split_once(&format!("ℹ {label} ")));
            let digits = line.map(|(_, rest)| rest.split(|c: char| !c.is_ascii_digit()));
            let number = digits.and_then(|mut digits| digits.next()?.parse().ok());
            number.with_context(|| format!("{suite} gave no count of `{label}`: {output:?}"))
        };
        let failed = (count("fail")? + count("cancelled")?).max((!output.status.success()).into());
        if failed > 0 {
            report.lines().filter(|line| !line.contains('✔')).for_each(|line| eprintln!("{line}"));
        }
        if count("skipped")? + count("todo")? > 0 {
            tally.skip(&suite, "some tests are marked `skip` or `todo`");
        }
        tally.record(&suite, count("pass")?, failed);
        Ok(())
    }
}

fn is_test(file: &Path) -> bool {
    file.to_string_lossy().ends_with(".test.mjs")
}

/// With `--install-links` npm runs `prepare` and packs the root, as it does for a git URL.
fn install_checkout(sh: &Shell) -> Result<()> {
    let project = sh.create_temp_dir()?;
    let _inside = sh.push_dir(project.path());
    sh.write_file("package.json", "{}")?;
    npm::npm(sh).args(["install", "--install-links"]).arg(root()).run()?;
    let script = "require('snowmint').engine()";
    for (engine, flags) in ENGINES {
        let loaded = cmd!(sh, "node {flags...} --print {script}").read()?;
        ensure!(loaded == engine, "expected the {engine} engine, and got {loaded}");
    }
    Ok(())
}
