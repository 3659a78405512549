//! The tests of the installed C package.

mod daemon;
mod installed;
mod vectors;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};
use xtask::c::package::{self, SONAME};
use xtask::c::{compiler, files_in, header};
use xtask::rust;
use xtask::setup::{self, VERSION};

pub use self::installed::{Installed, Linkage};
use crate::tally::Tally;

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let installed = Installed::new(sh)?;
    let _node = sh.push_env("TESTED_COMMAND", rust::cli(sh)?);
    setup::progress("testing libsnowmint");
    let sources = behaviour_tests(sh, &installed)?;
    run_harness(sh, &installed, "C tests", &sources, &AS_SHIPPED, tally)?;
    manual(sh, &installed, tally)?;
    tally.check("C libraries export just what the header declares", exports(sh, &installed));
    tally.check("C library survives dlclose", unloading(sh, &installed));
    tally.check("C daemon example", daemon::test(sh, &installed));
    let suite = "C++ programs build with pkg-config";
    if tally.or_skip(suite, setup::system_program(sh, "c++", "g++")).is_some() {
        tally.check(suite, cpp_with_pkg_config(sh, &installed));
        let suite = "C and C++ programs build with CMake";
        if tally.or_skip(suite, setup::system_program(sh, "cmake", "cmake")).is_some() {
            tally.check(suite, cmake(&installed));
        }
    }
    Ok(())
}

pub fn test_with_memory_checkers(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let installed = Installed::new(sh)?;
    let _node = sh.push_env("TESTED_COMMAND", rust::cli(sh)?);
    let sources = behaviour_tests(sh, &installed)?;
    setup::progress("testing libsnowmint under AddressSanitizer");
    run_harness(sh, &installed, "C tests", &sources, &[Way::Sanitized], tally)?;
    if tally.or_skip("C tests", setup::system_program(sh, "valgrind", "valgrind")).is_some() {
        setup::progress("testing libsnowmint under valgrind");
        run_harness(sh, &installed, "C tests", &sources, &[Way::Valgrind], tally)?;
    }
    Ok(())
}

/// How the harness is built and run.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Shared,
    Static,
    /// Sees the library's leaks, frees and calls into libc; valgrind also sees its every access.
    Sanitized,
    Valgrind,
}

impl Way {
    fn compiler_flags(self) -> &'static [&'static str] {
        match self {
            Self::Shared | Self::Static => &[],
            Self::Sanitized => &["-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
            Self::Valgrind => &["-DUNDER_VALGRIND"],
        }
    }
}

const AS_SHIPPED: [Way; 2] = [Way::Shared, Way::Static];

const VALGRIND: [&str; 6] = [
    "--quiet",
    "--error-exitcode=1",
    "--fair-sched=yes",
    "--leak-check=full",
    "--show-leak-kinds=definite",
    "--errors-for-leak-kinds=definite",
];

pub fn tests_folder() -> PathBuf {
    setup::root().join("tests/c")
}

/// Builds `sources` with `harness.c` in each way, and counts the lines that they print.
fn run_harness(
    sh: &Shell,
    installed: &Installed,
    suite: &str,
    sources: &[PathBuf],
    ways: &[Way],
    tally: &mut Tally,
) -> Result<()> {
    let program = installed.scratch().join("tests");
    for &way in ways {
        let linkage = if way == Way::Static { Linkage::Static } else { Linkage::Shared };
        let build = compiler(sh, &program)
            .args(["-g", "-D_GNU_SOURCE", "-pthread", "-I"])
            .args([tests_folder(), tests_folder().join("harness.c")])
            .args(sources)
            .args(way.compiler_flags())
            .args(installed.flags(sh, linkage)?);
        run_quietly(build)?;
        // Thousands of leases, each synced to a busy disk, would outlast a test's time limit.
        let pools = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
        let _inside = sh.push_dir(pools.path());
        let run = match way {
            Way::Valgrind => cmd!(sh, "valgrind {VALGRIND...} {program}"),
            _ => sh.cmd(&program),
        };
        record_harness(run, &format!("{suite} ({way:?})"), tally)?;
    }
    Ok(())
}

/// Runs a program that was built with `harness.c`, and counts the lines that it prints.
pub fn record_harness(run: Cmd<'_>, suite: &str, tally: &mut Tally) -> Result<()> {
    let output = run.ignore_status().output()?;
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout)?;
    let (passed, failed): (Vec<_>, Vec<_>) =
        report.lines().partition(|line| line.starts_with("ok"));
    for line in &failed {
        eprintln!("{line}");
    }
    let failures = failed.len().max((!output.status.success()).into());
    tally.record(suite, passed.len() as u64, failures as u64);
    Ok(())
}

