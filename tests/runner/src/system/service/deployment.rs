//! Runs `examples/deployment`, and under load takes away a node and then the store.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use snowmint_store_tests::{Kind, Port, Server};
use xtask::setup::progress;
use xtask::table::grouped;

use super::nginx::Nginx;
use super::node::Node;
use super::{configuration, example};

/// Each node's zone, as the example's README has them.
const ZONES: [&str; 3] = ["0-511", "0-511", "512-1023"];

/// Over twice what a client and its pipe hold, so that this many show that it still fetches.
const PROGRESS: usize = 10_000;

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(100);

pub fn test(cli: &Path) -> Result<()> {
    let mut etcd = Server::start(Kind::Etcd)?;
    let leaser = &etcd.url().to_string();
    let [doomed, first, second] =
        ZONES.map(|zone| Node::start(cli, &["--leaser", leaser, "--workers", zone]));
    let (doomed, survivors, port) = (doomed?, [first?, second?], Port::reserve()?);
    let addresses =
        [port.address(), doomed.address(), survivors[0].address(), survivors[1].address()];
    let _nginx = Nginx::start(&configuration("nginx.conf", 8080, addresses)?)?;
    let mut load = Load([Client::start(port.address())?, Client::start(port.address())?]);
    let all_have = |metric: &str, holds: fn(f64) -> bool| {
        survivors.iter().try_fold(true, |all, node| Ok(all && holds(node.metric(metric)?)))
    };

    load.goes_on()?;
    let workers: BTreeSet<_> = load.ids().iter().map(|id| id >> 12 & 1023).collect();
    let in_second_zone = workers.iter().map(|worker| *worker >= 512);
    ensure!(in_second_zone.eq([false, false, true]), "the IDs came from workers {workers:?}");

    progress("killing a node");
    doomed.process.kill()?;
    load.goes_on()?;

    load.until("the nodes renew", |_| all_have("renewals_total", |count| count > 0.0))?;
    progress("stopping etcd until the nodes' spans have ended");
    etcd.kill()?;
    load.goes_on()?;
    load.until("no node is ready", |_| all_have("ready", |ready| ready == 0.0))?;
    etcd.bring_back()?;
    load.until("every node is ready", |_| all_have("ready", |ready| ready == 1.0))?;
    load.goes_on()?;

    let ids = load.ids();
    let repeats = ids.len() - BTreeSet::from_iter(&ids).len();
    ensure!(repeats == 0, "{repeats} IDs were repeated");
    progress(&format!("no failure, and no repeat among {} IDs", grouped(ids.len() as u64)));
    Ok(())
}

struct Load([Client; 2]);

impl Load {
    /// A client that ends has seen a failure.
    fn until(&mut self, what: &str, holds: impl Fn(&Self) -> Result<bool>) -> Result<()> {
        let started = Instant::now();
        while !holds(self)? {
            for client in &mut self.0 {
                ensure!(client.process.try_wait()?.is_none(), "a client failed before {what}");
            }
            ensure!(started.elapsed() < PATIENCE, "it never came true that {what}");
            thread::sleep(Duration::from_millis(50));
        }
        Ok(())
    }

    fn goes_on(&mut self) -> Result<()> {
        let goals = self.0.each_ref().map(|client| client.count() + PROGRESS);
        self.until("the clients get more IDs", |load| {
            Ok(load.0.iter().zip(goals).all(|(client, goal)| client.count() >= goal))
        })
    }

    fn ids(&self) -> Vec<u64> {
        self.0
            .iter()
            .flat_map(|client| client.ids.lock().expect("no reader panics").clone())
            .collect()
    }
}

/// The example's client. It is killed when it is dropped.
struct Client {
    process: Child,
    ids: Arc<Mutex<Vec<u64>>>,
}

impl Client {
    fn start(address: SocketAddr) -> Result<Self> {
        let mut python = Command::new("python3");
        python.arg(example("client.py")).arg(format!("http://{address}")).env("no_proxy", "*");
        let mut process = python.stdout(Stdio::piped()).spawn().context("cannot start python3")?;
        let output = BufReader::new(process.stdout.take().context("the output is piped")?);
        let ids = Arc::new(Mutex::new(Vec::new()));
        let collected = Arc::clone(&ids);
        // It stops at a line that is no ID, and the client then fails on its broken pipe.
        thread::spawn(move || {
            for (id, count) in output.lines().map_while(|line| line.ok()?.parse().ok()).zip(1..) {
                collected.lock().expect("no reader panics").push(id);
                // Leaves a small machine some room for the nodes.
                if count % 100 == 0 {
                    thread::sleep(Duration::from_millis(1));
                }
            }
        });
        Ok(Self { process, ids })
    }

    fn count(&self) -> usize {
        self.ids.lock().expect("no reader panics").len()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
