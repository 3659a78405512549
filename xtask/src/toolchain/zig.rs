//! Zig's C compiler, which links for any Linux and any version of glibc. It comes from PyPI,
//! with cargo-zigbuild, which adapts rustc's linker flags to it.

use std::path::PathBuf;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::python::Venv;
use crate::setup;
use crate::target::{System, Target};

/// That of RHEL 7, and the oldest that Rust supports.
pub const OLDEST_GLIBC: &str = "2.17";

/// Scripts that take the arguments of `cc` and of `ar`.
pub struct Zig {
    pub compiler: PathBuf,
    pub archiver: PathBuf,
}

impl Zig {
    pub fn find(sh: &Shell, target: Target) -> Result<Self> {
        let tools = Venv::tools(sh)?;
        setup::once("zig", || tools.install_groups(sh, &["zig"]))?;
        let library = match target.system {
            System::Musl => "musl".to_owned(),
            _ => format!("gnu.{OLDEST_GLIBC}"),
        };
        let name = format!("{}-linux-{library}", target.processor);
        // Zig's own default would trap on undefined behaviour, and link a runtime to report it.
        let flags = format!("-fno-sanitize=all -target {name}");
        Ok(Self {
            compiler: write_script(sh, &tools, &format!("{name}-gcc"), &format!("cc -- {flags}"))?,
            archiver: write_script(sh, &tools, "ar", "ar --")?,
        })
    }
}

/// Writes the script beside the tools, which it finds from its own path.
fn write_script(sh: &Shell, tools: &Venv, name: &str, arguments: &str) -> Result<PathBuf> {
    let script = tools.program(&format!("zig-{name}"));
    let text = format!(
        "#!/bin/sh\nexport CARGO_ZIGBUILD_PYTHON_PATH=\"${{0%/*}}/python\"\n\
         exec \"${{0%/*}}/cargo-zigbuild\" zig {arguments} \"$@\"\n"
    );
    let _lock = setup::lock("zig-scripts")?;
    if sh.read_file(&script).ok().as_ref() != Some(&text) {
        sh.write_file(&script, text)?;
        cmd!(sh, "chmod +x {script}").quiet().run()?;
    }
    Ok(script)
}
