//! The platforms that cannot be run here: they are only compiled.
//! `docs/platforms.md` says the same in words.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};
use xtask::setup::{self, progress};

use crate::tally::Tally;

struct Platform {
    target: &'static str,
    /// A program and its Debian packages. TLS comes from `ring`, which is partly in C.
    c_compiler: Option<(&'static str, &'static [&'static str])>,
}

const PLATFORMS: [Platform; 5] = [
    Platform {
        target: "aarch64-unknown-linux-gnu",
        c_compiler: Some((
            "aarch64-linux-gnu-gcc",
            &["gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"],
        )),
    },
    Platform {
        target: "x86_64-pc-windows-gnu",
        c_compiler: Some(("x86_64-w64-mingw32-gcc", &["gcc-mingw-w64-x86-64-win32"])),
    },
    Platform { target: "x86_64-pc-windows-msvc", c_compiler: None },
    Platform { target: "aarch64-apple-darwin", c_compiler: None },
    Platform { target: "x86_64-apple-darwin", c_compiler: None },
];

pub fn check(sh: &Shell, tally: &mut Tally) {
    for platform in &PLATFORMS {
        let name = format!("compiling for {}", platform.target);
        progress(&name);
        if tally.or_skip(&name, platform.install(sh)).is_some() {
            tally.check(&name, platform.check(sh));
        }
    }
}

impl Platform {
    fn install(&self, sh: &Shell) -> Result<()> {
        if let Some((program, packages)) = self.c_compiler
            && setup::find_program(program).is_none()
        {
            setup::try_install(sh, packages)?;
            let line = format!("sudo apt-get install {}", packages.join(" "));
            setup::find_program(program).context(format!("`{program}` is missing; run: {line}"))?;
        }
        setup::rust_target(sh, self.target)
    }

    fn check(&self, sh: &Shell) -> Result<()> {
        let target = self.target;
        let packages: &[_] = match self.c_compiler {
            Some(_) => &["-psnowmint", "-psnowmint-cli", "-psnowmint-c", "-psnowmint-uniffi"],
            None => &["-psnowmint"],
        };
        Ok(cmd!(sh, "cargo clippy --locked --target {target} {packages...} -- -D warnings")
            .run()?)
    }
}
