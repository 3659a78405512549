//! Builds the native library, and has UniFFI write its Kotlin and Swift.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::folder;
use crate::setup::{self, progress};
use crate::target::Target;
use crate::toolchain::Toolchain;

pub const LIBRARY: &str = "snowmint_uniffi";

const SWIFT_FILES: [&str; 3] = ["Snowmint.swift", "SnowmintFFI.h", "SnowmintFFI.modulemap"];

pub struct Generated {
    pub library: PathBuf,
    pub kotlin: PathBuf,
}

pub fn library(sh: &Shell) -> Result<PathBuf> {
    library_for(sh, Target::HOST)
}

pub fn library_for(sh: &Shell, target: Target) -> Result<PathBuf> {
    let toolchain = Toolchain::find(sh, target)?;
    setup::once(&format!("uniffi-library-{target}"), || {
        progress(&format!("building the UniFFI library for {target}"));
        toolchain.build_library(sh, "snowmint-uniffi")
    })?;
    Ok(toolchain.folder().join(target.shared_library(LIBRARY)))
}

/// Builds the program that writes Kotlin and Swift.
pub fn bindgen(sh: &Shell) -> Result<PathBuf> {
    let build = cmd!(sh, "cargo build --locked -p snowmint-bindgen").quiet();
    setup::once("uniffi-bindgen", || Ok(build.run()?))?;
    Ok(setup::target().join("debug/snowmint-bindgen"))
}

/// Also writes `dist/swift`.
pub fn run(sh: &Shell) -> Result<Generated> {
    let (library, bindgen, out) = (library(sh)?, bindgen(sh)?, folder().join("generated"));
    progress("generating Kotlin and Swift");
    sh.remove_path(&out)?;
    let settings = setup::root().join("bindings-uniffi/uniffi.toml");
    cmd!(sh, "{bindgen} {library} {settings} {out}").quiet().run()?;

    let swift = sh.create_dir(setup::dist().join("swift"))?;
    SWIFT_FILES.iter().try_for_each(|file| sh.copy_file(out.join(file), &swift))?;
    let kotlin = out.join("snowmint/internal/snowmint.kt");
    sh.write_file(&kotlin, made_internal(&sh.read_file(&kotlin)?))?;
    Ok(Generated { library, kotlin })
}

/// The folder of a library in which `uuid7`, `stats` and `batch` panic.
pub fn library_with_test_hooks(sh: &Shell) -> Result<PathBuf> {
    let hooked = sh.create_dir(folder().join("hooked"))?;
    setup::once("uniffi-test-hooks", || {
        cmd!(sh, "cargo build --locked -p snowmint-uniffi --features test-hooks").quiet().run()?;
        let built = setup::target().join("debug").join(Target::HOST.shared_library(LIBRARY));
        Ok(sh.copy_file(built, &hooked)?)
    })?;
    Ok(hooked)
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
