//! A user's project outside the checkout, with the tarball installed, and the tests that run in it.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use xshell::{Shell, cmd};
use xtask::node::{self, npm};
use xtask::setup::{lock, progress, root};

use crate::tally::Tally;

/// Deleted when it is dropped.
pub struct Project {
    pub folder: PathBuf,
    _parent: TempDir,
}

impl Project {
    /// Copies the folder `source`, and lends it the locked packages of `tools`.
    pub fn install(sh: &Shell, source: &str, tools: &str) -> Result<Self> {
        let tarball = node::tarball(sh)?;
        let name = format!("node-{}", tools.replace('/', "-"));
        let [source, tools] = [source, tools].map(|path| root().join(path));
        let tools = lock(&name).and_then(|_lock| npm::install_locked(sh, &tools, &name))?;

        // Node also looks in the parent folder, so the tools need not be installed for each run.
        let parent = tempfile::Builder::new().prefix("snowmint-node-").tempdir()?;
        symlink(tools.join("node_modules"), parent.path().join("node_modules"))?;
        let folder = parent.path().join("project");
        cmd!(sh, "cp -R {source} {folder}").quiet().run()?;
        let _inside = sh.push_dir(&folder);
        sh.remove_path("package-lock.json")?;
        sh.write_file("package.json", "{}")?;
        npm::npm(sh).args(["install", "--ignore-scripts", "--offline"]).arg(tarball).run()?;
        Ok(Self { folder, _parent: parent })
    }

    /// Runs the test files at `paths`, or in them, as one suite. `node` is a program and its flags.
    pub fn run_tests(
        &self,
        sh: &Shell,
        tally: &mut Tally,
        suite: &str,
        (node, flags): (&Path, &[&str]),
        paths: &[&str],
    ) -> Result<()> {
        let suite = format!("node {suite}");
        progress(&format!("running {suite}"));
        let _inside = sh.push_dir(&self.folder);
        let mut files = Vec::new();
        for path in paths {
            match is_test(path.as_ref()) {
                true => files.push(self.folder.join(path)),
                false => files.extend(sh.read_dir(path)?.into_iter().filter(|file| is_test(file))),
            }
        }
        let output =
            cmd!(sh, "{node} {flags...} --test --test-timeout=600000 --test-reporter=spec")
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
