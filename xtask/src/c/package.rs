//! Builds libsnowmint's archive.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use super::{binding, header, work_folder};
use crate::setup::{self, VERSION};
use crate::target::{System, Target};
use crate::toolchain::Toolchain;

/// Also in `bindings-c/build.rs`; a test checks that the two agree.
pub const SONAME: &str = "libsnowmint.so.0";

/// What a program on Linux links besides the static library.
pub const SYSTEM_LIBRARIES: [&str; 3] = ["-lpthread", "-ldl", "-lm"];

/// The core's library already has the name `snowmint`.
const CARGO_NAME: &str = "snowmint_c";

const TEMPLATES: [(&str, &str); 3] = [
    ("snowmint.pc", "lib/pkgconfig"),
    ("snowmint-config.cmake", "lib/cmake/snowmint"),
    ("snowmint-config-version.cmake", "lib/cmake/snowmint"),
];

/// The libraries in an archive, as paths below its top.
struct Libraries {
    shared: &'static str,
    /// What a program links in order to use `shared`: a symbolic link, or an import library.
    linked: &'static str,
    /// What the loader is told to look for.
    soname: &'static str,
    archive: &'static str,
    /// What a program links besides `archive`.
    system: &'static [&'static str],
}

impl Libraries {
    fn of(target: Target) -> Self {
        // An import library holds the name that the DLL was built with, so that has to stay.
        let windows = |linked, archive| Self {
            shared: "bin/snowmint_c.dll",
            linked,
            soname: "snowmint_c.dll",
            archive,
            system: &["-lws2_32", "-lcrypt32", "-lbcrypt", "-ladvapi32", "-lntdll", "-luserenv"],
        };
        match target.system {
            System::Glibc | System::Musl | System::OtherUnix => Self {
                shared: "lib/libsnowmint.so.0",
                linked: "lib/libsnowmint.so",
                soname: SONAME,
                archive: "lib/libsnowmint.a",
                system: &SYSTEM_LIBRARIES,
            },
            System::MacOs => Self {
                shared: "lib/libsnowmint.0.dylib",
                linked: "lib/libsnowmint.dylib",
                soname: "@rpath/libsnowmint.0.dylib",
                archive: "lib/libsnowmint.a",
                system: &["-liconv"],
            },
            System::Mingw => windows("lib/libsnowmint.dll.a", "lib/libsnowmint.a"),
            System::Msvc => windows("lib/snowmint.lib", "lib/snowmint_static.lib"),
        }
    }
}

/// Builds both libraries, and returns their folder. They still have cargo's name, `libsnowmint_c`.
pub fn compile(sh: &Shell, target: Target) -> Result<PathBuf> {
    let toolchain = Toolchain::find(sh, target)?;
    setup::once(&format!("c-libraries-{target}"), || {
        setup::progress(&format!("building libsnowmint for {target}"));
        toolchain.build_library(sh, "snowmint-c")
    })?;
    Ok(toolchain.folder())
}

/// Writes this machine's archive to `dist/`, and returns its path.
pub fn build(sh: &Shell) -> Result<PathBuf> {
    pack(sh, Target::HOST, &format!("libsnowmint-{VERSION}-{OS}-{ARCH}"))
}

/// Writes `dist/libsnowmint-VERSION-TARGET.tar.gz`, and returns its path.
pub fn build_for(sh: &Shell, target: Target) -> Result<PathBuf> {
    pack(sh, target, &format!("libsnowmint-{VERSION}-{target}"))
}

fn pack(sh: &Shell, target: Target, name: &str) -> Result<PathBuf> {
    let file = format!("{name}.tar.gz");
    let archive = sh.create_dir(setup::dist())?.join(&file);
    setup::once(name, || {
        let work = tempfile::tempdir_in(work_folder(sh)?)?;
        lay_out(sh, target, &compile(sh, target)?, &work.path().join(name))?;
        // Only GNU tar has these flags. It would take the drive letter of a whole path for a host.
        let flags: &[_] =
            if Target::HOST.is_linux() { &["--owner=0", "--group=0", "--sort=name"] } else { &[] };
        let _inside = sh.push_dir(work.path());
        cmd!(sh, "tar {flags...} -czf {file} {name}").quiet().run()?;
        Ok(sh.copy_file(&file, &archive)?)
    })?;
    Ok(archive)
}

