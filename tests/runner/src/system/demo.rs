//! Every language mints at once from one pool, one is killed and restarted, and no ID repeats.

use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};
use xtask::setup::{find_program, progress};
use xtask::table::{self, grouped};
use xtask::{node, rust};

use crate::system::ledger::Ledger;
use crate::system::minter::{self, Harvest, Kind, Minter, Pool};

const RUN_MS: u64 = 4000;
const KILL_AFTER_MS: u64 = 1500;
const VICTIM: &str = "Python";

pub fn run(sh: &Shell) -> Result<()> {
    check_prerequisites()?;
    let mut programs = Vec::new();
    for (name, program) in minter::programs(sh)? {
        let (initial, rest) = name.split_at(1);
        programs.push((initial.to_uppercase() + rest, program));
    }
    let wasm = node::wasm_minter(sh)?;
    let cli = rust::cli(sh)?;

    let folder = tempfile::tempdir()?;
    let pool = Pool { leaser: "local", folder: folder.path(), workers: "0-31", lease_ttl_ms: 3000 };
    let harvests = mint(&programs, &wasm, &pool)?;

    progress("checking for repeats");
    Ledger::check_distinct(harvests.iter().map(|harvest| &harvest.ledger))?;
    let rows: Result<Vec<_>> = harvests.iter().map(|harvest| row(sh, &cli, harvest)).collect();
    let header = ["language", "worker", "sample ID", "decoded time", "IDs a second"];
    println!("\n{}", table::markdown(header, &rows?));
    let ids = grouped(harvests.iter().map(|harvest| harvest.count).sum());
    let cores = thread::available_parallelism()?;
    println!("No ID repeated among {ids}.");
    println!("The programs shared {cores} cores. A worker's limit is 4,096,000 IDs a second.");
    Ok(())
}

/// Says what is missing now, and not after minutes of building.
pub fn check_prerequisites() -> Result<()> {
    let (mut missing, remedy) = if cfg!(windows) {
        (vec!["node", "npm.cmd", "python"], "install Node and Python")
    } else {
        let remedy = "on Debian: sudo apt-get install build-essential nodejs npm python3-venv";
        (vec!["cc", "node", "npm", "python3"], remedy)
    };
    missing.retain(|program| find_program(program).is_none());
    ensure!(missing.is_empty(), "the demo needs `{}` on the PATH; {remedy}", missing.join("`, `"));
    Ok(())
}

fn mint(programs: &[(String, Command)], wasm: &Command, pool: &Pool) -> Result<Vec<Harvest>> {
    progress("minting in every language at once, from one `local` pool");
    let mut minters = Vec::new();
    for (name, program) in programs {
        minters.push(Minter::snowflakes(name, program, pool, RUN_MS)?);
    }
    minters.push(Minter::uuids("wasm (UUIDv7)", wasm, RUN_MS)?);
    minters.iter_mut().try_for_each(Minter::wait_until_minting)?;
    thread::sleep(Duration::from_millis(KILL_AFTER_MS));

    progress(&format!("killing {VICTIM}, and starting it again"));
    let at = programs.iter().position(|(name, _)| name == VICTIM).context("no victim")?;
    let mut victim = minters.remove(at);
    ensure!(!victim.has_ended()?, "{VICTIM} ended before it could be killed");
    let killed = Harvest { name: format!("{VICTIM} (killed)"), ..victim.kill()? };
    let name = format!("{VICTIM} (restarted)");
    minters.insert(at, Minter::snowflakes(&name, &programs[at].1, pool, RUN_MS - KILL_AFTER_MS)?);

    let mut harvests = minters.into_iter().map(Minter::finish).collect::<Result<Vec<_>>>()?;
    harvests.insert(at, killed);
    Ok(harvests)
}

fn row(sh: &Shell, cli: &Path, harvest: &Harvest) -> Result<[String; 5]> {
    let id = harvest.last.with_context(|| format!("{} minted nothing", harvest.name))?;
    let id = match harvest.kind {
        Kind::Snowflake => id.to_string(),
        Kind::Uuid => format!("{id:032x}"),
    };
    let json = cmd!(sh, "{cli} decode --json --layout default {id}").read()?;
    let fields: serde_json::Value = serde_json::from_str(&json)?;
    let text = |name| fields[name].as_str().with_context(|| format!("no {name} in {json}"));
    Ok([
        harvest.name.clone(),
        fields["worker"].as_u64().map_or("-".into(), |worker| worker.to_string()),
        text("id")?.into(),
        text("time")?.into(),
        grouped(harvest.ids_per_second as u64),
    ])
}
