//! Builds the native library, and has UniFFI write its Kotlin and Swift.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::folder;
use crate::setup::{self, progress};

const SWIFT_FILES: [&str; 3] = ["Snowmint.swift", "SnowmintFFI.h", "SnowmintFFI.modulemap"];

pub struct Generated {
    pub library: PathBuf,
    pub kotlin: PathBuf,
}

/// Also writes `dist/swift`.
pub fn run(sh: &Shell) -> Result<Generated> {
    progress("building the UniFFI library");
    cmd!(sh, "cargo build --locked --release -p snowmint-uniffi").quiet().run()?;
    let (library, out) = (library_in("release"), folder().join("generated"));

    progress("generating Kotlin and Swift");
    sh.remove_path(&out)?;
    let arguments = [&library, &setup::root().join("bindings-uniffi/uniffi.toml"), &out];
    cmd!(sh, "cargo run --locked -p snowmint-bindgen -- {arguments...}").quiet().run()?;

    let swift = sh.create_dir(setup::dist().join("swift"))?;
    SWIFT_FILES.iter().try_for_each(|file| sh.copy_file(out.join(file), &swift))?;
    let kotlin = out.join("snowmint/internal/snowmint.kt");
    sh.write_file(&kotlin, made_internal(&sh.read_file(&kotlin)?))?;
    Ok(Generated { library, kotlin })
}

/// The folder of a library in which `uuid7`, `stats` and `batch` panic.
pub fn library_with_test_hooks(sh: &Shell) -> Result<PathBuf> {
    cmd!(sh, "cargo build --locked -p snowmint-uniffi --features test-hooks").quiet().run()?;
    let hooked = sh.create_dir(folder().join("hooked"))?;
    sh.copy_file(library_in("debug"), &hooked)?;
    Ok(hooked)
}

fn library_in(profile: &str) -> PathBuf {
    setup::target().join(profile).join(format!("{DLL_PREFIX}snowmint_uniffi{DLL_SUFFIX}"))
}

/// UniFFI has no setting for visibility. The compiler's explicit-API mode refuses any declaration
/// that this misses.
fn made_internal(kotlin: &str) -> String {
    const STARTS: [&str; 7] = [
        "class ",
        "data class ",
        "inline fun ",
        "interface ",
        "object ",
        "open class ",
        "sealed class ",
    ];
    let hide = |line: &str| {
        if let Some(rest) = line.strip_prefix("public ") {
            format!("internal {rest}\n")
        } else if STARTS.iter().any(|start| line.starts_with(start)) {
            format!("internal {line}\n")
        } else {
            line.replace("::class) fun ", "::class) internal fun ") + "\n"
        }
    };
    kotlin.lines().map(hide).collect()
}

/// All that can be checked without a Swift compiler: the library has what the header declares.
pub fn check_swift_header(sh: &Shell) -> Result<()> {
    let header = sh.read_file(setup::dist().join("swift/SnowmintFFI.h"))?;
    let library = library_in("release");
    let symbols = cmd!(sh, "nm -D --defined-only --format=just-symbols {library}").read()?;
    let called = header.lines().filter_map(|line| line.split_once('(')?.0.rsplit(' ').next());
    let declared: Vec<_> = called.filter(|name| name.contains("ffi_snowmint_uniffi_")).collect();
    ensure!(declared.iter().any(|name| name.ends_with("snowflake_next")), "it lacks `next`");
    let is_missing = |name: &&str| !symbols.lines().any(|symbol| symbol == *name);
    let missing: Vec<_> = declared.into_iter().filter(is_missing).collect();
    ensure!(missing.is_empty(), "the library lacks {missing:?}");
    Ok(())
}
