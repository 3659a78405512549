//! Runs `bench/tickets`: a counter with blocks of one, against Flickr's ticket server.

use anyhow::Result;
use snowmint_store_tests::Kind;
use snowmint_test_runner::system;
use xshell::{Shell, cmd};

pub fn run(sh: &Shell) -> Result<String> {
    system::install(sh, Kind::MySql.programs())?;
    Ok(cmd!(sh, "cargo bench --locked -p snowmint-store-tests --bench tickets").read()?)
}
