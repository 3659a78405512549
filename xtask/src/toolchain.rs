//! Compiles and links a package for a [`Target`].

pub mod zig;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use xshell::{Cmd, Shell, cmd};

use self::zig::Zig;
use crate::setup::{self, Profile};
use crate::target::{System, Target};

const MINGW: (&str, &str) = ("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64-win32");

pub struct Toolchain {
    pub target: Target,
    /// For cargo, and whatever runs it.
    variables: Vec<(String, OsString)>,
    /// Without one, cargo chooses.
    linker: Option<PathBuf>,
}

impl Toolchain {
    /// Installs what is missing.
    pub fn find(sh: &Shell, target: Target) -> Result<Self> {
        let mut toolchain = Self { target, variables: Vec::new(), linker: None };
        if target.system == System::Musl {
            // With Rust's default for musl there can be no shared library.
            let name = target.cargo_variable("RUSTFLAGS");
            let mut flags = env::var_os(&name).unwrap_or_default();
            flags.push(" -C target-feature=-crt-static");
            toolchain.variables.push((name, flags));
        }
        if target == Target::HOST {
            toolchain.linker = linker_for_older_systems(sh)?;
            return Ok(toolchain);
        }
        match (Target::HOST.system, target.system) {
            (System::Glibc, System::Glibc | System::Musl) => {
                let Zig { compiler, archiver } = Zig::find(sh, target)?;
                toolchain.variables.push((format!("CC_{target}"), compiler.clone().into()));
                toolchain.variables.push((format!("AR_{target}"), archiver.into()));
                toolchain.linker = Some(compiler);
            }
            (System::Glibc, System::Mingw) => drop(setup::system_program(sh, MINGW.0, MINGW.1)?),
            (System::MacOs, System::MacOs) | (System::Mingw | System::Msvc, System::Msvc) => {}
            (_, System::MacOs) => bail!("packages for {target} can be built only on macOS"),
            (_, System::Msvc) => bail!("packages for {target} can be built only on Windows"),
            _ => bail!("packages for {target} can be built only on Linux with glibc"),
        }
        setup::rust_target(sh, &target.to_string())?;
        Ok(toolchain)
    }

    /// Builds the libraries of `package` in [`Self::folder`].
    pub fn build_library(&self, sh: &Shell, package: &str) -> Result<()> {
        self.build(sh, &["--package", package, "--lib"], &[])
    }

    /// As [`Self::build_library`], with the symbol table. Zig's linker drops that too when cargo
    /// asks it to drop only the debugging information.
    pub fn build_library_with_symbols(&self, sh: &Shell, package: &str) -> Result<()> {
        self.build(sh, &["--package", package, "--lib"], &["-Cstrip=none"])
    }

    /// Builds the program `name` of `package` in [`Self::folder`]. For musl it is static.
    pub fn build_program(&self, sh: &Shell, package: &str, name: &str) -> Result<()> {
        let is_static = self.target.system == System::Musl;
        let flags = is_static.then_some("-Ctarget-feature=+crt-static");
        self.build(sh, &["--package", package, "--bin", name], flags.as_slice())
    }

    /// Where the packages of the current profile are built.
    pub fn folder(&self) -> PathBuf {
        let subfolder = self.cross_target().unwrap_or_default();
        setup::target().join(subfolder).join(Profile::current().folder)
    }

    /// Adds the target to a command of cargo or maturin that builds one crate. It must come last.
    /// Only that crate is given the linker, so the dependencies are those of any other build.
    pub fn aim<'a>(&self, build: Cmd<'a>) -> Cmd<'a> {
        let linker = self.linker.iter().map(|linker| format!("-Clinker={}", linker.display()));
        self.with_target(build).arg("--").args(linker)
    }

    /// The flag, to follow [`Self::aim`], that links the system's unwinder in place of Zig's own.
    /// glibc's `pthread_exit` unwinds with the system's, and crashes in a frame that uses another.
    pub fn system_unwinder(&self, sh: &Shell) -> Result<Option<String>> {
        const NAME: &str = "libgcc_s.so.1";
        if self.linker.is_none() || self.target.system != System::Glibc {
            return Ok(None);
        }
        let library = if self.target == Target::HOST {
            cmd!(sh, "cc -print-file-name={NAME}").read()?
        } else {
            let library = format!("/usr/{}-linux-gnu/lib/{NAME}", self.target.processor);
            let debian_name = if self.target == Target::LINUX_ARM64 { "arm64" } else { "amd64" };
            let package = format!("libgcc-s1-{debian_name}-cross");
            setup::try_install(sh, (!sh.path_exists(&library)).then_some(&*package).as_slice())?;
            ensure!(sh.path_exists(&library), "{library} is missing; install Debian's {package}");
            library
        };
        Ok(Some(format!("-Clink-arg={library}")))
    }

    /// `cargo test` for another machine. The caller adds what to test.
    pub fn cargo_test<'a>(&self, sh: &'a Shell) -> Cmd<'a> {
        let linker = self.linker.iter().map(|it| (self.target.cargo_variable("LINKER"), it));
        self.with_target(cmd!(sh, "cargo test --locked")).envs(linker)
    }

    fn build(&self, sh: &Shell, selection: &[&str], rustc_flags: &[&str]) -> Result<()> {
        let profile = Profile::current().name;
        let build = cmd!(sh, "cargo rustc --locked --profile {profile} {selection...}");
        Ok(self.aim(build).args(rustc_flags).quiet().run()?)
    }

    fn with_target<'a>(&self, command: Cmd<'a>) -> Cmd<'a> {
        let flag = self.cross_target().map(|target| format!("--target={target}"));
        command.args(flag).envs(self.variables.iter().cloned())
    }

    fn cross_target(&self) -> Option<String> {
        (self.target != Target::HOST).then(|| self.target.to_string())
    }
}

/// What this machine's own linker writes needs a glibc as new as this machine's.
fn linker_for_older_systems(sh: &Shell) -> Result<Option<PathBuf>> {
    let has_old_systems = [Target::LINUX_X64, Target::LINUX_ARM64].contains(&Target::HOST);
    if !has_old_systems || Profile::current() != Profile::RELEASE {
        return Ok(None);
    }
    match Zig::find(sh, Target::HOST) {
        Ok(zig) => Ok(Some(zig.compiler)),
        // An install from a git URL runs this too, and is only for the machine that it runs on.
        Err(missing) if env::var_os("CI").is_none() || env::var_os("npm_command").is_some() => {
            eprintln!("==> This package will need a glibc as new as this machine's: {missing:#}");
            Ok(None)
        }
        Err(missing) => Err(missing),
    }
}
