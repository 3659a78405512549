//! The peak memory of another process.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xtask::setup;

/// Samples the kernel's high-water mark while the command runs. `getrusage` would not do:
/// a child's figure there starts from its parent's.
pub fn streaming_peak_kb(cli: &Path, count: usize) -> Result<u64> {
    setup::progress(&format!("streaming {count} IDs from the command line"));
    let state = tempfile::tempdir()?;
    let mut new = Command::new(cli);
    new.args(["new", "-n", &count.to_string()]).env_clear().env("SNOWMINT_STATE_DIR", state.path());
    let mut child = new.stdout(Stdio::piped()).spawn()?;
    let mut output = BufReader::new(child.stdout.take().context("the output is piped")?);
    let (mut lines, mut peak_kb) = (0, None);
    while output.skip_until(b'\n')? > 0 {
        if lines % 100_000 == 0 {
            peak_kb = high_water_kb(child.id()).or(peak_kb);
        }
        lines += 1;
    }
    let status = child.wait()?;
    ensure!(status.success() && lines == count, "`new` ended with {status} after {lines} IDs");
    peak_kb.context("measuring memory needs Linux's /proc")
}

pub fn high_water_kb(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.trim_end_matches("kB").trim().parse().ok()
}
