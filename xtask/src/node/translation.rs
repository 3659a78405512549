//! Translates a WebAssembly module to plain JavaScript, with binaryen's `wasm2js`.

use std::path::Path;

use anyhow::{Result, ensure};
use wasm_bindgen_cli_support::Bindgen;
use xshell::{Shell, cmd};

use super::engines::Wasm;
use super::npm::tool;
use crate::setup::target;

/// `module` is as rustc wrote it. The result's `binary` is an ES module that imports its glue.
pub fn translate(sh: &Shell, module: &Path) -> Result<Wasm> {
    let out = target().join("wasm2js");
    let bytes = without_features(sh.read_binary_file(module)?);
    Bindgen::new().input_bytes("uuid", bytes).bundler(true)?.generate(&out)?;

    let translated = Wasm { binary: out.join("translated.js"), glue: out.join("uuid_bg.js") };
    sh.write_file(&translated.glue, without_cached_views(&sh.read_file(&translated.glue)?)?)?;
    let (wasm_opt, wasm2js) = (tool(sh, "wasm-opt")?, tool(sh, "wasm2js")?);
    let (lowered, binary) = (out.join("lowered.wasm"), &translated.binary);
    // `wasm2js` cannot translate the instructions that these passes replace.
    let passes = ["--llvm-nontrapping-fptoint-lowering", "--signext-lowering"];
    cmd!(sh, "{wasm_opt} {out}/uuid_bg.wasm {passes...} --output {lowered}").quiet().run()?;
    cmd!(sh, "{wasm2js} {lowered} -O --output {binary}").quiet().run()?;
    sh.write_file(binary, with_instantiate(&sh.read_file(binary)?)?)?;
    Ok(translated)
}

/// `wasm2js` exports one instance. This exports the making of one, so that it can be replaced.
fn with_instantiate(module: &str) -> Result<String> {
    const INSTANCE: &str = "var retasmFunc = ";
    ensure!(module.contains(INSTANCE), "wasm2js's output changed; adapt `with_instantiate`");
    let module = module.replace(INSTANCE, "export const instantiate = () => ");
    Ok(module.lines().filter(|line| !line.contains("retasmFunc")).collect::<Vec<_>>().join("\n"))
}

/// rustc declares two features that its code does not need. Seeing them, wasm-bindgen would add a
/// second table and functions with two results, which `wasm2js` cannot translate.
fn without_features(mut module: Vec<u8>) -> Vec<u8> {
    for feature in ["reference-types", "multivalue"] {
        let entry = [&[b'+', feature.len() as u8], feature.as_bytes()].concat();
        if let Some(at) = module.windows(entry.len()).rposition(|window| window == entry) {
            module[at] = b'-';
        }
    }
    module
}

/// The glue keeps a view of memory until growth detaches it, but translated memory only moves.
/// Through a stale view the random seed would never arrive, so each use must make a new view.
fn without_cached_views(glue: &str) -> Result<String> {
    let is_cache_check = |line: &str| line.trim_start().starts_with("if (cached");
    let edit = |line| if is_cache_check(line) { "{" } else { line };
    let edited = glue.lines().map(edit).collect::<Vec<_>>().join("\n");
    ensure!(
        glue.lines().any(is_cache_check) && !edited.contains("byteLength"),
        "wasm-bindgen now caches its views of memory in another way; adapt `without_cached_views`"
    );
    Ok(edited)
}
