//! Writes the small files through which Node, test runners and file tracers reach the bundles.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

/// Ends a CommonJS entry. esbuild exports getters, which `jest.spyOn` and Sinon cannot replace.
pub const PLAIN_EXPORTS: &str = r#"module.exports = Object.defineProperty({ ...module.exports }, "__esModule", { value: true });"#;

pub fn write_all(sh: &Shell, out: &Path) -> Result<()> {
    let _inside = sh.push_dir(out);
    let main_names = exported_names(sh, &out.join("wasm.mjs"))?;
    let uuid_names = exported_names(sh, &out.join("uuid.mjs"))?;
    // Beside the addon a second module would only be slower, and its UUIDs out of order.
    let reexport = format!(
        "const {{ {uuid_names} }} = require(\"./native.cjs\");\n\
         module.exports = {{ {uuid_names} }};\n{PLAIN_EXPORTS}\n"
    );
    sh.write_file("uuid-native.cjs", reexport)?;

    for (entry, native, wasm, names) in
        [("index", "native", "wasm", &main_names), ("uuid", "uuid-native", "uuid", &uuid_names)]
    {
        write_import(sh, native, names, "")?;
        write_import(sh, wasm, names, &for_tracers(native))?;
        write_quick_import(sh, native, names)?;
        // Vitest resolves a package without `node-addons`, and has Node load the file that it found.
        // This leaves the choice of engine to whoever loads it, through `imports` in `package.json`.
        sh.write_file(format!("node-{entry}.mjs"), format!("export * from \"#node-{entry}\";\n"))?;
    }
    write_import(sh, "uuid-js", &uuid_names, "")
}

/// In Node, `import` goes through the CommonJS file, so that it shares one instance with `require`.
fn write_import(sh: &Shell, stem: &str, names: &str, more: &str) -> Result<()> {
    // Node scans a CommonJS file that is imported, which would double the time. It does not follow
    // this one to the next, and bundlers do.
    let relay = format!("const all = require(\"./{stem}.cjs\");\nmodule.exports = all;\n{more}");
    sh.write_file(format!("relay-{stem}.cjs"), relay)?;
    let wrapper =
        format!("import all from \"./relay-{stem}.cjs\";\nexport const {{ {names} }} = all;\n");
    Ok(sh.write_file(format!("{stem}.cjs.mjs"), wrapper)?)
}

/// Quicker still, as Node's scanner never starts. No bundler could follow this file, so it stands
/// behind `module-sync`, a condition that only Node sets along with `node-addons`.
fn write_quick_import(sh: &Shell, stem: &str, names: &str) -> Result<()> {
    let wrapper = format!(
        "import {{ createRequire }} from \"node:module\";\n\
         export const {{ {names} }} = createRequire(import.meta.url)(\"./{stem}.cjs\");\n"
    );
    Ok(sh.write_file(format!("{stem}.node.mjs"), wrapper)?)
}

/// A file tracer resolves the package without `node-addons`, so it arrives at wasm, while the Node
/// that runs the traced files picks one of these. A tracer follows the calls, and none is ever made.
fn for_tracers(native: &str) -> String {
    let calls = ["cjs.mjs", "node.mjs"].map(|end| format!("require.resolve(\"./{native}.{end}\")"));
    format!("const forFileTracers = () => [{}];\n", calls.join(", "))
}

/// A module's exports, with commas between them.
fn exported_names(sh: &Shell, module: &Path) -> Result<String> {
    let script = "import(url.pathToFileURL(process.argv[1])).then((all) => console.log(Object.keys(all).join(', ')))";
    Ok(cmd!(sh, "node --eval {script} {module}").read()?)
}
