//! `snowmint serve` among the programs that it is deployed with. Its own tests are the command's.

mod alerts;
pub mod bench;
mod deployment;
mod nginx;
mod node;
mod tls;

use anyhow::Result;
use snowmint_store_tests::{Kind, Program};
use xshell::Shell;

use crate::language::Minting;
use crate::tally::Tally;
use crate::{minter, rust, setup};

pub fn test(sh: &Shell, languages: &[&dyn Minting], tally: &mut Tally) -> Result<()> {
    let cli = &rust::cli(sh)?;
    let promtool = setup::system_program(sh, "promtool", "prometheus");
    if let Some(promtool) = tally.or_skip("alert rules", promtool) {
        tally.check("alert rules", alerts::test(sh, &promtool, cli));
    }
    let programs = [Kind::Etcd.programs(), &[Program::NGINX, Program::OPENSSL]].concat();
    if tally.or_skip("nodes behind nginx", install(sh, &programs)).is_some() {
        tally.check("leases over TLS", tls::test(cli, &minter::programs(sh, languages)?));
        tally.check("example deployment", deployment::test(cli));
    }
    Ok(())
}

/// The error gives the install line of what is still missing.
fn install(sh: &Shell, programs: &[Program]) -> Result<()> {
    let missing = programs.iter().filter(|program| program.find().is_err());
    setup::try_install(sh, &missing.map(|program| program.package).collect::<Vec<_>>())?;
    programs.iter().try_for_each(|program| program.find().map(drop))
}

fn example(file: &str) -> std::path::PathBuf {
    setup::root().join("examples/deployment").join(file)
}
