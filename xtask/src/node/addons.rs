//! Puts the addon of each platform into the package, with the table that finds them.

use std::collections::BTreeMap;
use std::env::consts;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::Shell;

/// Names a folder of addons that were built elsewhere, each as `snowmint.PLATFORM.node`.
pub const PREBUILT: &str = "SNOWMINT_PREBUILT_ADDONS";

pub const TABLE: &str = "addons.cjs";

/// The file of the addon that this machine builds.
pub fn own_file_name() -> String {
    let system = match consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        same => same,
    };
    let processor = match consts::ARCH {
        "x86_64" => "x64",
        "x86" => "ia32",
        "aarch64" => "arm64",
        "powerpc64" => "ppc64",
        "loongarch64" => "loong64",
        same => same,
    };
    let library = if cfg!(target_env = "musl") { "-musl" } else { "" };
    format!("snowmint.{system}-{processor}{library}.node")
}

/// Makes `out` hold `own`, the prebuilt addons and no other. Touches nothing that is up to date.
pub fn install(sh: &Shell, own: &Path, prebuilt: Option<&Path>, out: &Path) -> Result<()> {
    let mut addons = BTreeMap::from([(own_file_name(), own.to_owned())]);
    if let Some(folder) = prebuilt {
        addons.extend(sh.read_dir(folder)?.into_iter().map(|file| (name_of(&file), file)));
    }
    // Each `require` is literal, so that the file tracers of serverless platforms see it.
    let mut table = String::from("module.exports = {\n");
    for (name, source) in &addons {
        let platform = platform_of(name).with_context(|| {
            format!("{PREBUILT} holds {name:?}; name each file like snowmint.darwin-arm64.node")
        })?;
        table += &format!("  \"{platform}\": () => require(\"./{name}\"),\n");
        replace(sh, out.join(name), &sh.read_binary_file(source)?)?;
    }
    for file in sh.read_dir(out)? {
        let name = name_of(&file);
        if platform_of(&name).is_some() && !addons.contains_key(&name) {
            sh.remove_path(file)?;
        }
    }
    replace(sh, out.join(TABLE), (table + "};\n").as_bytes())
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Node's `process.platform` and `process.arch`, and `musl` where that is the C library.
fn platform_of(file_name: &str) -> Option<&str> {
    let platform = file_name.strip_prefix("snowmint.")?.strip_suffix(".node")?;
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    let (system, processor) = platform.strip_suffix("-musl").unwrap_or(platform).split_once('-')?;
    (is_word(system) && is_word(processor)).then_some(platform)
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
        assert!(sh.read_file(out.join(TABLE))?.contains(r#""aix-ppc64": () => require("#));

        install(&sh, &own, None, &out)?;
        assert_eq!(sh.read_file(out.join(&own_name))?, "built here");
        assert!(!out.join(foreign).exists() && !sh.read_file(out.join(TABLE))?.contains("aix"));
        Ok(())
    }

    #[test]
    fn only_a_name_that_node_would_look_for_is_an_addon() {
        assert!(platform_of(&own_file_name()).is_some());
        assert_eq!(platform_of("snowmint.linux-x64-musl.node"), Some("linux-x64-musl"));
        for name in ["snowmint.node", "snowmint.linux-x64-gnu.node", "snowmint.linux-x86_64.node"] {
            assert_eq!(platform_of(name), None, "{name}");
        }
    }
}
