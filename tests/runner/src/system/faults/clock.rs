//! Wrong wall clocks, from libfaketime.

use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use xshell::{Shell, cmd};
use xtask::setup;

pub struct Faketime {
    library: String,
}

impl Faketime {
    /// Only its library is used: the command would stand between a minter and its signals.
    pub fn find(sh: &Shell) -> Result<Self> {
        let faketime = setup::system_program(sh, "faketime", "faketime")?;
        Ok(Self { library: cmd!(sh, "{faketime} -f +0 printenv LD_PRELOAD").read()? })
    }

    /// Leaves the monotonic clock alone, as a wrong date does.
    pub fn shift(&self, command: &mut Command, offset_ms: i64) {
        command.env("LD_PRELOAD", &self.library);
        command.env("FAKETIME", format!("{:+.3}", offset_ms as f64 / 1000.0));
        command.envs([("FAKETIME_DONT_FAKE_MONOTONIC", "1"), ("NO_FAKE_STAT", "1")]);
    }
}

pub fn true_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}
