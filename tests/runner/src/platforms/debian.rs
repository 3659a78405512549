//! Fetches from Debian what cannot be installed here. apt gets lists of its own, so that the system
//! stays as it is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use xshell::{Shell, cmd};
use xtask::c::files_in;
use xtask::target::Target;

use super::machine::folder;

/// The root below which `packages` of the release `suite` are unpacked, without what they depend on.
pub fn binaries(sh: &Shell, suite: &str, target: Target, packages: &[&str]) -> Result<PathBuf> {
    let processor = if target.processor == "aarch64" { "arm64" } else { "amd64" };
    unpacked(sh, &format!("{suite}-{processor}-{}", packages.join("-")), |into| {
        let settings =
            ["Architecture", "Architectures"].map(|it| format!("-oAPT::{it}={processor}"));
        let (list, action) =
            (format!("Types: deb\nSuites: {suite}"), [&["download"], packages].concat());
        let downloads = download(sh, &list, &settings, &action)?;
        for package in files_in(sh, downloads.path(), &["deb"])? {
            cmd!(sh, "dpkg-deb --extract {package} {into}").quiet().run()?;
        }
        Ok(())
    })
}

/// The folder of the sources that Debian builds `package` from, without Debian's changes.
pub fn sources(sh: &Shell, package: &str) -> Result<PathBuf> {
    unpacked(sh, &format!("{package}-sources"), |into| {
        let list = "Types: deb-src\nSuites: bookworm";
        let downloads = download(sh, list, &[], &["source", "--tar-only", package])?;
        let mut files = sh.read_dir(downloads.path())?.into_iter();
        let archive = files.find(|file| file.to_string_lossy().contains(".orig.tar."));
        let archive = archive.context("apt fetched no sources")?;
        Ok(cmd!(sh, "tar -xf {archive} -C {into} --strip-components=1").quiet().run()?)
    })
}

/// The folder `name`, which `fill` writes on first use. A half-written one is never taken.
fn unpacked(sh: &Shell, name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let (done, partial) = (folder().join(name), folder().join("partial"));
    if !done.exists() {
        sh.remove_path(&partial)?;
        fill(&sh.create_dir(&partial)?)?;
        std::fs::rename(partial, &done)?;
    }
    Ok(done)
}

/// `list` is the start of an entry in apt's sources. The mirror is the one that this machine uses.
fn download(sh: &Shell, list: &str, settings: &[String], action: &[&str]) -> Result<TempDir> {
    let system = sh.read_file("/etc/apt/sources.list.d/debian.sources")?;
    let field = |name| system.lines().find(|line| line.starts_with(name)).context(name);
    let (downloads, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let (_inside, state) = (sh.push_dir(downloads.path()), state.path());
    let entry = [list, "Components: main", field("URIs:")?, field("Signed-By:")?, ""].join("\n");
    sh.write_file(state.join("sources/debian.sources"), entry)?;
    sh.create_dir(state.join("lists"))?;
    let folders = [("Etc::SourceParts", "sources"), ("State::Lists", "lists"), ("Cache", "")];
    for action in [&["update"], action] {
        cmd!(sh, "apt-get -qq -oDebug::NoLocking=true -oDir::State::Status=/dev/null")
            .args(
                folders.map(|(setting, folder)| {
                    format!("-oDir::{setting}={}/{folder}", state.display())
                }),
            )
            .args(settings)
            .args(action)
            .quiet()
            .run()?;
    }
    Ok(downloads)
}
