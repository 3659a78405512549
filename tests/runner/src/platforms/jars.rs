//! Both jars, as they are once they have taken in a target's library.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Cmd, Shell, cmd};
use xtask::jvm::MINT;
use xtask::jvm::jar::{self, Artifact};
use xtask::jvm::tools::{QUICK_START, Tools};

use super::machine::{Machine, folder};

/// Each jar mints from a `local` pool, on the JVM `java` of `machine`.
pub fn test(sh: &Shell, machine: &Machine, java: &Path) -> Result<()> {
    let pool = tempfile::tempdir()?;
    for class_path in class_paths(sh)? {
        let separator = if machine.target.is_windows() { ";" } else { ":" };
        let id = mint(machine.cmd(sh, java), &class_path, separator, pool.path()).read()?;
        ensure!(id.trim().parse::<u64>().is_ok(), "{} gave `{id}`", class_path[0].display());
    }
    Ok(())
}

/// There is no JVM for musl here. This one only pretends, and cannot load the library that it picks.
/// JNI has no library of its own: it is bound to the one that JNA has loaded.
pub fn test_choice_of_c_library(sh: &Shell) -> Result<()> {
    let pool = tempfile::tempdir()?;
    for class_path in class_paths(sh)? {
        for (mapped, library) in [
            (None, "libsnowmint_uniffi.so"),
            (Some("/lib/ld-musl-x86_64.so.1"), "libsnowmint_uniffi_musl.so"),
        ] {
            let java = cmd!(sh, "java -Djna.debug_load=true").env_remove("LD_LIBRARY_PATH").quiet();
            let ran =
                mint(java, &class_path, ":", pool.path()).args(mapped).ignore_status().output()?;
            let log = String::from_utf8(ran.stderr)?;
            let is_ours = |line: &&str| {
                line.contains("Found library resource") && line.contains("libsnowmint_uniffi")
            };
            let found: Vec<_> = log.lines().filter(is_ours).collect();
            let is_the_only_one = matches!(found[..], [line] if line.ends_with(library));
            ensure!(is_the_only_one, "JNA did not find {library}, and only that:\n{log}");
            ensure!(mapped.is_some() || ran.status.success(), "it did not mint:\n{log}");
        }
    }
    Ok(())
}

fn mint<'a>(java: Cmd<'a>, class_path: &[PathBuf], separator: &str, pool: &Path) -> Cmd<'a> {
    let entries: Vec<_> = class_path.iter().map(|entry| entry.to_string_lossy()).collect();
    java.args(QUICK_START)
        .args(["-cp", &entries.join(separator), "Mint"])
        .env("SNOWMINT_STATE_DIR", pool)
}

/// For each jar: itself, what it depends on, and the class of [`MINT`].
fn class_paths(sh: &Shell) -> Result<[Vec<PathBuf>; 2]> {
    let (tools, program) = (Tools::find(sh)?, folder().join("mint-classes"));
    tools.javac(sh, &[jar::build(sh, &tools)?], &program).arg(MINT).run()?;
    let (jna, [_, kotlin]) = (tools.jna_for_every_system(sh)?, tools.runtime);
    Ok([
        vec![Artifact::Main.jar(), jna.clone(), kotlin, program.clone()],
        vec![Artifact::JavaOnly.jar(), jna, program],
    ])
}
