//! Runs `bench/stores`, and holds its figures against the aims.

use anyhow::{Context, Result, bail};
use snowmint_test_runner::system::stores::install;
use xshell::{Shell, cmd};
use xtask::table;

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
  the server: etcd's revisions, MySQL's INSERTs and UPDATEs, PostgreSQL's transaction IDs, Redis's
  HSETs, ZooKeeper's zxids, and the requests to Kubernetes that wrote a ConfigMap. Kubernetes alone
  is measured with TLS and a token, which it always has.";

pub fn run(sh: &Shell) -> Result<()> {
    // The benchmark itself says which store it has to leave out.
    let _ = install(sh);
    let lines = cmd!(sh, "cargo bench --locked -p snowmint-store-tests --bench stores").read()?;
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
        let number = |text| crate::measurement(text, line);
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
