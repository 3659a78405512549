//! Assembles the npm package in `dist/npm`, where the root `package.json` points, and packs it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::{bundle, engines};
use crate::setup::{VERSION, dist, progress, root, target};

/// The folder whose `node_modules` has the `devDependencies`.
pub fn tools(sh: &Shell) -> Result<PathBuf> {
    let folder = sh.create_dir(target().join("node-tools"))?;
    let _turn = take_turn("node-tools")?;
    let lock_file = root().join("package-lock.json");
    if is_stale(&folder.join("node_modules/.package-lock.json"), &[&lock_file])? {
        progress("installing the JavaScript tools");
        sh.copy_file(&lock_file, &folder)?;
        sh.write_file(folder.join("package.json"), manifest_without(sh, &["scripts"])?)?;
        let _inside = sh.push_dir(&folder);
        let flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
        cmd!(sh, "npm ci {flags...}").quiet().ignore_stdout().run()?;
    }
    Ok(folder)
}

pub fn tool(sh: &Shell, name: &str) -> Result<PathBuf> {
    Ok(tools(sh)?.join("node_modules/.bin").join(name))
}

/// Builds the package's files, and returns their folder.
pub fn assemble(sh: &Shell) -> Result<PathBuf> {
    let addon = engines::addon(sh)?;
    let [full, small] = engines::wasm_modules(sh)?;
    let (esbuild, tsc) = (tool(sh, "esbuild")?, tool(sh, "tsc")?);

    let _turn = take_turn("npm-package")?;
    let out = dist().join("npm");
    let sources = ["bindings-node/js", "xtask/src/node", "package-lock.json", "tsconfig.json"];
    let sources = sources.map(|path| root().join(path));
    let inputs: Vec<_> = sources.iter().chain([&addon, &full, &small]).collect();
    // The addon is copied last, so a build that fails half-way is not taken for fresh.
    let installed_addon = out.join("snowmint.node");
    if is_stale(&installed_addon, &inputs)? {
        progress("bundling the npm package");
        sh.remove_path(&out)?;
        sh.create_dir(&out)?;
        let (full, small) = (engines::bind(&full, "snowmint")?, engines::bind(&small, "uuid")?);
        bundle::write_all(sh, &esbuild, &full, &small, &out)?;
        cmd!(sh, "{tsc} --outDir {out}/types").quiet().run()?;
        sh.copy_file(&addon, &installed_addon)?;
        File::open(&installed_addon)?.set_modified(SystemTime::now())?;
    }
    Ok(out)
}

/// Writes `dist/snowmint-VERSION.tgz`, unless it is up to date.
pub fn tarball(sh: &Shell) -> Result<PathBuf> {
    let files = assemble(sh)?;
    let _turn = take_turn("npm-package")?;
    let tarball = dist().join(format!("snowmint-{VERSION}.tgz"));
    let extras = ["package.json", "README.md", "LICENSE-APACHE", "LICENSE-MIT"];
    let extras: Vec<_> =
        extras.iter().map(|file| root().join(file)).filter(|file| file.exists()).collect();
    if is_stale(&tarball, &extras.iter().chain([&files]).collect::<Vec<_>>())? {
        // Packed from a copy: at the root, npm would run `prepare`, which is this very chore.
        let stage = sh.create_temp_dir()?;
        for file in files_under(&files)?.iter().chain(&extras) {
            let copy = stage.path().join(file.strip_prefix(root())?);
            sh.create_dir(copy.parent().context("a file has a folder")?)?;
            sh.copy_file(file, copy)?;
        }
        let manifest = manifest_without(sh, &["scripts", "devDependencies"])?;
        sh.write_file(stage.path().join("package.json"), manifest)?;
        let (_inside, dist) = (sh.push_dir(stage.path()), dist());
        cmd!(sh, "npm pack --loglevel=warn --pack-destination {dist}")
            .quiet()
            .ignore_stdout()
            .run()?;
        ensure!(tarball.exists(), "the version in package.json is not {VERSION}, as in Cargo.toml");
    }
    Ok(tarball)
}

/// Edited by Node, which keeps the order of keys. In `exports` that order is the meaning.
fn manifest_without(sh: &Shell, keys: &[&str]) -> Result<String> {
    let script = "const manifest = require('./package.json');
        for (const key of process.argv.slice(1)) delete manifest[key];
        JSON.stringify(manifest, null, 2)";
    let _at_root = sh.push_dir(root());
    Ok(cmd!(sh, "node --print {script} {keys...}").read()?)
}

/// Holds off other runs of the chores until the result is dropped.
fn take_turn(name: &str) -> Result<File> {
    let file = File::create(target().join(format!("{name}.lock")))?;
    file.lock()?;
    Ok(file)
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
