//! Tests and measures the packed npm package.

use anyhow::{Result, bail};
use xshell::Shell;

use crate::tally::Tally;

pub fn test(_: &Shell, _: &mut Tally) -> Result<()> {
    bail!("not written yet")
}

pub fn bench(_: &Shell) -> Result<String> {
    bail!("not written yet")
}
