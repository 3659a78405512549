//! The network stores: installs their servers, tests on them, and measures them.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use snowmint_store_tests::{Kind, Program, Server, Setup, Tls};
use xshell::{Shell, cmd};

use crate::language::Minting;
use crate::ledger::Ledger;
use crate::minter::{self, Harvest, Minter, Pool};
use crate::rust;
use crate::setup::{self, progress};
use crate::table::{self, grouped};
use crate::tally::Tally;

const PACKAGE: &str = "snowmint-store-tests";

/// The tests mostly wait, so more run at once than a small machine has cores.
const TEST_THREADS: &str = "4";

const RUN_MS: u64 = 1000;

/// Fewer than there are languages, so that every worker changes hands.
pub const WORKERS: &str = "0-1";
const LAST_WORKER: u64 = 1;

/// Runs the suite, and then the minters of `languages` together on each store.
pub fn test(sh: &Shell, languages: &[&dyn Minting], tally: &mut Tally) -> Result<()> {
    install(sh)?;
    // The tests install Alembic with it, and say so if it is missing.
    let _ = setup::system_program(sh, "python3", "python3-venv");
    let threads = std::env::var("RUST_TEST_THREADS").unwrap_or(TEST_THREADS.into());
    let _threads = sh.push_env("RUST_TEST_THREADS", threads);
    rust::cargo_test(sh, PACKAGE, tally)?;

    let minters = minter::programs(sh, languages)?;
    for kind in Kind::ALL.into_iter().filter(|kind| *kind != Kind::Files) {
        let name = format!("every language on {kind}");
        match kind.programs().iter().chain([&Program::OPENSSL]).find_map(|it| it.find().err()) {
            Some(missing) => tally.skip(&name, &missing.to_string()),
            None => tally.check(&name, mint_together(&minters, kind)),
        }
    }
    Ok(())
}

/// Installs what is missing, where it can. Whoever needs the rest says so.
pub fn install(sh: &Shell) -> Result<()> {
    let programs = Kind::ALL.iter().flat_map(|kind| kind.programs());
    install_missing(sh, programs.chain(&[Program::OPENSSL, Program::PGBOUNCER]))
}

/// As [`install`], for the one server that the command's own tests start.
pub fn install_postgres(sh: &Shell) -> Result<()> {
    install_missing(sh, Kind::Postgres.programs().iter())
}

fn install_missing<'a>(sh: &Shell, programs: impl Iterator<Item = &'a Program>) -> Result<()> {
    let missing = programs.filter(|program| program.find().is_err());
    let mut packages: Vec<_> = missing.map(|program| program.package).collect();
    packages.dedup();
    setup::try_install(sh, &packages)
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

const OPEN_AIM_MS: f64 = 50.0;
const WRITES_AIM: f64 = 20.0;
/// Over the cheapest store. It allows for noise.
const COST_AIM: f64 = 1.1;

const METHOD: &str = "\
Open: the median time from `open` to the first ID, of 101, on loopback without TLS or a password.
  An empty pool is a new namespace, so its time includes writing the marker.
An ID: the median of 1,001 bursts of 4,000 calls, with the stores taking turns.
Load: derived for 1,024 settled holders with the default ttl of 300 s. 32 real ones with a ttl of
  2 s run for 10 s, and their rates are multiplied by 1,024/32 and by 2/300. Writes are counted by
  the server: etcd's revisions, PostgreSQL's transaction IDs, Redis's HSETs, ZooKeeper's zxids.";

pub fn bench(sh: &Shell) -> Result<()> {
    install(sh)?;
    let lines = cmd!(sh, "cargo bench --locked -p {PACKAGE} --bench stores").read()?;
    let results = lines.lines().map(Measured::parse).collect::<Result<Vec<_>>>()?;
    let cheapest_ns = results.iter().map(|result| result.ns_per_id).reduce(f64::min);
    let cheapest_ns = cheapest_ns.context("the benchmark measured nothing")?;
    let rows: Vec<_> = results.iter().map(|result| result.row(cheapest_ns)).collect();
    let header = [
        "store",
        "open, empty (ms)",
        "open, 1,000 taken (ms)",
        "an ID (ns)",
        "renewals a second",
        "writes a second",
        "aims",
    ];
    println!("\n{}\n{METHOD}", table::markdown(header, &rows));
    println!(
        "Aims: an open under {OPEN_AIM_MS} ms, under {WRITES_AIM} writes a second, and an ID at \
         most {COST_AIM} times the cheapest."
    );
    Ok(())
}

/// A line of `bench/stores/main.rs`.
struct Measured<'a> {
    store: &'a str,
    empty_ms: f64,
    crowded_ms: f64,
    ns_per_id: f64,
    /// Renewals and writes.
    load: Option<(f64, f64)>,
}

impl<'a> Measured<'a> {
    fn parse(line: &'a str) -> Result<Self> {
        let [store, empty, crowded, ns, renewals, writes] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            bail!("cannot read the line {line:?}");
        };
        let number = |text| crate::bench::measurement(text, line);
        let load = if writes == "-" { None } else { Some((number(renewals)?, number(writes)?)) };
        let (empty_ms, crowded_ms, ns_per_id) = (number(empty)?, number(crowded)?, number(ns)?);
        Ok(Self { store, empty_ms, crowded_ms, ns_per_id, load })
    }

    fn verdict(&self, cheapest_ns: f64) -> String {
        let aims = [
            ("open", self.empty_ms.max(self.crowded_ms) < OPEN_AIM_MS),
            ("an ID", self.ns_per_id <= cheapest_ns * COST_AIM),
            ("writes", self.load.is_none_or(|(_, writes)| writes < WRITES_AIM)),
        ];
        let missed: Vec<_> = aims.iter().filter(|(_, met)| !met).map(|(aim, _)| *aim).collect();
        if missed.is_empty() { "met".into() } else { format!("MISSED: {}", missed.join(", ")) }
    }

    fn row(&self, cheapest_ns: f64) -> [String; 7] {
        let (renewals, writes) = self.load.unzip();
        let [empty, crowded, ns, renewals, writes] =
            [Some(self.empty_ms), Some(self.crowded_ms), Some(self.ns_per_id), renewals, writes]
                .map(|number| number.map_or("-".into(), |number| format!("{number:.1}")));
        [self.store.into(), empty, crowded, ns, renewals, writes, self.verdict(cheapest_ns)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_aim_is_missed_just_beyond_its_edge() {
        let verdict = |line| Measured::parse(line).unwrap().verdict(10.0);
        assert_eq!(verdict("a\t49.9\t49.9\t11\t30\t19.9"), "met");
        assert_eq!(verdict("a\t50\t1\t10\t-\t-"), "MISSED: open");
        assert_eq!(verdict("a\t1\t50\t11.1\t1\t20"), "MISSED: open, an ID, writes");
        assert!(Measured::parse("a\t1\t1\t1\t1\t0").is_err());
    }
}
