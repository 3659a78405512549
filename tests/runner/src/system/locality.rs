//! Runs `examples/index-locality` on a PostgreSQL server of its own, with 16 MB of buffers.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use snowmint_store_tests::{Kind, Server};
use xshell::{Shell, cmd};
use xtask::setup;

use crate::tally::Tally;

/// Rounds, and rows a round. In so small a run only the UUIDv4 index outgrows the buffers by much.
const SMALL: [&str; 2] = ["3", "200000"];

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    if tally.or_skip("index locality", super::install(sh, Kind::Postgres.programs())).is_some() {
        tally.check("index locality", check(sh));
    }
    Ok(())
}

fn check(sh: &Shell) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let chart = folder.path().join("chart.svg");
    let table = run(sh, SMALL, &chart)?;
    eprintln!("{table}");
    let column = |at: usize| -> Result<[f64; 3]> {
        let cells = table.lines().skip(1).filter_map(|row| row.split('\t').nth(at)?.parse().ok());
        cells.collect::<Vec<_>>().try_into().ok().context("the table lacks a row")
    };
    let [snowflake, uuid7, uuid4] = column(2)?;
    ensure!(snowflake < uuid7 && uuid7 < uuid4, "the indexes' sizes are out of order");
    let [snowflake, uuid7, uuid4] = column(3)?;
    ensure!(uuid4 > 10.0 * snowflake.max(uuid7), "random keys did not miss the buffers");

    let chart = sh.read_file(chart)?;
    ensure!(chart.matches("<polyline").count() == 6 && !chart.contains("NaN"), "{chart}");
    Ok(())
}

pub fn build(sh: &Shell) -> Result<()> {
    // With the features of the core's own tests, so that their build of it serves.
    let build = cmd!(sh, "cargo build --locked -p index-locality --features snowmint/all-stores");
    setup::once("index-locality", || Ok(build.run()?))
}

pub fn run(sh: &Shell, size: [&str; 2], chart: &Path) -> Result<String> {
    build(sh)?;
    let (server, state) = (Server::start(Kind::Postgres)?, tempfile::tempdir()?);
    // Only these variables, so that none of the user's can lead `psql` to another server.
    let table = sh
        .cmd(setup::target().join("debug/index-locality"))
        .args(size)
        .arg(chart)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("PGHOST", server.folder())
        .env("PGPORT", server.address().port().to_string())
        .env("PGUSER", "postgres")
        .env("SNOWMINT_STATE_DIR", state.path())
        .read()?;
    let schemas = server.sql("SELECT nspname FROM pg_namespace;")?;
    ensure!(!schemas.contains("index_locality"), "the example left its schema behind");
    Ok(table)
}
