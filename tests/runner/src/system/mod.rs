//! The tests that belong to no one language: real programs, side by side, on real servers.

pub mod demo;
pub mod faults;
pub mod ledger;
pub mod locality;
pub mod minter;
pub mod service;
pub mod stores;

use anyhow::Result;
use snowmint_store_tests::Program;
use xshell::Shell;
use xtask::setup;

/// Installs what is missing, where it can. The error gives the install line of the rest.
pub fn install(sh: &Shell, programs: &[Program]) -> Result<()> {
    let missing = programs.iter().filter(|program| program.find().is_err());
    let mut packages: Vec<_> = missing.map(|program| program.package).collect();
    packages.dedup();
    setup::try_install(sh, &packages)?;
    programs.iter().try_for_each(|program| program.find().map(drop))
}
