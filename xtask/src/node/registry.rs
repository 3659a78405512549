//! The packages for a registry: one for each platform's addon, and a `snowmint` that holds no addon
//! and lists those as optional dependencies.
//!
//! The stand-alone tarball lists none. npm would look each name up, and install whatever a stranger
//! had published under it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use super::platform::Platform;
use super::{addons, npm, package};
use crate::setup::{VERSION, dist, root};

/// One scope holds the names of all platforms, so whoever owns it also owns those yet to come.
const SCOPE: &str = "@snowmint/";

/// Begins the name of an addon's tarball, which the manual's `snowmint-*.tgz` must not match.
const TARBALL_PREFIX: &str = concat!("snowmint_node-", env!("CARGO_PKG_VERSION"), "-");

/// The version is in the name, so that an addon of another release is never found.
const ADDON_FILE: &str = concat!("snowmint-", env!("CARGO_PKG_VERSION"), ".node");

/// Packs the library `addon` as the npm package of `platform`, such as `linux-arm64-musl`, and
/// returns `dist/snowmint_node-VERSION-TARGET.tgz`.
pub fn pack_addon(sh: &Shell, addon: &Path, platform: &str, target: &str) -> Result<PathBuf> {
    pack_addon_into(sh, addon, platform, target, &dist())
}

/// As [`pack_addon`], into another folder.
pub fn pack_addon_into(
    sh: &Shell,
    addon: &Path,
    platform: &str,
    target: &str,
    folder: &Path,
) -> Result<PathBuf> {
    let platform: Platform = platform.parse()?;
    let main: Value = serde_json::from_str(&sh.read_file(root().join("package.json"))?)?;
    let mut manifest = json!({
        "name": package_name(&platform),
        "version": VERSION,
        "description": format!("The native addon of snowmint for {platform}. Install snowmint instead."),
        "license": main["license"],
        "engines": main["engines"],
        "main": ADDON_FILE,
        "os": [platform.system],
        "cpu": [platform.processor],
        "publishConfig": { "access": "public" },
        // Yarn would keep the package in a zip file, from which no addon can be loaded.
        "preferUnplugged": true,
    });
    if let Some(library) = platform.c_library() {
        manifest["libc"] = json!([library]);
    }
    let stage = sh.create_temp_dir()?;
    sh.write_file(stage.path().join("package.json"), format!("{manifest:#}\n"))?;
    sh.copy_file(addon, stage.path().join(ADDON_FILE))?;
    for licence in package::LICENCES {
        sh.copy_file(root().join(licence), stage.path())?;
    }
    let tarball = folder.join(format!("{TARBALL_PREFIX}{target}.tgz"));
    npm::pack(sh, stage.path(), &tarball)?;
    Ok(tarball)
}

/// Writes `registry/snowmint-VERSION.tgz` below `folder`, if that holds any addon's package.
/// It depends on exactly those, so publish them first.
pub fn pack_for_registry(sh: &Shell, folder: &Path) -> Result<Option<PathBuf>> {
    let tarball = folder.join(format!("registry/snowmint-{VERSION}.tgz"));
    sh.remove_path(&tarball)?;
    let platforms = packed_platforms(sh, folder)?;
    if platforms.is_empty() {
        return Ok(None);
    }
    let names = platforms.iter().map(|platform| (package_name(platform), VERSION));
    let stage = package::stage(sh, &json!({ "optionalDependencies": Value::from_iter(names) }))?;
    let rows = platforms.into_iter().map(|platform| {
        let file = format!("{}/{ADDON_FILE}", package_name(&platform));
        (platform, file)
    });
    addons::keep_only(sh, &rows.collect(), &stage.path().join(package::FILES))?;
    npm::pack(sh, stage.path(), &tarball)?;
    Ok(Some(tarball))
}

fn package_name(platform: &Platform) -> String {
    format!("{SCOPE}{platform}")
}

fn packed_platforms(sh: &Shell, folder: &Path) -> Result<Vec<Platform>> {
    // GNU tar would take the drive letter of a whole path for a host.
    let _inside = sh.push_dir(folder);
    let names = sh.read_dir(".")?.into_iter().map(|file| addons::name_of(&file));
    let platform_in = |tarball: String| -> Result<Platform> {
        let manifest = cmd!(sh, "tar -xzOf {tarball} package/package.json").read()?;
        let manifest: Value = serde_json::from_str(&manifest)?;
        let name = manifest["name"].as_str().and_then(|name| name.strip_prefix(SCOPE));
        name.with_context(|| format!("{tarball} is not an addon's package"))?.parse()
    };
    let is_addon = |name: &String| name.starts_with(TARBALL_PREFIX) && name.ends_with(".tgz");
    names.filter(is_addon).map(platform_in).collect()
}
