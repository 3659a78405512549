//! `snowmint serve` among the programs that it is deployed with. Its own tests are the command's.

mod alerts;
mod container;
mod deployment;
pub mod grpc;
pub mod nginx;
pub mod node;
pub mod restart;
mod tls;

use std::net::SocketAddr;

use anyhow::{Result, ensure};
use snowmint_store_tests::{Kind, Program};
use xshell::Shell;
use xtask::{rust, setup};

use super::{install, minter};
use crate::tally::Tally;

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let cli = &rust::cli(sh)?;
    let promtool = setup::system_program(sh, "promtool", "prometheus");
    if let Some(promtool) = tally.or_skip("alert rules", promtool) {
        tally.check("alert rules", alerts::test(sh, &promtool, cli));
    }
    let programs =
        [Kind::Etcd.programs(), Kind::Kubernetes.programs(), &[Program::NGINX, Program::OPENSSL]]
            .concat();
    if tally.or_skip("nodes behind nginx", install(sh, &programs)).is_some() {
        tally.check("leases over TLS", tls::test(cli, &minter::programs(sh)?));
        tally.check("example deployment", deployment::test(cli));
        tally.check("example container", container::test(sh, cli));
    }
    Ok(())
}

fn example(file: &str) -> std::path::PathBuf {
    setup::root().join("examples/deployment").join(file)
}

/// A file of the example for nginx, with `addresses` in place of its four ports from `first_port`.
fn configuration(file: &str, first_port: u16, addresses: [SocketAddr; 4]) -> Result<String> {
    // In two passes, since one of our ports may be another's in the file.
    let mut text = std::fs::read_to_string(example(file))?.replace("127.0.0.1:", "fixed:");
    for (port, address) in (first_port..).zip(addresses) {
        let fixed = format!("fixed:{port}");
        ensure!(text.contains(&fixed), "{file} does not name the port {port}");
        text = text.replace(&fixed, &address.to_string());
    }
    Ok(text)
}
