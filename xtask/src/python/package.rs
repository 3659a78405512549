//! Builds the wheels and the sdist.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Cmd, Shell, cmd};

use super::folder;
use super::venv::Venv;
use crate::setup::{self, Profile, VERSION, progress};
use crate::target::{System, Target};
use crate::toolchain::Toolchain;

/// The two wheels of each target.
#[derive(Clone, Copy, Debug)]
pub enum Abi {
    /// For every CPython that has a GIL.
    Stable,
    /// For CPython 3.14 without a GIL.
    FreeThreaded,
}

impl Abi {
    pub const ALL: [Self; 2] = [Self::Stable, Self::FreeThreaded];

    /// As in a wheel's name.
    fn tag(self) -> &'static str {
        match self {
            Self::Stable => "abi3",
            Self::FreeThreaded => "cp314t",
        }
    }

    fn maturin_flags(self) -> [&'static str; 2] {
        match self {
            Self::Stable => ["--features", "abi3"],
            Self::FreeThreaded => ["--interpreter", "python3.14t"],
        }
    }
}

/// The wheel for this machine's `python3`. It replaces the last one in `dist/`, so that
/// `pip install dist/*.whl` works.
pub fn wheel(sh: &Shell, tools: &Venv) -> Result<PathBuf> {
    let profile = Profile::current();
    let staged = folder().join(profile.name);
    // Nobody should find an unoptimized wheel in `dist/`, and ship it.
    let out = if profile == Profile::RELEASE { setup::dist() } else { staged.clone() };
    setup::once("wheel", || {
        progress("building the Python wheel");
        let build = maturin_build(sh, tools, &staged)?.args(["--profile", profile.name]);
        let build = build.arg("--interpreter").arg(&tools.python);
        run_for(sh, Target::HOST, build)?;
        if out != staged {
            let is_stale = |wheel: &PathBuf| !is_for_a_target(wheel);
            for stale in wheels_in(sh, &sh.create_dir(&out)?)?.into_iter().filter(is_stale) {
                sh.remove_path(stale)?;
            }
            sh.copy_file(wheel_in(sh, &staged)?, &out)?;
        }
        Ok(())
    })?;
    Ok(out.join(name_of(&wheel_in(sh, &staged)?)))
}

/// Writes a wheel for `target` to `dist/`. Its name has Python's word for the target.
pub fn wheel_for(sh: &Shell, tools: &Venv, target: Target, abi: Abi) -> Result<PathBuf> {
    let name = format!("wheel-{}-{target}", abi.tag());
    let staged = folder().join(&name);
    setup::once(&name, || {
        progress(&format!("building the {} wheel for {target}", abi.tag()));
        let build = maturin_build(sh, tools, &staged)?.arg("--release").args(abi.maturin_flags());
        run_for(sh, target, build)?;
        if target.system == System::Musl && target != Target::HOST {
            name_musl_as_alpine_does(sh, tools, target, &staged)?;
        }
        Ok(sh.copy_file(wheel_in(sh, &staged)?, sh.create_dir(setup::dist())?)?)
    })?;
    Ok(setup::dist().join(name_of(&wheel_in(sh, &staged)?)))
}

/// Unoptimized, and with the panic hook. It is never shipped.
pub fn abi3_test_wheel(sh: &Shell, tools: &Venv) -> Result<PathBuf> {
    progress("building an abi3 wheel");
    let out = folder().join("abi3");
    let build = maturin_build(sh, tools, &out)?.args(["--features", "abi3,test-hooks"]);
    build.arg("--interpreter").arg(&tools.python).run()?;
    wheel_in(sh, &out)
}

pub fn sdist(sh: &Shell, tools: &Venv) -> Result<PathBuf> {
    let (maturin, out) = (tools.program("maturin"), setup::dist());
    cmd!(sh, "{maturin} sdist --out {out}").quiet().run()?;
    Ok(out.join(format!("snowmint-{VERSION}.tar.gz")))
}

/// Empties `out`, and returns the command that writes a wheel there.
fn maturin_build<'a>(sh: &'a Shell, tools: &Venv, out: &Path) -> Result<Cmd<'a>> {
    sh.remove_path(out)?;
    Ok(sh.cmd(tools.program("maturin")).args(["build", "--locked", "--out"]).arg(out).quiet())
}

fn run_for(sh: &Shell, target: Target, build: Cmd<'_>) -> Result<()> {
    let toolchain = Toolchain::find(sh, target)?;
    // At its exit, Python ends daemon threads with `pthread_exit`, even inside our calls.
    Ok(toolchain.aim(build).args(toolchain.system_unwinder(sh)?).run()?)
}

/// Zig calls musl `libc.so`. musl's loader takes either name, but auditwheel only Alpine's.
fn name_musl_as_alpine_does(sh: &Shell, tools: &Venv, target: Target, staged: &Path) -> Result<()> {
    let (python, patchelf) = (&tools.python, tools.program("patchelf"));
    let (wheel, scratch) = (wheel_in(sh, staged)?, sh.create_temp_dir()?);
    let (scratch, name) = (scratch.path(), format!("libc.musl-{}.so.1", target.processor));
    cmd!(sh, "{python} -m wheel unpack --dest {scratch} {wheel}").quiet().run()?;
    let files = scratch.join(format!("snowmint-{VERSION}"));
    let extension = crate::c::files_in(sh, &files.join("snowmint"), &["so"])?;
    cmd!(sh, "{patchelf} --replace-needed libc.so {name} {extension...}").quiet().run()?;
    Ok(cmd!(sh, "{python} -m wheel pack --dest-dir {staged} {files}").quiet().run()?)
}

/// Whether [`wheel_for`] wrote it, for this version.
fn is_for_a_target(wheel: &Path) -> bool {
    let name = name_of(wheel);
    let has_abi = |abi: Abi| name.contains(&format!("-{}-", abi.tag()));
    name.starts_with(&format!("snowmint-{VERSION}-")) && Abi::ALL.into_iter().any(has_abi)
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn wheel_in(sh: &Shell, folder: &Path) -> Result<PathBuf> {
    wheels_in(sh, folder)?.pop().context("maturin wrote no wheel")
}

fn wheels_in(sh: &Shell, folder: &Path) -> Result<Vec<PathBuf>> {
    crate::c::files_in(sh, folder, &["whl"])
}
