//! The installed library from Go, whose goroutines move between threads.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};
use xtask::setup;

use super::{Installed, tests_folder};
use crate::tally::Tally;

/// Without its dependencies, which are a C compiler. The system's serves.
const GO: [&str; 2] = ["--no-deps", "go=1.26.2"];

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let Some(prefix) = tally.or_skip("Go", setup::conda_environment(sh, "go", &GO)) else {
        return Ok(());
    };
    let (installed, programs) = (Installed::new(sh)?, prefix.join("go/bin"));
    let manual = sh.read_file("docs/c.md")?;
    let (_, rest) = manual.split_once("```go\n").context("the manual has no sample in Go")?;
    let sample = installed.scratch().join("sample.go");
    sh.write_file(&sample, rest.split("```").next().unwrap_or_default())?;

    let goroutines = tests_folder().join("go/main.go");
    tally.check("goroutines get their own errors", run(&installed, &programs, &goroutines));
    tally.check("Go sample of the manual", run(&installed, &programs, &sample));
    Ok(())
}

/// Lints `source`, and runs it.
fn run(installed: &Installed, programs: &Path, source: &Path) -> Result<()> {
    let (sh, lib) = (installed.sandbox()?, installed.prefix().join("lib"));
    sh.set_var("PKG_CONFIG_PATH", lib.join("pkgconfig"));
    sh.set_var("LD_LIBRARY_PATH", lib);
    sh.set_var("GOCACHE", setup::target().join("go-cache"));
    sh.set_var("CGO_ENABLED", "1");
    sh.set_var("CC", "cc");
    let unformatted = cmd!(sh, "{programs}/gofmt -l {source}").read()?;
    ensure!(unformatted.is_empty(), "run gofmt on {unformatted}");
    cmd!(sh, "{programs}/go vet {source}").quiet().run()?;
    Ok(cmd!(sh, "{programs}/go run {source}").quiet().run()?)
}
