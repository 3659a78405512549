//! The network stores: installs their servers, and tests on them.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use snowmint_store_tests::{Kind, Program, Server, Setup, Tls};
use xshell::Shell;
use xtask::setup::{self, progress};
use xtask::table::grouped;

use crate::rust;
use crate::system::ledger::Ledger;
use crate::system::minter::{self, Harvest, Minter, Pool};
use crate::tally::Tally;

/// The tests mostly wait, so more run at once than a small machine has cores.
const TEST_THREADS: &str = "4";

const RUN_MS: u64 = 1000;

/// Fewer than there are languages, so that every worker changes hands.
pub const WORKERS: &str = "0-1";
const LAST_WORKER: u64 = 1;

/// Runs `tests/stores`, but for the tests of [`test_matrix`].
pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    run_suite(sh, tally, |name| !is_in_matrix(name))
}

pub fn test_matrix(sh: &Shell, tally: &mut Tally) -> Result<()> {
    run_suite(sh, tally, is_in_matrix)
}

/// Tests that cost much, and try code which the usual run tries on another server.
fn is_in_matrix(test: &str) -> bool {
    let (Some((file, _)), Some((_, store))) = (test.split_once("::"), test.rsplit_once("::"))
    else {
        return false;
    };
    match store {
        "mariadb" => !["mysql", "format", "refusals"].contains(&file),
        "mysql" => ["hosts", "traffic"].contains(&file),
        "kubernetes" => ["access", "hosts", "outages", "traffic"].contains(&file),
        _ => false,
    }
}

fn run_suite(sh: &Shell, tally: &mut Tally, is_wanted: fn(&str) -> bool) -> Result<()> {
    // A test that misses one of these programs says that it was skipped.
    let _ = install(sh);
    let _ = setup::system_program(sh, "python3", "python3-venv");
    let threads = std::env::var("RUST_TEST_THREADS").unwrap_or(TEST_THREADS.into());
    let mut tests = Vec::new();
    for program in rust::test_programs(sh, rust::STORES)? {
        let listed = sh.cmd(&program).args(["--list", "--format=terse"]).read()?;
        let names = listed.lines().filter_map(|line| line.strip_suffix(": test"));
        let skips = names.filter(|name| !is_wanted(name)).map(|name| format!("--skip={name}"));
        tests.push(sh.cmd(&program).arg("--exact").args(skips).env("RUST_TEST_THREADS", &threads));
    }
    rust::run(tests, "stores", tally)
}

/// Runs the minters of all languages together on each store.
pub fn test_languages(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let _ = install(sh);
    let minters = minter::programs(sh)?;
    for kind in Kind::ALL.into_iter().filter(|kind| *kind != Kind::Files) {
        let name = format!("every language on {kind}");
        match kind.programs().iter().chain([&Program::OPENSSL]).find_map(|it| it.find().err()) {
            Some(missing) => tally.skip(&name, &missing.to_string()),
            None => tally.check(&name, mint_together(&minters, kind)),
        }
    }
    Ok(())
}

/// Installs every store's server, where it can.
pub fn install(sh: &Shell) -> Result<()> {
    let programs =
        Kind::ALL.iter().chain([&Kind::MariaDb]).flat_map(|kind| kind.programs()).copied();
    super::install(sh, &programs.chain([Program::OPENSSL, Program::PGBOUNCER]).collect::<Vec<_>>())
}

/// With a password and TLS, so that each package is seen to hold all of a store's client.
fn mint_together(minters: &[(&str, Command)], kind: Kind) -> Result<()> {
    let server =
        Server::start_with(kind, Setup { password: true, tls: Tls::On, ..Setup::default() })?;
    mint_on(minters, &server.url().to_string(), server.folder(), &kind.to_string())
}

/// Runs `minters` at once on one leaser, which the report calls `what`.
pub fn mint_on(minters: &[(&str, Command)], leaser: &str, folder: &Path, what: &str) -> Result<()> {
    // With so few workers, some minters work side by side and some take over.
    let pool = Pool { leaser, folder, workers: WORKERS, lease_ttl_ms: 10_000 };
    let start =
        |(name, program): &(&str, Command)| Minter::snowflakes(name, program, &pool, RUN_MS);
    let running = minters.iter().map(start).collect::<Result<Vec<_>>>()?;
    let harvests = running.into_iter().map(Minter::finish).collect::<Result<Vec<_>>>()?;

    for harvest @ Harvest { name, count, .. } in &harvests {
        ensure!(*count > 0, "{name} minted nothing");
        harvest.check_worker(LAST_WORKER)?;
    }
    Ledger::check_distinct(harvests.iter().map(|harvest| &harvest.ledger))?;
    let ids = grouped(harvests.iter().map(|harvest| harvest.count).sum());
    progress(&format!("no repeat among {ids} IDs from {} languages on {what}", harvests.len()));
    Ok(())
}
