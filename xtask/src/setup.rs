//! Where things go, and how missing system programs are installed.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Cargo's output folder, which also holds every language's tools.
pub fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn dist() -> PathBuf {
    root().join("dist")
}

/// A shell at the workspace root.
pub fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

pub fn progress(step: &str) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let seconds = START.elapsed().as_secs();
    eprintln!("==> [{}:{:02}] {step}", seconds / 60, seconds % 60);
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|dir| dir.join(name)).find(|file| file.is_file())
}

/// Finds `program`, or installs its Debian package when run as root.
/// The error gives the install line, for a loud skip.
pub fn system_program(sh: &Shell, program: &str, package: &str) -> Result<PathBuf> {
    if find_program(program).is_none() {
        try_install(sh, &[package])?;
    }
    match find_program(program) {
        Some(path) => Ok(path),
        None => bail!("`{program}` is missing; install it with: sudo apt-get install {package}"),
    }
}

/// Installs Debian packages when run as root on Debian, and otherwise does nothing.
pub fn try_install(sh: &Shell, packages: &[&str]) -> Result<()> {
    let is_root = || cmd!(sh, "id -u").read().is_ok_and(|id| id == "0");
    if !packages.is_empty() && find_program("apt-get").is_some() && is_root() {
        progress(&format!("installing {}", packages.join(", ")));
        let _quiet = sh.push_env("DEBIAN_FRONTEND", "noninteractive");
        cmd!(sh, "apt-get update -qq").run()?;
        cmd!(sh, "apt-get install -y -qq --no-install-recommends {packages...}")
            .ignore_stdout()
            .run()?;
    }
    Ok(())
}

/// The prefix of an environment with `packages` from conda-forge, which is made on first use.
/// The error says what is missing, for a loud skip.
pub fn conda_environment(sh: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let (prefix, wanted) = (target().join("conda").join(name), packages.join(" "));
    let ready = prefix.join("installed");
    if sh.read_file(&ready).is_ok_and(|installed| installed == wanted) {
        return Ok(prefix);
    }
    let Some(micromamba) = find_program("micromamba") else {
        bail!("it needs `micromamba`, to install {wanted} from conda-forge");
    };
    progress(&format!("installing {wanted}"));
    sh.remove_path(&prefix)?;
    cmd!(sh, "{micromamba} create -y -q -p {prefix} -c conda-forge {packages...}").run()?;
    sh.write_file(ready, wanted)?;
    Ok(prefix)
}

/// Installs the standard library of a Rust target, unless it is there.
pub fn rust_target(sh: &Shell, target: &str) -> Result<()> {
    let library = cmd!(sh, "rustc --print target-libdir --target {target}").read()?;
    if !sh.path_exists(library) {
        cmd!(sh, "rustup target add {target}").run()?;
    }
    Ok(())
}
