//! Stands in for a machine of another kind of Linux.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use xshell::{Cmd, Shell};
use xtask::setup;
use xtask::target::Target;

use super::debian;

pub struct Machine {
    pub name: String,
    pub target: Target,
    /// A script that runs the target's program in its arguments.
    pub launcher: PathBuf,
}

impl Machine {
    /// Runs programs under qemu, with the C library below `root`.
    pub fn emulated(sh: &Shell, name: &str, target: Target, root: &Path) -> Result<Self> {
        // Debian 12's own qemu aborts when a forked child starts a thread.
        let root_of_qemu =
            debian::binaries(sh, "bookworm-backports", Target::HOST, &["qemu-user"])?;
        let qemu = root_of_qemu.join(format!("usr/bin/qemu-{}", target.processor));
        let start = format!("'{}' -L '{}'", qemu.display(), root.display());
        Self::with_launcher(sh, name, target, &start)
    }

    /// Runs programs for x86-64 with the glibc below `root`.
    pub fn with_glibc(sh: &Shell, name: &str, root: &Path) -> Result<Self> {
        let libraries = root.join("lib64").display().to_string();
        let start = format!("'{libraries}/ld-linux-x86-64.so.2' --library-path '{libraries}'");
        Self::with_launcher(sh, name, Target::LINUX_X64, &start)
    }

    /// Runs programs as they are.
    pub fn native(sh: &Shell, name: &str, target: Target) -> Result<Self> {
        Self::with_launcher(sh, name, target, "")
    }

    /// Runs programs behind the shell's words `start`.
    pub fn with_launcher(sh: &Shell, name: &str, target: Target, start: &str) -> Result<Self> {
        let launcher = folder().join(name.replace(' ', "-"));
        // Cargo sets the variable, to this machine's own libraries.
        sh.write_file(
            &launcher,
            format!("#!/bin/sh\nunset LD_LIBRARY_PATH\nexec {start} \"$@\"\n"),
        )?;
        fs::set_permissions(&launcher, Permissions::from_mode(0o755))?;
        Ok(Self { name: name.to_owned(), target, launcher })
    }

    pub fn cmd<'a>(&self, sh: &'a Shell, program: &Path) -> Cmd<'a> {
        sh.cmd(&self.launcher).arg(program).quiet()
    }

    pub fn command(&self, program: &Path, arguments: &[&Path]) -> Command {
        let mut command = Command::new(&self.launcher);
        command.arg(program).args(arguments);
        command
    }
}

/// Where the other systems' files are kept.
pub fn folder() -> PathBuf {
    setup::target().join("platforms")
}
