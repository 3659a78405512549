//! Builds libsnowmint's archive.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::{binding, header, work_folder};
use crate::setup::{self, Profile, VERSION};

/// Also in `bindings-c/build.rs`; a test checks that the two agree.
pub const SONAME: &str = "libsnowmint.so.0";

/// What a program links besides the static library.
pub const SYSTEM_LIBRARIES: [&str; 3] = ["-lpthread", "-ldl", "-lm"];

const TEMPLATES: [(&str, &str); 3] = [
    ("snowmint.pc", "lib/pkgconfig"),
    ("snowmint-config.cmake", "lib/cmake/snowmint"),
    ("snowmint-config-version.cmake", "lib/cmake/snowmint"),
];

/// Builds both libraries, and returns their folder. They still have cargo's name, `libsnowmint_c`.
pub fn compile(sh: &Shell) -> Result<PathBuf> {
    let Profile { name, folder } = Profile::current();
    setup::once("c-libraries", || {
        setup::progress("building libsnowmint");
        Ok(cmd!(sh, "cargo build --profile {name} --package snowmint-c").quiet().run()?)
    })?;
    Ok(setup::target().join(folder))
}

/// Writes the archive to `dist/`, and returns its path.
pub fn build(sh: &Shell) -> Result<PathBuf> {
    ensure!(OS == "linux", "libsnowmint is packaged only on Linux");
    let name = format!("libsnowmint-{VERSION}-{OS}-{ARCH}");
    let archive = sh.create_dir(setup::dist())?.join(format!("{name}.tar.gz"));
    setup::once("c-archive", || {
        let work = tempfile::tempdir_in(work_folder(sh)?)?;
        let work = work.path();
        lay_out(sh, &compile(sh)?, &work.join(&name))?;
        let tar = cmd!(sh, "tar --owner=0 --group=0 --sort=name -czf {archive} -C {work} {name}");
        Ok(tar.quiet().run()?)
    })?;
    Ok(archive)
}

/// Writes the package's files to `top`, with the libraries that cargo left in `built`.
pub fn lay_out(sh: &Shell, built: &Path, top: &Path) -> Result<()> {
    sh.copy_file(header::committed(), sh.create_dir(top.join("include"))?)?;
    let lib = sh.create_dir(top.join("lib"))?;
    sh.copy_file(built.join("libsnowmint_c.so"), lib.join(SONAME))?;
    cmd!(sh, "ln -s {SONAME} {lib}/libsnowmint.so").quiet().run()?;
    write_static_library(sh, &built.join("libsnowmint_c.a"), &lib)?;
    for (file, folder) in TEMPLATES {
        let template = sh.read_file(binding().join(format!("packaging/{file}.in")))?;
        let text = template.replace("@VERSION@", VERSION).replace("@SONAME@", SONAME);
        sh.write_file(top.join(folder).join(file), text)?;
    }
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        sh.copy_file(licence, top)?;
    }
    Ok(())
}

/// Cargo's archive exposes Rust's runtime, which would clash with a second Rust library in the
/// same program. This one holds a single object in which only our functions are global.
fn write_static_library(sh: &Shell, from_cargo: &Path, lib: &Path) -> Result<()> {
    let object = lib.join("snowmint.o");
    let roots = exports(sh, &lib.join(SONAME))?.into_iter().map(|name| format!("-u{name}"));
    cmd!(sh, "ld -r --gc-sections --force-group-allocation {roots...} {from_cargo} -o {object}")
        .quiet()
        .run()?;
    cmd!(sh, "objcopy --strip-debug -R .llvmbc -R .llvmcmd --wildcard -G 'snowmint_*' {object}")
        .quiet()
        .run()?;
    cmd!(sh, "ar rcsD {lib}/libsnowmint.a {object}").quiet().run()?;
    Ok(sh.remove_path(object)?)
}

/// The global symbols that a library defines, sorted.
pub fn exports(sh: &Shell, library: &Path) -> Result<Vec<String>> {
    let table = if library.extension().is_some_and(|kind| kind == "a") { "-g" } else { "-D" };
    let listing = cmd!(sh, "nm {table} --defined-only {library}").read()?;
    let names = listing.lines().filter_map(|line| line.split_whitespace().nth(2));
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    names.sort();
    Ok(names)
}