/// Writes the package's files to `top`, with the libraries that cargo left in `built`.
pub fn lay_out(sh: &Shell, target: Target, built: &Path, top: &Path) -> Result<()> {
    sh.copy_file(header::committed(), sh.create_dir(top.join("include"))?)?;
    sh.copy_file(header::committed_reentrant(), top.join("include"))?;
    let libraries = Libraries::of(target);
    write_libraries(sh, target, &libraries, built, top)?;
    for (file, folder) in TEMPLATES {
        let text = sh
            .read_file(binding().join(format!("packaging/{file}.in")))?
            .replace("@VERSION@", VERSION)
            .replace("@SHARED@", libraries.shared)
            .replace("@LINKED@", libraries.linked)
            .replace("@SONAME@", libraries.soname)
            .replace("@STATIC@", libraries.archive)
            .replace("@SYSTEM_FLAGS@", &libraries.system.join(" "))
            .replace("@SYSTEM_LIST@", &cmake_list(libraries.system));
        sh.write_file(top.join(folder).join(file), text)?;
    }
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        sh.copy_file(licence, top)?;
    }
    Ok(())
}

/// CMake writes a bare name in the way that each linker wants.
fn cmake_list(flags: &[&str]) -> String {
    let names: Vec<_> = flags.iter().map(|flag| flag.strip_prefix("-l").unwrap_or(flag)).collect();
    names.join(";")
}

fn write_libraries(
    sh: &Shell,
    target: Target,
    libraries: &Libraries,
    built: &Path,
    top: &Path,
) -> Result<()> {
    let [shared, linked, archive] =
        [libraries.shared, libraries.linked, libraries.archive].map(|path| top.join(path));
    sh.create_dir(top.join("lib"))?;
    sh.create_dir(shared.parent().unwrap_or(top))?;
    sh.copy_file(built.join(target.shared_library(CARGO_NAME)), &shared)?;
    if target.is_windows() {
        let import_library = target.static_library(&format!("{CARGO_NAME}.dll"));
        sh.copy_file(built.join(import_library), linked)?;
    } else {
        let name = shared.file_name();
        cmd!(sh, "ln -s {name...} {linked}").quiet().run()?;
    }
    if target.system == System::MacOs {
        let soname = libraries.soname;
        cmd!(sh, "install_name_tool -id {soname} {shared}").quiet().run()?;
    }
    let from_cargo = built.join(target.static_library(CARGO_NAME));
    if target.is_linux() {
        hide_runtime(sh, target, &from_cargo, &exports(sh, &shared)?, &archive)
    } else {
        Ok(sh.copy_file(from_cargo, archive)?)
    }
}

/// Cargo's archive exposes Rust's runtime, which would clash with a second Rust library in the
/// same program. This one holds a single object in which only our functions are global.
fn hide_runtime(
    sh: &Shell,
    target: Target,
    from_cargo: &Path,
    exports: &[String],
    archive: &Path,
) -> Result<()> {
    let (ld, objcopy, ar) =
        (binutil(sh, target, "ld")?, binutil(sh, target, "objcopy")?, binutil(sh, target, "ar")?);
    let object = archive.with_file_name("snowmint.o");
    let roots = exports.iter().map(|name| format!("-u{name}"));
    cmd!(sh, "{ld} -r --gc-sections --force-group-allocation {roots...} {from_cargo} -o {object}")
        .quiet()
        .run()?;
    cmd!(sh, "{objcopy} --strip-debug -R .llvmbc -R .llvmcmd --wildcard -G 'snowmint_*' {object}")
        .quiet()
        .run()?;
    cmd!(sh, "{ar} rcsD {archive} {object}").quiet().run()?;
    Ok(sh.remove_path(object)?)
}

/// A program of GNU binutils for the processor of `target`.
fn binutil(sh: &Shell, target: Target, name: &str) -> Result<PathBuf> {
    if target.processor == ARCH {
        return Ok(name.into());
    }
    let prefix = format!("{}-linux-gnu", target.processor);
    let package = format!("binutils-{}", prefix.replace('_', "-"));
    setup::system_program(sh, &format!("{prefix}-{name}"), &package)
}

/// The global symbols that a library for Linux defines, sorted.
pub fn exports(sh: &Shell, library: &Path) -> Result<Vec<String>> {
    let table = if library.extension().is_some_and(|kind| kind == "a") { "-g" } else { "-D" };
    let listing = cmd!(sh, "nm {table} --defined-only {library}").read()?;
    let names = listing.lines().filter_map(|line| line.split_whitespace().nth(2));
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    names.sort();
    Ok(names)
}
