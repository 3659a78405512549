//! The entry `snowmint/drizzle`. It imports the main entry as any program does, and has no engine.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::npm::{tool, tools};
use crate::setup::root;

const SOURCE: &str = "bindings-js/src/drizzle.ts";

/// Comes after the main entry's declarations are written.
pub fn write(sh: &Shell, out: &Path) -> Result<()> {
    let esbuild = tool(sh, "esbuild")?;
    for (format, file) in [("cjs", "drizzle.cjs"), ("esm", "drizzle.mjs")] {
        cmd!(sh, "{esbuild} {SOURCE} --format={format} --outfile={out}/{file}")
            .args(["--target=es2022", "--log-level=warning"])
            .quiet()
            .run()?;
    }
    write_types(sh, &out.join("types"))
}

/// Checks a copy of the source beside the tools, where the compiler finds Drizzle.
fn write_types(sh: &Shell, types: &Path) -> Result<()> {
    let (tsc, project) = (tool(sh, "tsc")?, sh.create_dir(tools(sh)?.join("drizzle"))?);
    sh.copy_file(SOURCE, &project)?;
    let (base, main_entry) = (root().join("tsconfig.json"), types.join("index.d.ts"));
    let paths = format!(r#"{{ "paths": {{ "snowmint": [{main_entry:?}] }} }}"#);
    let settings =
        format!(r#"{{ "extends": {base:?}, "include": ["*"], "compilerOptions": {paths} }}"#);
    sh.write_file(project.join("tsconfig.json"), settings)?;
    // Drizzle's own declarations name drivers that are not installed.
    cmd!(sh, "{tsc} --project {project} --rootDir {project} --skipLibCheck --outDir {types}")
        .quiet()
        .run()?;
    // Not a re-export: Drizzle's types for `import` and for `require` do not fit each other.
    Ok(sh.copy_file(types.join("drizzle.d.ts"), types.join("drizzle.d.mts"))?)
}
