//! Turns the TypeScript surface into one file for each entry of `exports` in `package.json`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::engines::Wasm;
use super::wrappers::{self, PLAIN_EXPORTS};

const SOURCE: &str = "./bindings-js/src";

/// The whole module, for CommonJS to `require` on first use: only to parse it takes 10 ms.
const BYTES: &str = "wasm-bytes.cjs";

/// The builds of the core that run without an addon.
pub struct Modules {
    pub full: Wasm,
    /// Only UUIDs.
    pub small: Wasm,
    /// The small one as JavaScript.
    pub translated: Wasm,
}

/// One file of the package. Its name's ending gives the module format.
struct Bundle<'a> {
    file: &'a str,
    entry: &'a str,
    engine: &'a str,
    wasm: &'a Wasm,
}

pub fn write_all(sh: &Shell, esbuild: &Path, modules: &Modules, out: &Path) -> Result<()> {
    let Modules { full, small, translated } = modules;
    let main = |file, engine| Bundle { file, entry: "index", engine, wasm: full };
    let uuid = |file, wasm| Bundle { file, entry: "uuid", engine: "wasm", wasm };
    for bundle in [
        main("native.cjs", "native"),
        main("wasm.cjs", "wasm"),
        main("wasm.mjs", "wasm"),
        main("workerd.mjs", "wasm"),
        main("edge-light.mjs", "wasm"),
        uuid("uuid.cjs", small),
        uuid("uuid.mjs", small),
        uuid("uuid-workerd.mjs", small),
        uuid("uuid-edge-light.mjs", small),
        uuid("uuid-js.cjs", translated),
        uuid("uuid-js.mjs", translated),
    ] {
        bundle.write(sh, esbuild, out)?;
    }

    let (binary, bytes) = (&full.binary, out.join(BYTES));
    let flags = ["--loader:.wasm=binary", "--format=cjs", "--target=es2022", "--log-level=warning"];
    cmd!(sh, "{esbuild} {binary} {flags...} --outfile={bytes}").quiet().run()?;
    wrappers::write_all(sh, out)
}

pub fn write_types(sh: &Shell, tsc: &Path, out: &Path) -> Result<()> {
    cmd!(sh, "{tsc} --outDir {out}").quiet().run()?;
    // Those are CommonJS declarations, which would promise an `import` a default export.
    for entry in ["index", "uuid"] {
        let reexport = format!("export * from \"./{entry}.js\";\n");
        sh.write_file(out.join(format!("{entry}.d.mts")), reexport)?;
    }
    Ok(())
}

impl Bundle<'_> {
    fn write(&self, sh: &Shell, esbuild: &Path, out: &Path) -> Result<()> {
        let Self { file, entry, engine, wasm } = self;
        let format = if file.ends_with(".cjs") { "cjs" } else { "esm" };
        let (form, binary) = if file.contains("workerd") || file.contains("edge-light") {
            let name = wasm.binary.file_name().context("a module has a name")?;
            sh.copy_file(&wasm.binary, out.join(name))?;
            // Next.js and Vercel give a compiled module only for this suffix.
            let suffix = if file.contains("edge-light") { "?module" } else { "" };
            ("imported", format!("./{}{suffix}", name.display()))
        } else if file.contains("-js.") {
            ("translated", wasm.binary.display().to_string())
        } else if *entry == "uuid" {
            ("inlined", write_in_hex(sh, &wasm.binary)?.display().to_string())
        } else if format == "cjs" {
            ("inlined", format!("./{BYTES}"))
        } else {
            ("inlined", wasm.binary.display().to_string())
        };
        let arguments = [
            format!("{SOURCE}/{entry}.ts"),
            format!("--outfile={}", out.join(file).display()),
            format!("--format={format}"),
            format!("--alias:#engine={SOURCE}/engines/{engine}.ts"),
            format!("--alias:#instantiate={SOURCE}/engines/instantiate-{form}.ts"),
            format!("--alias:#glue={}", wasm.glue.display()),
            format!("--alias:#wasm={binary}"),
            format!("--alias:#translated={binary}"),
            format!("--alias:__wbindgen_externref_xform__={SOURCE}/engines/no-references.ts"),
            format!("--inject:{SOURCE}/engines/text-decoder.ts"),
            match form {
                "imported" => format!("--external:{binary}"),
                _ => "--loader:.wasm=binary".into(),
            },
        ];
        let fixed = [
            "--external:./addons.cjs",
            &format!("--external:./{BYTES}"),
            "--external:node:*",
            "--log-level=warning",
        ];
        let footer = (format == "cjs").then(|| format!("--footer:js={PLAIN_EXPORTS}"));
        cmd!(sh, "{esbuild} --bundle --platform=neutral --target=es2022 {fixed...} {arguments...}")
            .args(footer)
            .quiet()
            .run()?;
        Ok(())
    }
}

/// Writes a CommonJS file that exports the bytes of `binary`. Base64 would be shorter, but it
/// spells the same bytes in three ways, so after gzip it is a quarter longer.
fn write_in_hex(sh: &Shell, binary: &Path) -> Result<PathBuf> {
    let hex: String =
        sh.read_binary_file(binary)?.iter().map(|byte| format!("{byte:02x}")).collect();
    let bytes = format!("Uint8Array.from(\"{hex}\".match(/../g), (pair) => parseInt(pair, 16))");
    let file = binary.with_extension("cjs");
    sh.write_file(&file, format!("module.exports = {bytes};\n"))?;
    Ok(file)
}
