//! Loads a node's gRPC port with `h2load`, beside its HTTP port under the same tool.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use snowmint_store_tests::Port;
use snowmint_test_runner::system::service::node::Node;
use tempfile::TempDir;
use xshell::{Shell, cmd};
use xtask::rust;
use xtask::setup::{self, progress};
use xtask::table::{self, grouped};

use crate::memory;
use crate::service::{LEAST_IDS_A_SECOND, ROUNDS, median};

/// Three seconds of what the layout allows.
const IDS_IN_A_RUN: u64 = 12_000_000;
const SINGLE_IDS_IN_A_RUN: u64 = 150_000;

const UNREAD_STREAMS: u64 = 1000;
/// A whole batch of theirs has 380 kB.
const MOST_KB_A_STREAM: u64 = 64;

pub fn run(sh: &Shell) -> Result<()> {
    let program = setup::system_program(sh, "h2load", "nghttp2-client")?;
    let port = Port::reserve()?;
    let node = Node::start(&rust::cli(sh)?, &["--grpc-listen", &port.address().to_string()])?;
    let load = Load { sh, program, node, port, scratch: tempfile::tempdir()? };

    progress("measuring memory");
    let kb_a_stream = load.unread_streams_kb()? / UNREAD_STREAMS;
    progress("measuring calls");
    let mut rounds = [(); 5].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        let rates = [load.http(1), load.mint(1), load.http(1000), load.mint(1000), load.stream()];
        for (rates, rate) in rounds.iter_mut().zip(rates) {
            rates.push(rate?);
        }
    }
    let [http_single, single, http_batches, batches, stream] = rounds.map(median);

    let whole = |rate: f64| grouped(rate as u64);
    let beside =
        |rate, http| format!("{}, {:.2} of HTTP's {}", whole(rate), rate / http, whole(http));
    let batch_row = |work, rate| {
        (work, beside(rate, http_batches), whole(LEAST_IDS_A_SECOND), rate >= LEAST_IDS_A_SECOND)
    };
    let results = [
        batch_row("`Mint` of 1,000, IDs a second", batches),
        batch_row("one `Stream` of batches of 1,000, IDs a second", stream),
        (
            "resident for each stream that is never read",
            format!("{kb_a_stream} KiB"),
            format!("up to {MOST_KB_A_STREAM} KiB"),
            kb_a_stream <= MOST_KB_A_STREAM,
        ),
    ];
    let rows = results.clone().map(|(work, figure, target, is_met)| {
        [work.into(), figure, target, if is_met { "met" } else { "MISSED" }.into()]
    });
    println!("\n{}", table::markdown(["work", "measured", "target", "result"], &rows));
    println!("`Mint` of single IDs, calls a second: {}.", beside(single, http_single));
    println!("Rates: the median of {ROUNDS} runs, taken in turns, from one h2load thread.");
    ensure!(results.iter().all(|(.., is_met)| *is_met), "a target was missed");
    Ok(())
}

struct Load<'a> {
    sh: &'a Shell,
    program: PathBuf,
    node: Node,
    port: Port,
    scratch: TempDir,
}

impl Load<'_> {
    fn http(&self, count: u64) -> Result<f64> {
        let url = format!("http://{}/v1/ids", self.node.address());
        let body = format!(r#"{{"count": {count}}}"#);
        self.rate(&url, body.as_bytes(), "--h1 -c64", count)
    }

    fn mint(&self, count: u64) -> Result<f64> {
        self.rate(&self.url("Mint"), &request("sortable", count, None), "-c8 -m8", count)
    }

    fn stream(&self) -> Result<f64> {
        let request = request("sortable", 1000, Some(IDS_IN_A_RUN / 1000));
        self.rate(&self.url("Stream"), &request, "-c1", IDS_IN_A_RUN)
    }

    /// IDs a second.
    fn rate(&self, url: &str, body: &[u8], flags: &str, ids_a_request: u64) -> Result<f64> {
        let ids = if ids_a_request == 1 { SINGLE_IDS_IN_A_RUN } else { IDS_IN_A_RUN };
        let minted = || self.node.metric(r#"ids_total{type="sortable"}"#);
        let before = minted()?;
        let report = self.h2load(url, body, &format!("{flags} -n{}", ids / ids_a_request))?;
        // To h2load a failed call is a success, and a quick one.
        let is_whole = minted()? - before == ids as f64 && report.contains(" 0 failed");
        ensure!(is_whole, "requests failed:\n{report}");
        Ok(ids as f64 / seconds_in(&report)?)
    }

    /// With a window of no bytes, each stream stays until the node cancels it.
    fn unread_streams_kb(&self) -> Result<u64> {
        let peak_kb = || {
            memory::high_water_kb(self.node.process.id())
                .context("measuring memory needs Linux's /proc")
        };
        let before_kb = peak_kb()?;
        let flags = format!("--window-bits=0 -c10 -m100 -n{UNREAD_STREAMS}");
        let report = self.h2load(&self.url("Stream"), &request("uuid7", 10_000, None), &flags)?;
        let begun = self.node.metric(r#"requests_total{route="mint",status="2xx"}"#)?;
        ensure!(begun == UNREAD_STREAMS as f64, "{begun} batches were begun:\n{report}");
        Ok(peak_kb()? - before_kb)
    }

    fn url(&self, method: &str) -> String {
        format!("http://{}/snowmint.v1.Ids/{method}", self.port.address())
    }

    fn h2load(&self, url: &str, body: &[u8], flags: &str) -> Result<String> {
        let (program, file, flags) =
            (&self.program, self.scratch.path().join("body"), flags.split(' '));
        fs::write(&file, body)?;
        let media_type = "content-type: application/grpc";
        Ok(cmd!(self.sh, "{program} {flags...} -H {media_type} -d {file} {url}").read()?)
    }
}

/// A `StreamRequest`, or without `batches` a `MintRequest`, behind gRPC's prefix.
fn request(kind: &str, count: u64, batches: Option<u64>) -> Vec<u8> {
    let mut message = [&[1 << 3 | 2, kind.len() as u8], kind.as_bytes()].concat();
    for (field, number) in [(2, Some(count)), (6, batches)] {
        let Some(mut number) = number else { continue };
        message.push(field << 3);
        while number >= 0x80 {
            message.push(number as u8 | 0x80);
            number >>= 7;
        }
        message.push(number as u8);
    }
    [&[0, 0, 0, 0, message.len() as u8], &message[..]].concat()
}

/// From h2load's line `finished in 2.93s, …`.
fn seconds_in(report: &str) -> Result<f64> {
    let rest = report.lines().find_map(|line| line.strip_prefix("finished in "));
    let time = rest.and_then(|rest| rest.split_once("s,")).unwrap_or_default().0;
    match time.strip_suffix('m') {
        Some(ms) => Ok(crate::measurement(ms, report)? / 1e3),
        None => crate::measurement(time, report),
    }
}
