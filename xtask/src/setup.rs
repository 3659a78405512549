//! Where things go, how the processes of a chore keep out of each other's way, and how missing
//! system programs are installed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Instant, SystemTime};
use std::{env, process};

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Cargo's output folder, which also holds every language's tools.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

pub fn dist() -> PathBuf {
    root().join("dist")
}

/// Set to build the packages without optimization, as the demo does.
pub const UNOPTIMIZED: &str = "XTASK_UNOPTIMIZED";

/// The same in all the processes of one chore.
const RUN_ID: &str = "XTASK_RUN_ID";

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

/// The cargo profile that the packages are built with.
#[derive(PartialEq)]
pub struct Profile {
    pub name: &'static str,
    /// Below [`target`].
    pub folder: &'static str,
}

impl Profile {
    pub const RELEASE: Self = Self { name: "release", folder: "release" };
    const DEV: Self = Self { name: "dev", folder: "debug" };

    pub fn current() -> Self {
        if env::var_os(UNOPTIMIZED).is_some() { Self::DEV } else { Self::RELEASE }
    }
}

/// Prepares this process's environment, and returns a shell at the workspace root.
///
/// # Safety
///
/// The process must have no other thread yet.
pub unsafe fn start() -> Result<Shell> {
    LazyLock::force(&START);
    // `cargo run` sets these, and ring's build script watches them. Left in place, they would have
    // ring, rustls and the core compiled again whenever another program calls cargo.
    let is_from_cargo = |name: &str| name.starts_with("CARGO_PKG_") || name == "CARGO_MANIFEST_DIR";
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_from_cargo)) {
        // SAFETY: the caller promises that no other thread reads the environment.
        unsafe { env::remove_var(name) };
    }
    if env::var_os(RUN_ID).is_none() {
        // SAFETY: as above.
        unsafe { env::set_var(RUN_ID, format!("{} {:?}", process::id(), SystemTime::now())) };
    }
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// Prints `step`, with the time so far.
pub fn progress(step: &str) {
    let seconds = START.elapsed().as_secs();
    let cpu = cpu_seconds().map(|cpu| format!(", CPU {cpu} s")).unwrap_or_default();
    eprintln!("==> [{}:{:02}{cpu}] {step}", seconds / 60, seconds % 60);
}

/// Windows does not count the time of a process's children.
#[cfg(not(unix))]
fn cpu_seconds() -> Option<u64> {
    None
}

/// The CPU time of this process and its ended children.
#[cfg(unix)]
fn cpu_seconds() -> Option<u64> {
    let cpu_of = |who| {
        // SAFETY: the record holds only integers, and the call gets a valid pointer to it.
        unsafe {
            let mut usage = std::mem::zeroed();
            libc::getrusage(who, &mut usage);
            cpu_time(&usage)
        }
    };
    Some((cpu_of(libc::RUSAGE_SELF) + cpu_of(libc::RUSAGE_CHILDREN)).as_secs())
}

#[cfg(unix)]
pub fn cpu_time(usage: &libc::rusage) -> std::time::Duration {
    use std::time::Duration;

    let duration = |time: libc::timeval| {
        Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
    };
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

/// Holds off every other process that asks for `name`, until the result is dropped.
pub fn lock(name: &str) -> Result<File> {
    let folder = target().join("locks");
    fs::create_dir_all(&folder)?;
    let file = File::create(folder.join(name))?;
    file.lock()?;
    Ok(file)
}

/// Runs `work`, unless a process of this chore has done so. Suites run side by side, and none may
/// replace a package that another is using.
pub fn once(name: &str, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let _lock = lock(name)?;
    let (stamp, run_id) = (target().join(format!("locks/{name}.done")), env::var(RUN_ID)?);
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&run_id) {
        work()?;
        fs::write(stamp, run_id)?;
    }
    Ok(())
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let mut name = PathBuf::from(name);
    if cfg!(windows) && name.extension().is_none() {
        name.set_extension("exe");
    }
    env::split_paths(&path).map(|dir| dir.join(&name)).find(|file| file.is_file())
}

/// Finds `program`, or installs its Debian package when run as root.
/// The error gives the install line, for a loud skip.
pub fn system_program(sh: &Shell, program: &str, package: &str) -> Result<PathBuf> {
    try_install(sh, find_program(program).is_none().then_some(package).as_slice())?;
    match find_program(program) {
        Some(path) => Ok(path),
        None if cfg!(windows) => {
            bail!("`{program}` is missing; install it, and put it on the PATH")
        }
        None => bail!("`{program}` is missing; install it with: sudo apt-get install {package}"),
    }
}

/// Installs Debian packages when run as root on Debian, and otherwise does nothing.
/// Call it even when none is missing: it also waits for another process's installation to end.
pub fn try_install(sh: &Shell, packages: &[&str]) -> Result<()> {
    let _lock = lock("apt")?;
    let is_root = || cmd!(sh, "id -u").read().is_ok_and(|id| id == "0");
    if !packages.is_empty() && find_program("apt-get").is_some() && is_root() {
        progress(&format!("installing {}", packages.join(", ")));
        let _quiet = sh.push_env("DEBIAN_FRONTEND", "noninteractive");
        once("apt-update", || Ok(cmd!(sh, "apt-get update -qq").run()?))?;
        cmd!(sh, "apt-get install -y -qq --no-install-recommends {packages...}")
            .ignore_stdout()
            .run()?;
    }
    Ok(())
}

/// The prefix of an environment with `packages` from conda-forge, which is made on first use.
/// The error says what is missing, for a loud skip.
pub fn conda_environment(sh: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
    let _lock = lock("conda")?;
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
    let _lock = lock("rustup")?;
    let library = cmd!(sh, "rustc --print target-libdir --target {target}").read()?;
    if !sh.path_exists(library) {
        cmd!(sh, "rustup target add {target}").run()?;
    }
    Ok(())
}
