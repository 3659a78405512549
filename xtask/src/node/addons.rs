//! Puts the addon of each platform into the package, with the table that finds them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::Shell;

use super::platform::Platform;

/// Names a folder of addons that were built elsewhere, each as `snowmint.PLATFORM.node`.
pub const PREBUILT: &str = "SNOWMINT_PREBUILT_ADDONS";

pub const TABLE: &str = "addons.cjs";

/// The file of the addon that this machine builds.
pub fn own_file_name() -> String {
    file_name(&Platform::own())
}

/// Makes `out` hold `own`, the prebuilt addons and no other. Touches nothing that is up to date.
pub fn install(sh: &Shell, own: &Path, prebuilt: Option<&Path>, out: &Path) -> Result<()> {
    let mut addons = BTreeMap::from([(Platform::own(), own.to_owned())]);
    for file in prebuilt.map(|folder| sh.read_dir(folder)).transpose()?.unwrap_or_default() {
        let platform = platform_of(&file).with_context(|| {
            format!("{PREBUILT} holds {file:?}; name each file like snowmint.darwin-arm64.node")
        })?;
        addons.insert(platform, file);
    }
    let mut rows = BTreeMap::new();
    for (platform, source) in addons {
        let name = file_name(&platform);
        replace(sh, out.join(&name), &sh.read_binary_file(source)?)?;
        rows.insert(platform, format!("./{name}"));
    }
    keep_only(sh, &rows, out)
}

/// Writes the table of what to `require` on each platform, and removes every other addon.
pub(super) fn keep_only(sh: &Shell, rows: &BTreeMap<Platform, String>, out: &Path) -> Result<()> {
    for file in sh.read_dir(out)? {
        let is_listed = || rows.values().any(|row| *row == format!("./{}", name_of(&file)));
        if platform_of(&file).is_some() && !is_listed() {
            sh.remove_path(file)?;
        }
    }
    // Each `require` is literal, so that the file tracers of serverless platforms see it. Only
    // inside a `try` do they and the bundlers accept that another platform's package is missing.
    let mut table = String::from("module.exports = {\n");
    for (platform, file) in rows {
        let load =
            format!("try {{ return require(\"{file}\"); }} catch (error) {{ throw error; }}");
        table += &format!("  \"{platform}\"() {{ {load} }},\n");
    }
    replace(sh, out.join(TABLE), (table + "};\n").as_bytes())
}

pub(super) fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn file_name(platform: &Platform) -> String {
    format!("snowmint.{platform}.node")
}

fn platform_of(file: &Path) -> Option<Platform> {
    name_of(file).strip_prefix("snowmint.")?.strip_suffix(".node")?.parse().ok()
}

fn replace(sh: &Shell, file: PathBuf, contents: &[u8]) -> Result<()> {
    if !fs::read(&file).is_ok_and(|present| present == contents) {
        // Not overwritten: a process that has loaded the old addon would crash.
        sh.remove_path(&file)?;
        sh.write_file(file, contents)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_holds_the_prebuilt_addons_of_its_own_build_only() -> Result<()> {
        let (sh, folder) = (Shell::new()?, tempfile::tempdir()?);
        let [own, prebuilt, out] = ["own", "prebuilt", "out"].map(|name| folder.path().join(name));
        let (foreign, own_name) = ("snowmint.aix-ppc64.node", own_file_name());
        sh.write_file(&own, "built here")?;
        sh.write_file(prebuilt.join(foreign), "foreign")?;
        sh.write_file(prebuilt.join(&own_name), "built for older systems")?;

        install(&sh, &own, Some(&prebuilt), &out)?;
        assert_eq!(sh.read_file(out.join(foreign))?, "foreign");
        assert_eq!(sh.read_file(out.join(&own_name))?, "built for older systems");
        assert!(sh.read_file(out.join(TABLE))?.contains(&format!("require(\"./{foreign}\")")));

        install(&sh, &own, None, &out)?;
        assert_eq!(sh.read_file(out.join(&own_name))?, "built here");
        assert!(!out.join(foreign).exists() && !sh.read_file(out.join(TABLE))?.contains("aix"));
        Ok(())
    }
}
