//! Compiles the two engines.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Shell, cmd};

use super::npm::tool;
use crate::setup::{progress, rust_target, target};

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

/// A WebAssembly module, and the JavaScript that wasm-bindgen wrote for it.
pub struct Wasm {
    pub binary: PathBuf,
    pub glue: PathBuf,
}

/// An addon in which `uuid4()`, `stats()` and batches panic.
pub fn addon_with_test_hooks(sh: &Shell) -> Result<PathBuf> {
    cmd!(sh, "cargo build --package snowmint-node --features test-hooks").quiet().run()?;
    Ok(addon_in("debug"))
}

fn addon_in(profile: &str) -> PathBuf {
    target().join(profile).join(format!("{DLL_PREFIX}snowmint_node{DLL_SUFFIX}"))
}

/// The whole module, and the one with only UUIDs, before wasm-bindgen has seen them.
pub fn wasm_modules(sh: &Shell) -> Result<[PathBuf; 2]> {
    progress("building the WebAssembly modules");
    rust_target(sh, WASM_TARGET)?;
    let packages = ["--package=snowmint-wasm", "--package=snowmint-wasm-uuid"];
    cmd!(sh, "cargo build --profile wasm --target {WASM_TARGET} {packages...}").quiet().run()?;
    let folder = target().join(WASM_TARGET).join("wasm");
    Ok(["snowmint_wasm.wasm", "snowmint_wasm_uuid.wasm"].map(|file| folder.join(file)))
}

/// Runs wasm-bindgen as a library, so that one lock file pins both of its halves.
pub fn bind(sh: &Shell, module: &Path, name: &str) -> Result<Wasm> {
    let out = target().join("wasm-bindgen");
    Bindgen::new()
        .input_path(module)
        .out_name(name)
        .web(true)?
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(&out)?;
    let glue = out.join(format!("{name}.js"));
    sh.write_file(&glue, with_repeatable_init(&sh.read_file(&glue)?)?)?;
    Ok(Wasm { binary: out.join(format!("{name}_bg.wasm")), glue })
}

/// Lets `initSync` replace an instance that has trapped. wasm-bindgen's own way to do that is
/// experimental, adds a check to every call, and does not give the new memory.
fn with_repeatable_init(glue: &str) -> Result<String> {
    const ONLY_ONCE: &str = "if (wasm !== undefined) return wasm;";
    ensure!(glue.contains(ONLY_ONCE), "wasm-bindgen's glue changed; adapt `with_repeatable_init`");
    Ok(glue.replace(ONLY_ONCE, ""))
}

/// For the small module, whose size has a target.
pub fn shrink(sh: &Shell, wasm: Wasm) -> Result<Wasm> {
    let (wasm_opt, binary) = (tool(sh, "wasm-opt")?, &wasm.binary);
    cmd!(sh, "{wasm_opt} -Os {binary} --output {binary}").quiet().run()?;
    Ok(wasm)
}
