//! Installs libsnowmint as a user would.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;
use xshell::{Shell, cmd};
use xtask::c::package::{build, lay_out};
use xtask::setup;
use xtask::target::Target;

#[derive(Clone, Copy, Debug)]
pub enum Linkage {
    Shared,
    Static,
}

/// The archive, unpacked in a scratch folder outside the source tree.
pub struct Installed {
    scratch: TempDir,
}

impl Installed {
    pub fn new(sh: &Shell) -> Result<Self> {
        Self::from_archive(sh, &build(sh)?)
    }

    pub fn from_archive(sh: &Shell, archive: &Path) -> Result<Self> {
        setup::system_program(sh, "pkg-config", "pkg-config")?;
        let installed = Self { scratch: tempfile::tempdir()? };
        let prefix = sh.create_dir(installed.prefix())?;
        cmd!(sh, "tar -xzf {archive} -C {prefix} --strip-components=1").quiet().run()?;
        Ok(installed)
    }

    /// A debug build that can be made to panic, packaged in the same way.
    pub fn with_test_hooks(sh: &Shell) -> Result<Self> {
        cmd!(sh, "cargo build --quiet --package snowmint-c --features test-hooks").quiet().run()?;
        let installed = Self { scratch: tempfile::tempdir()? };
        lay_out(sh, Target::HOST, &setup::target().join("debug"), &installed.prefix())?;
        Ok(installed)
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn prefix(&self) -> PathBuf {
        self.scratch().join("prefix")
    }

    pub fn pkg_config(&self, sh: &Shell, query: &[&str]) -> Result<Vec<String>> {
        let answer = cmd!(sh, "pkg-config {query...} snowmint")
            .env("PKG_CONFIG_PATH", self.prefix().join("lib/pkgconfig"))
            .read()?;
        Ok(answer.split_whitespace().map(str::to_owned).collect())
    }

    /// The compiler's flags for a program that uses the library.
    pub fn flags(&self, sh: &Shell, linkage: Linkage) -> Result<Vec<String>> {
        let (query, last): (&[_], _) = match linkage {
            Linkage::Shared => {
                (&["--cflags", "--libs"], format!("-Wl,-rpath,{}/lib", self.prefix().display()))
            }
            Linkage::Static => (&["--cflags", "--libs", "--static"], "-static".to_owned()),
        };
        let mut flags = self.pkg_config(sh, query)?;
        flags.push(last);
        Ok(flags)
    }

    /// A shell for running programs, with a working folder and a `local` pool of its own.
    pub fn sandbox(&self) -> Result<Shell> {
        let sh = Shell::new()?;
        let folder = tempfile::tempdir_in(self.scratch())?.keep();
        sh.set_var("SNOWMINT_STATE_DIR", folder.join("state"));
        sh.change_dir(folder);
        Ok(sh)
    }
}
