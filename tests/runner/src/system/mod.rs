//! The tests that belong to no one language: real programs, side by side, on real servers.

pub mod demo;
#[cfg(unix)]
pub mod faults;
pub mod ledger;
#[cfg(unix)]
pub mod locality;
pub mod minter;
#[cfg(unix)]
pub mod service;
#[cfg(unix)]
pub mod stores;

#[cfg(unix)]
use {anyhow::Result, snowmint_store_tests::Program, xshell::Shell, xtask::setup};

/// Installs what is missing, where it can. The error gives the install line of the rest.
#[cfg(unix)]
pub fn install(sh: &Shell, programs: &[Program]) -> Result<()> {
    let missing = programs.iter().filter(|program| program.find().is_err());
    let from_debian = missing.filter(|program| program.conda_packages().is_none());
    let mut packages: Vec<_> = from_debian.map(|program| program.package).collect();
    packages.dedup();
    setup::try_install(sh, &packages)?;
    for program in programs {
        if let Some(packages) = program.conda_packages() {
            setup::conda_environment(sh, program.package, packages)?;
        }
    }
    programs.iter().try_for_each(|program| program.find().map(drop))
}
