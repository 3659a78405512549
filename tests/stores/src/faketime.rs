//! A wall clock that a test can set while its server runs, through libfaketime.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::Program;
use crate::process::run;
use crate::site::Site;

const FILE: &str = "clock";

/// `time` is an offset such as `-1h`, or a date and time at which the clock stands still.
pub(crate) fn set(site: &Site, time: &str) -> Result<()> {
    // In one step, since the server reads the file at each call.
    fs::write(site.file("next-clock"), time)?;
    Ok(fs::rename(site.file("next-clock"), site.file(FILE))?)
}

pub(crate) fn preload(server: &mut Command, site: &Site) -> Result<()> {
    if !fs::exists(site.file(FILE))? {
        set(site, "+0")?;
    }
    let library =
        run(Program::FAKETIME.command()?.args(["-f", "+0", "printenv", "LD_PRELOAD"]), "")?;
    server.env("LD_PRELOAD", library.trim()).env("FAKETIME_TIMESTAMP_FILE", site.file(FILE));
    let switches = ["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"];
    server.envs(switches.map(|name| (name, "1"))).env("TZ", "UTC");
    Ok(())
}

/// Removes what the library would leave behind if its process is killed. That process may still run.
pub fn tidy_after_faketime(process: u32) {
    for name in ["faketime_shm", "sem.faketime_sem"] {
        let _ = fs::remove_file(format!("/dev/shm/{name}_{process}"));
    }
}
