//! The peak memory of another process.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use xtask::setup;

pub fn streaming_peak_kb(cli: &Path, count: usize) -> Result<u64> {
    setup::progress(&format!("streaming {count} IDs from the command line"));
    let state = tempfile::tempdir()?;
    let mut new = Command::new(cli);
    new.args(["new", "-n", &count.to_string()]).env_clear().env("SNOWMINT_STATE_DIR", state.path());
    peak_kb(&mut new, count)
}

pub fn table_peak_kb(cli: &Path, rows: usize) -> Result<u64> {
    setup::progress(&format!("decoding a table of {rows} rows on the command line"));
    let table = tempfile::NamedTempFile::new()?;
    let mut text = BufWriter::new(&table);
    writeln!(text, "name,id")?;
    (0..rows).try_for_each(|row| writeln!(text, "Ada,{row}"))?;
    text.flush()?;
    let mut decode = Command::new(cli);
    decode.args(["decode", "--column", "id", "--input"]).arg(table.path()).env_clear();
    peak_kb(&mut decode, rows + 1)
}

/// Samples the kernel's high-water mark while the command prints `count` lines. `getrusage` would
/// not do: a child's figure there starts from its parent's.
fn peak_kb(command: &mut Command, count: usize) -> Result<u64> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut output = BufReader::new(child.stdout.take().context("the output is piped")?);
    let (mut lines, mut peak_kb) = (0, None);
    while output.skip_until(b'\n')? > 0 {
        if lines % 100_000 == 0 {
            peak_kb = high_water_kb(child.id()).or(peak_kb);
        }
        lines += 1;
    }
    let status = child.wait()?;
    ensure!(status.success() && lines == count, "it ended with {status} after {lines} lines");
    peak_kb.context("measuring memory needs Linux's /proc")
}

pub fn high_water_kb(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.trim_end_matches("kB").trim().parse().ok()
}
