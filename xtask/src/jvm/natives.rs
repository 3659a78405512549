//! The native library of one target, in a jar of its own. It needs no Kotlin compiler, so any
//! machine can build it. Maven takes the target in its name as a classifier.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use super::JAR_DATE;
use super::generate::{LIBRARY, library_for};
use crate::setup::{self, VERSION, progress};
use crate::target::{System, Target};

/// Writes `dist/snowmint-VERSION-TARGET.jar`, and returns its path.
pub fn build(sh: &Shell, target: Target) -> Result<PathBuf> {
    let tool = setup::system_program(sh, &Target::HOST.program("jar"), "default-jdk-headless")?;
    let (stage, jar) = (tempfile::tempdir()?, jar_of(target));
    let stage = stage.path();
    place(sh, target, &library_for(sh, target)?, stage)?;
    sh.create_dir(setup::dist())?;
    cmd!(sh, "{tool} --create --no-manifest --date {JAR_DATE} --file {jar} -C {stage} .")
        .quiet()
        .run()?;
    Ok(jar)
}

/// Copies `library` to where `NativeLibrary.kt` looks for it, below the `top` of a jar.
pub fn place(sh: &Shell, target: Target, library: &Path, top: &Path) -> Result<()> {
    let suffix = if target.system == System::Musl { "_musl" } else { "" };
    let name = target.shared_library(&format!("{LIBRARY}{suffix}"));
    Ok(sh.copy_file(library, sh.create_dir(top.join(target.jna_folder()))?.join(name))?)
}

/// Unpacks each target's jar that is in `dist/` into `top`.
pub fn unpack_all(sh: &Shell, top: &Path) -> Result<()> {
    let _inside = sh.push_dir(top);
    for jar in Target::ALL.map(jar_of).into_iter().filter(|jar| jar.exists()) {
        progress(&format!("taking in {}", jar.display()));
        cmd!(sh, "jar --extract --file {jar}").quiet().run()?;
    }
    Ok(())
}

fn jar_of(target: Target) -> PathBuf {
    setup::dist().join(format!("snowmint-{VERSION}-{target}.jar"))
}
