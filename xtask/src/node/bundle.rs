//! Turns the TypeScript surface into one file for each entry of `exports` in `package.json`.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::engines::Wasm;

const SOURCE: &str = "./bindings-js/src";

/// The whole module, for CommonJS to `require` on first use: only to parse it takes 10 ms.
const BYTES: &str = "wasm-bytes.cjs";

/// Ends a CommonJS entry. esbuild exports getters, which `jest.spyOn` and Sinon cannot replace.
const PLAIN_EXPORTS: &str = r#"module.exports = Object.defineProperty({ ...module.exports }, "__esModule", { value: true });"#;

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
        uuid("uuid.cjs", small),
        uuid("uuid.mjs", small),
        uuid("uuid-workerd.mjs", small),
        uuid("uuid-js.cjs", translated),
        uuid("uuid-js.mjs", translated),
    ] {
        bundle.write(sh, esbuild, out)?;
    }

    let (binary, bytes) = (&full.binary, out.join(BYTES));
    let flags = ["--loader:.wasm=binary", "--format=cjs", "--target=es2022", "--log-level=warning"];
    cmd!(sh, "{esbuild} {binary} {flags...} --outfile={bytes}").quiet().run()?;

    let main_names = exported_names(sh, &out.join("wasm.mjs"))?;
    let uuid_names = exported_names(sh, &out.join("uuid.mjs"))?;
    // Beside the addon a second module would only be slower, and its UUIDs out of order.
    let reexport = format!(
        "const {{ {uuid_names} }} = require(\"./native.cjs\");\n\
         module.exports = {{ {uuid_names} }};\n{PLAIN_EXPORTS}\n"
    );
    sh.write_file(out.join("uuid-native.cjs"), reexport)?;
    // In Node, `import` goes through the CommonJS file, so that it shares one instance with `require`.
    for (file, names) in [
        ("native.cjs", &main_names),
        ("wasm.cjs", &main_names),
        ("uuid-native.cjs", &uuid_names),
        ("uuid.cjs", &uuid_names),
        ("uuid-js.cjs", &uuid_names),
    ] {
        // Node scans a CommonJS file that is imported, which would double the time. It does not
        // follow this one to the next, and bundlers do.
        let relay = format!("const all = require(\"./{file}\");\nmodule.exports = all;\n");
        sh.write_file(out.join(format!("relay-{file}")), relay)?;
        let wrapper =
            format!("import all from \"./relay-{file}\";\nexport const {{ {names} }} = all;\n");
        sh.write_file(out.join(format!("{file}.mjs")), wrapper)?;
    }
    // Quicker still, as Node's scanner never starts. No bundler could follow these, so they stand
    // behind `module-sync`, a condition that only Node sets along with `node-addons`.
    for (stem, names) in [("native", &main_names), ("uuid-native", &uuid_names)] {
        let all = format!("createRequire(import.meta.url)(\"./{stem}.cjs\")");
        let wrapper = format!(
            "import {{ createRequire }} from \"node:module\";\nexport const {{ {names} }} = {all};\n"
        );
        sh.write_file(out.join(format!("{stem}.node.mjs")), wrapper)?;
    }
    // Vitest resolves a package without `node-addons`, and has Node load the file that it found.
    // These leave the choice of engine to whoever loads them, through `imports` in `package.json`.
    for entry in ["index", "uuid"] {
        let reexport = format!("export * from \"#node-{entry}\";\n");
        sh.write_file(out.join(format!("node-{entry}.mjs")), reexport)?;
    }
    Ok(())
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
        let (form, binary) = if file.contains("workerd") {
            let name = wasm.binary.file_name().context("a module has a name")?;
            sh.copy_file(&wasm.binary, out.join(name))?;
            ("imported", format!("./{}", name.display()))
        } else if file.contains("-js.") {
            ("translated", wasm.binary.display().to_string())
        } else if *entry == "index" && format == "cjs" {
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
            (if form == "imported" { "--external:*.wasm" } else { "--loader:.wasm=binary" }).into(),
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

/// A module's exports, with commas between them.
fn exported_names(sh: &Shell, module: &Path) -> Result<String> {
    let script = "import(url.pathToFileURL(process.argv[1])).then((all) => console.log(Object.keys(all).join(', ')))";
    Ok(cmd!(sh, "node --eval {script} {module}").read()?)
}
