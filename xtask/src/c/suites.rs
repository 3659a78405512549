//! The tests of the installed package.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::package::{self, Installed, Linkage, SONAME};
use super::{binding, compiler, files_in, header, vectors};
use crate::setup;
use crate::tally::Tally;

pub fn run(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let installed = Installed::new(sh)?;
    setup::progress("testing libsnowmint");
    behaviour(sh, &installed, tally)?;
    forced_panic(sh, tally)?;
    manual(sh, &installed, tally)?;
    tally.check("C libraries export just what the header declares", exports(sh, &installed));
    tally.check("C library survives dlclose", unloading(sh, &installed));
    match setup::system_program(sh, "c++", "g++").and(setup::system_program(sh, "cmake", "cmake")) {
        Ok(_) => tally.check("C++ programs build with CMake", cmake(&installed)),
        Err(missing) => tally.skip("C++ programs build with CMake", &missing.to_string()),
    }
    Ok(())
}

fn tests_folder() -> PathBuf {
    binding().join("tests")
}

/// Builds `sources` with `harness.c` against each library, and counts the lines that they print.
fn run_harness(
    sh: &Shell,
    installed: &Installed,
    suite: &str,
    sources: &[PathBuf],
    tally: &mut Tally,
) -> Result<()> {
    let program = installed.scratch().join("tests");
    for linkage in [Linkage::Shared, Linkage::Static] {
        // glibc warns of its name services in every `-static` link.
        let build = compiler(sh, &program)
            .args(["-g", "-D_GNU_SOURCE", "-pthread", "-I"])
            .args([tests_folder(), tests_folder().join("harness.c")])
            .args(sources)
            .args(installed.flags(sh, linkage)?)
            .ignore_status()
            .output()?;
        ensure!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));
        // Thousands of leases, each synced to a busy disk, would outlast a test's time limit.
        let pools = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
        let _inside = sh.push_dir(pools.path());
        let output = sh.cmd(&program).ignore_status().output()?;
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        let report = String::from_utf8(output.stdout)?;
        let (passed, failed): (Vec<_>, Vec<_>) =
            report.lines().partition(|line| line.starts_with("ok"));
        for line in &failed {
            eprintln!("{line}");
        }
        let failures = failed.len().max((!output.status.success()).into());
        tally.record(&format!("{suite} ({linkage:?})"), passed.len() as u64, failures as u64);
    }
    Ok(())
}

fn behaviour(sh: &Shell, installed: &Installed, tally: &mut Tally) -> Result<()> {
    let cases = installed.scratch().join("vectors.c");
    sh.write_file(&cases, vectors::to_c(&sh.read_file("tests/vectors.json")?)?)?;
    let mut sources = files_in(sh, &tests_folder(), &["c"])?;
    sources.retain(|file| !file.ends_with("harness.c"));
    sources.push(cases);
    run_harness(sh, installed, "C tests", &sources, tally)
}

fn forced_panic(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let source = tests_folder().join("consumers/panic.c");
    run_harness(sh, &Installed::with_test_hooks(sh)?, "C forced panic", &[source], tally)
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

fn cmake(installed: &Installed) -> Result<()> {
    let (sh, prefix) = (installed.sandbox()?, installed.prefix());
    let source = tests_folder().join("consumers");
    cmd!(sh, "cmake -S {source} -B . -DCMAKE_PREFIX_PATH={prefix}")
        .quiet()
        .ignore_stdout()
        .run()?;
    cmd!(sh, "cmake --build .").quiet().ignore_stdout().run()?;
    for program in ["shared", "static"] {
        sh.cmd(sh.current_dir().join(program)).quiet().run()?;
    }
    Ok(())
}
