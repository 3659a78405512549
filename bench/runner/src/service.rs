//! Loads a node with `wrk`, beside an nginx that returns a fixed body of the same size.

use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use snowmint_store_tests::{Port, Program};
use snowmint_test_runner::system;
use snowmint_test_runner::system::service::nginx::Nginx;
use snowmint_test_runner::system::service::node::Node;
use xshell::{Shell, cmd};
use xtask::rust;
use xtask::setup::{self, progress};
use xtask::table::{self, grouped};

use crate::memory;

const LEAST_RATIO: f64 = 0.8;
pub const LEAST_IDS_A_SECOND: f64 = 0.9 * 4_096_000.0;
const MOST_RESIDENT_KB: u64 = 50_000_000 / 1024;
/// Room for the allocator to settle. A leak of a few bytes for each request exceeds it.
const MOST_GROWTH_KB: u64 = 2_000;

pub const ROUNDS: usize = 5;
const ROUND_SECONDS: u64 = 3;
const CONNECTIONS: u64 = 64;
const CROWD: u64 = 1000;

pub fn run(sh: &Shell) -> Result<()> {
    system::install(sh, &[Program::NGINX])?;
    let (cli, scratch) = (rust::cli(sh)?, tempfile::tempdir()?);
    let script = scratch.path().join("post.lua");
    fs::write(&script, "wrk.method = 'POST'\n")?;
    let wrk = Wrk { sh, program: setup::system_program(sh, "wrk", "wrk")?, script };

    let (node, port) = (Node::start(&cli, &[])?, Port::reserve()?);
    let _nginx = Nginx::start(&format!(
        "server {{
            listen {} reuseport; keepalive_requests 1000000000; default_type application/json;
            return 201 '{}';
        }}",
        port.address(),
        node.ask("POST /v1/ids")?
    ))?;
    progress("measuring requests");
    let mut rounds = [(); 3].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        let loads = [(port.address(), 1), (node.address(), 1), (node.address(), 1000)];
        for (rates, (address, count)) in rounds.iter_mut().zip(loads) {
            rates.push(wrk.rate(address, count, CONNECTIONS, ROUND_SECONDS)?);
        }
    }
    let [nginx, single, batches] = rounds.map(median);

    progress("measuring memory");
    let peak_after = |waves| {
        for count in [1, 1000].repeat(waves) {
            wrk.rate(node.address(), count, CROWD, ROUND_SECONDS)?;
            // Its last requests are still being served, and the next wave would join them.
            while node.metric("connections")? > 1.0 {
                thread::sleep(Duration::from_millis(50));
            }
        }
        memory::high_water_kb(node.process.id()).context("measuring memory needs Linux's /proc")
    };
    let (early_kb, late_kb) = (peak_after(3)?, peak_after(6)?);
    Measured { nginx, single, ids_a_second: 1000.0 * batches, early_kb, late_kb }.report()
}

struct Wrk<'a> {
    sh: &'a Shell,
    program: PathBuf,
    script: PathBuf,
}

impl Wrk<'_> {
    /// Requests a second.
    fn rate(&self, address: SocketAddr, count: u64, connections: u64, seconds: u64) -> Result<f64> {
        let Self { sh, program, script } = self;
        let query = if count == 1 { String::new() } else { format!("?count={count}") };
        let load = [format!("-c{connections}"), format!("-d{seconds}s")];
        let url = format!("http://{address}/v1/ids{query}");
        rate_in(&cmd!(sh, "{program} -t1 {load...} --timeout 30s -s {script} {url}").read()?)
    }
}

/// A failure is quick, and would flatter the rate.
fn rate_in(report: &str) -> Result<f64> {
    ensure!(
        !report.contains("Non-2xx") && !report.contains("errors"),
        "requests failed:\n{report}"
    );
    let rate = report.lines().find_map(|line| line.strip_prefix("Requests/sec:"));
    crate::measurement(rate.unwrap_or_default().trim(), report)
}

pub fn median(mut rates: Vec<f64>) -> f64 {
    rates.sort_by(f64::total_cmp);
    rates[rates.len() / 2]
}

#[derive(Clone, Copy)]
struct Measured {
    nginx: f64,
    single: f64,
    ids_a_second: f64,
    early_kb: u64,
    late_kb: u64,
}

impl Measured {
    /// The work, its figure, its target, and whether that is met.
    fn results(self) -> [(&'static str, String, String, bool); 4] {
        let whole = |rate: f64| grouped(rate as u64);
        let (ratio, growth_kb) = (self.single / self.nginx, self.late_kb - self.early_kb);
        [
            (
                "single IDs, requests a second",
                format!("{}, {ratio:.2} of nginx's {}", whole(self.single), whole(self.nginx)),
                format!("{LEAST_RATIO} of nginx's"),
                ratio >= LEAST_RATIO,
            ),
            (
                "`count=1000`, IDs a second",
                whole(self.ids_a_second),
                whole(LEAST_IDS_A_SECOND),
                self.ids_a_second >= LEAST_IDS_A_SECOND,
            ),
            (
                "peak resident with 1,000 connections",
                format!("{} KiB", grouped(self.late_kb)),
                "under 50 MB".to_owned(),
                self.late_kb < MOST_RESIDENT_KB,
            ),
            (
                "its growth from the 6th wave to the 18th",
                format!("{} KiB", grouped(growth_kb)),
                format!("up to {} KiB", grouped(MOST_GROWTH_KB)),
                growth_kb <= MOST_GROWTH_KB,
            ),
        ]
    }

    fn misses(self) -> Vec<&'static str> {
        self.results().iter().filter(|(.., is_met)| !is_met).map(|(work, ..)| *work).collect()
    }

    fn report(self) -> Result<()> {
        let rows = self.results().map(|(work, figure, target, is_met)| {
            [work.into(), figure, target, if is_met { "met" } else { "MISSED" }.into()]
        });
        println!("\n{}", table::markdown(["work", "measured", "target", "result"], &rows));
        println!(
            "Rates: the median of {ROUNDS} runs of {ROUND_SECONDS} s, taken in turns, from one wrk \
             thread with {CONNECTIONS} connections on loopback.\nBoth servers use every core. \
             Memory: under waves of new connections, of {ROUND_SECONDS} s each, for single IDs and \
             `count=1000` in turn."
        );
        ensure!(self.misses().is_empty(), "missed targets: {}", self.misses().join("; "));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_is_missed_just_beyond_its_edge() {
        let (early_kb, late_kb) = (46_827, 48_827);
        let edge =
            Measured { nginx: 1e3, single: 800.0, ids_a_second: 3_686_400.0, early_kb, late_kb };
        assert_eq!(edge.misses().len(), 0);
        let beyond = Measured { single: 799.0, ids_a_second: 3_686_399.0, late_kb: 48_828, ..edge };
        assert_eq!(beyond.misses().len(), 4);
    }

    #[test]
    fn a_run_with_failures_has_no_rate() {
        assert_eq!(rate_in("Requests/sec:  12.50\n").unwrap(), 12.5);
        assert!(rate_in("  Non-2xx or 3xx responses: 1\nRequests/sec:  12.50\n").is_err());
        assert!(rate_in("  Socket errors: connect 1\nRequests/sec:  12.50\n").is_err());
    }
}
