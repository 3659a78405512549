//! The version of each peer, from the files that pin them.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};
use xtask::table::markdown;

/// What the Rust benchmark depends on beside its peers.
const NO_PEERS: [&str; 5] = ["libc", "libloading", "snowmint", "snowmint-bench", "tempfile"];

pub fn table(sh: &Shell) -> Result<String> {
    let rows = [("Rust", crates(sh)?), ("Python", wheels(sh)?), ("JavaScript", npm_packages(sh)?)];
    let rows = rows.map(|(language, peers)| [language.to_owned(), peers.join(", ")]);
    Ok(markdown(["language", "peers"], &rows))
}

fn crates(sh: &Shell) -> Result<Vec<String>> {
    let tree = cmd!(sh, "cargo tree --locked -p snowmint-bench --depth 1 --prefix none").read()?;
    let all = tree.lines().filter_map(|line| line.split_once(" v"));
    let peers = all.filter(|(name, _)| !NO_PEERS.contains(name));
    Ok(peers.map(|(name, version)| format!("{name} {version}")).collect())
}

fn wheels(sh: &Shell) -> Result<Vec<String>> {
    let manifest = sh.read_file("pyproject.toml")?;
    let (_, group) = manifest.split_once("\npeers = [\n").context("there is no group of peers")?;
    let pins = group.lines().map_while(|line| line.split('"').nth(1));
    Ok(pins.map(|pin| pin.replace("==", " ")).collect())
}

fn npm_packages(sh: &Shell) -> Result<Vec<String>> {
    let manifest: serde_json::Value = sh.read_file("bench/js/package.json")?.parse()?;
    let pins = manifest["devDependencies"].as_object().context("there are no peers")?;
    let pins = pins.iter().filter_map(|(name, pin)| Some(format!("{name} {}", pin.as_str()?)));
    Ok(pins.collect())
}