pub fn behaviour_tests(sh: &Shell, installed: &Installed) -> Result<Vec<PathBuf>> {
    let cases = installed.scratch().join("vectors.c");
    sh.write_file(&cases, vectors::to_c(&sh.read_file("tests/vectors.json")?)?)?;
    let mut sources = files_in(sh, &tests_folder(), &["c"])?;
    sources.retain(|file| !file.ends_with("harness.c"));
    sources.push(cases);
    Ok(sources)
}

pub fn test_forced_panic(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let source = tests_folder().join("consumers/panic.c");
    run_harness(
        sh,
        &Installed::with_test_hooks(sh)?,
        "C forced panic",
        &[source],
        &AS_SHIPPED,
        tally,
    )
}

fn manual(sh: &Shell, installed: &Installed, tally: &mut Tally) -> Result<()> {
    let (source, program) =
        (installed.scratch().join("sample.c"), installed.scratch().join("sample"));
    let try_sample = |sample: &str| -> Result<()> {
        sh.write_file(&source, sample)?;
        compiler(sh, &program).arg(&source).args(installed.flags(sh, Linkage::Shared)?).run()?;
        let sandbox = installed.sandbox()?;
        Ok(cmd!(sandbox, "{program}").quiet().ignore_stdout().run()?)
    };
    let (mut passed, mut failed) = (0, 0);
    for folder in [".", "docs"] {
        for page in files_in(sh, Path::new(folder), &["md"])? {
            for block in sh.read_file(&page)?.split("\n```c\n").skip(1) {
                match try_sample(block.split("```").next().unwrap_or_default()) {
                    Ok(()) => passed += 1,
                    Err(error) => {
                        eprintln!("a sample in {} failed: {error}", page.display());
                        failed += 1;
                    }
                }
            }
        }
    }
    tally.record("C samples of the manual", passed, failed);
    Ok(())
}

fn exports(sh: &Shell, installed: &Installed) -> Result<()> {
    let header = sh.read_file(installed.prefix().join("include/snowmint.h"))?;
    let lib = installed.prefix().join("lib");
    for library in ["libsnowmint.so", "libsnowmint.a"] {
        let exports = package::exports(sh, &lib.join(library))?;
        ensure!(exports == header::functions(&header), "{library} exports {exports:?}");
    }
    let dynamic_section = cmd!(sh, "readelf -d {lib}/libsnowmint.so").read()?;
    ensure!(dynamic_section.contains(&format!("[{SONAME}]")), "the soname is not {SONAME}");
    Ok(())
}

fn unloading(sh: &Shell, installed: &Installed) -> Result<()> {
    let program = installed.scratch().join("unload");
    compiler(sh, &program)
        .arg(tests_folder().join("consumers/unload.c"))
        .args(installed.pkg_config(sh, &["--cflags"])?)
        .args(["-D_GNU_SOURCE", "-ldl"])
        .run()?;
    let (sandbox, prefix) = (installed.sandbox()?, installed.prefix());
    Ok(cmd!(sandbox, "{program} {prefix}/lib/libsnowmint.so").quiet().run()?)
}

fn cpp_with_pkg_config(sh: &Shell, installed: &Installed) -> Result<()> {
    let (source, program) =
        (tests_folder().join("consumers/main.cpp"), installed.scratch().join("cpp"));
    for linkage in [Linkage::Shared, Linkage::Static] {
        let build =
            cmd!(sh, "c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -o {program} {source}")
                .arg(format!("-DPACKAGE_VERSION={VERSION:?}"))
                .args(installed.flags(sh, linkage)?);
        run_quietly(build)?;
        installed.sandbox()?.cmd(&program).quiet().run()?;
    }
    Ok(())
}

/// Shows a compiler's messages only if it fails: glibc warns of its name services in every
/// `-static` link.
fn run_quietly(build: Cmd<'_>) -> Result<()> {
    let output = build.ignore_status().output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

fn cmake(installed: &Installed) -> Result<()> {
    let (sh, prefix) = (installed.sandbox()?, installed.prefix());
    let source = tests_folder().join("consumers");
    cmd!(sh, "cmake -S {source} -B . -DCMAKE_PREFIX_PATH={prefix}")
        .quiet()
        .ignore_stdout()
        .run()?;
    cmd!(sh, "cmake --build .").quiet().ignore_stdout().run()?;
    for program in ["c-shared", "c-static", "cpp-shared", "cpp-static"] {
        sh.cmd(sh.current_dir().join(program)).quiet().run()?;
    }
    Ok(())
}
