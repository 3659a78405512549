//! Wine, with a Windows of its own below `target/`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use xshell::{Cmd, Shell, cmd};
use xtask::setup::{self, progress};
use xtask::target::Target;

use super::machine::{Machine, folder};

/// That of the packages, which `Toolchain` installs.
const COMPILER: &str = "x86_64-w64-mingw32-gcc";

/// No installer of .NET or of a browser may start, and nothing goes into the user's menus.
const LEFT_OUT: &str = "mscoree,mshtml,winemenubuilder.exe=d";

/// Its processes end when it is dropped.
pub struct Wine {
    /// What it starts is the Windows program itself, so a kill reaches that.
    pub machine: Machine,
    prefix: PathBuf,
}

impl Wine {
    pub fn start(sh: &Shell) -> Result<Self> {
        setup::system_program(sh, "wine", "wine")?;
        let prefix = sh.create_dir(folder().join("wine"))?;
        let start = format!(
            "env WINEPREFIX='{}' WINEDEBUG=-all WINEDLLOVERRIDES='{LEFT_OUT}' wine",
            prefix.display()
        );
        let machine = Machine::with_launcher(sh, "Wine", Target::WINDOWS_GNU, &start)?;
        let (wine, ready) = (Self { machine, prefix }, "ready");
        if !wine.prefix.join(ready).exists() {
            progress("setting up Wine");
            // Node refuses the Windows 7 that Wine 8 claims to be.
            wine.machine.cmd(sh, "winecfg".as_ref()).args(["-v", "win10"]).run()?;
            let library = wine.prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
            if !library.exists() {
                let source = "tests/c/windows/process_prng.c";
                compiler(sh).args(["-shared", source, "-o"]).arg(library).run()?;
            }
            sh.write_file(wine.prefix.join(ready), "")?;
        }
        Ok(wine)
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        // It ends only the processes of our prefix.
        let _ = Command::new("wineserver").arg("-k").env("WINEPREFIX", &self.prefix).status();
    }
}

pub fn compiler(sh: &Shell) -> Cmd<'_> {
    cmd!(sh, "{COMPILER} -std=c99 -O2 -Wall -Wextra -Werror").quiet()
}
