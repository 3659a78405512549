//! Assembles the npm package in `dist/npm`, where the root `package.json` points, and packs it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use xshell::{Shell, TempDir, cmd};

use super::npm::{pack, take_turn, tool};
use super::translation::translate;
use super::{addons, bundle, drizzle, engines};
use crate::setup::{VERSION, dist, progress, root};

/// The package's own files, below its root.
pub const FILES: &str = "dist/npm";

pub const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

/// Builds the package's files, and returns their folder.
pub fn assemble(sh: &Shell) -> Result<PathBuf> {
    let addon = crate::addon::build(sh, crate::target::Target::HOST)?;
    let [full, small] = engines::wasm_modules(sh)?;
    let (esbuild, tsc) = (tool(sh, "esbuild")?, tool(sh, "tsc")?);

    let _turn = take_turn("npm-package")?;
    let out = root().join(FILES);
    let sources = ["bindings-js/src", "xtask/src/node", "package-lock.json", "tsconfig.json"];
    let sources = sources.map(|path| root().join(path));
    let inputs: Vec<_> = sources.iter().chain([&full, &small]).collect();
    // The table is written last, so a build that fails half-way is not taken for fresh.
    if is_stale(&out.join(addons::TABLE), &inputs)? {
        progress("bundling the npm package");
        sh.remove_path(&out)?;
        sh.create_dir(&out)?;
        let modules = bundle::Modules {
            full: engines::bind(sh, &full, "snowmint")?,
            small: engines::shrink(sh, engines::bind(sh, &small, "uuid")?)?,
            translated: translate(sh, &small)?,
        };
        bundle::write_all(sh, &esbuild, &modules, &out)?;
        bundle::write_types(sh, &tsc, &out.join("types"))?;
        drizzle::write(sh, &out)?;
    }
    let prebuilt = std::env::var_os(addons::PREBUILT).map(PathBuf::from);
    addons::install(sh, &addon, prebuilt.as_deref(), &out)?;
    Ok(out)
}

/// Writes the stand-alone `dist/snowmint-VERSION.tgz`, unless it is up to date.
pub fn tarball(sh: &Shell) -> Result<PathBuf> {
    assemble(sh)?;
    let _turn = take_turn("npm-package")?;
    let tarball = dist().join(format!("snowmint-{VERSION}.tgz"));
    if is_stale(&tarball, &contents().iter().collect::<Vec<_>>())? {
        pack(sh, stage(sh, &json!({}))?.path(), &tarball)?;
    }
    Ok(tarball)
}

/// A copy of the assembled package, with `fields` added to its manifest. At the root, `npm pack`
/// would run `prepare`, which is this very chore.
pub fn stage(sh: &Shell, fields: &Value) -> Result<TempDir> {
    let stage = sh.create_temp_dir()?;
    for path in contents() {
        for file in files_under(&path)? {
            let copy = stage.path().join(file.strip_prefix(root())?);
            sh.create_dir(copy.parent().context("a file has a folder")?)?;
            sh.copy_file(file, copy)?;
        }
    }
    sh.write_file(stage.path().join("package.json"), shipped_manifest(sh, fields)?)?;
    Ok(stage)
}

fn contents() -> Vec<PathBuf> {
    let paths = [FILES, "package.json", "README.md"].into_iter().chain(LICENCES);
    paths.map(|path| root().join(path)).filter(|path| path.exists()).collect()
}

/// Edited by Node, which keeps the order of keys. In `exports` that order is the meaning.
fn shipped_manifest(sh: &Shell, fields: &Value) -> Result<String> {
    let script = "const { scripts, devDependencies, ...shipped } = require('./package.json');
        JSON.stringify({ ...shipped, ...JSON.parse(process.argv[1]) }, null, 2)";
    let (_at_root, fields) = (sh.push_dir(root()), fields.to_string());
    Ok(cmd!(sh, "node --print {script} {fields}").read()?)
}

fn is_stale(output: &Path, inputs: &[&PathBuf]) -> Result<bool> {
    let Ok(built) = fs::metadata(output) else { return Ok(true) };
    for input in inputs {
        for file in files_under(input)? {
            if fs::metadata(file)?.modified()? > built.modified()? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn files_under(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        files.extend(files_under(&entry?.path())?);
    }
    Ok(files)
}
