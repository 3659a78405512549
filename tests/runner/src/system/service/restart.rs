//! Restarts every node in turn behind nginx, under clients that never repeat a request.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use snowmint_store_tests::{Port, Program};
use xshell::Shell;
use xtask::rust;
use xtask::setup::{self, progress};

use super::nginx::Nginx;
use super::node::Node;
use super::{configuration, grpc};
use crate::system::install;
use crate::system::minter::wait_until;
use crate::tally::Tally;

/// Of each kind: on one connection, and on a new one for each request.
const CLIENTS: usize = 32;

/// Leaves a small machine some room for the nodes.
const PAUSE: Duration = Duration::from_millis(25);

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(60);

pub fn test(sh: &Shell, tally: &mut Tally) -> Result<()> {
    let programs = install(sh, &[Program::NGINX]).and_then(|()| grpc::grpcurl(sh));
    let Some(grpcurl) = tally.or_skip("rolling restarts", programs) else { return Ok(()) };
    let cli = &rust::cli(sh)?;
    tally.check("a rolling restart of the example", of_the_example(cli, &grpcurl));
    tally.check("a rolling restart behind health checks", behind_health_checks(cli));
    Ok(())
}

fn of_the_example(cli: &Path, grpcurl: &Path) -> Result<()> {
    let (pool, front) = (tempfile::tempdir()?, Port::reserve()?);
    let grpc_ports = [Port::reserve()?, Port::reserve()?, Port::reserve()?, Port::reserve()?];
    let grpc = grpc_ports.each_ref().map(Port::address);
    let start = |grpc: &SocketAddr| start(cli, pool.path(), "2000", &grpc.to_string());
    let mut nodes = grpc[1..].iter().map(start).collect::<Result<Vec<_>>>()?;
    let http = [front.address(), nodes[0].address(), nodes[1].address(), nodes[2].address()];
    let _nginx = Nginx::start(
        &(configuration("nginx.conf", 8080, http)?
            + &configuration("nginx-grpc.conf", 50051, grpc)?),
    )?;
    let mut clients = http_clients(front.address());
    for (method, request) in [("Mint", "{}"), ("Stream", r#"{"batches": 1}"#)] {
        clients.push(Box::new(move || call(grpcurl, grpc[0], method, request)));
    }
    let failures = restart_under_load(&mut nodes, clients)?;
    ensure!(failures.is_empty(), "{} requests failed: {:?}", failures.len(), failures[0]);
    Ok(())
}

/// The run without a delay shows that it is the delay that saves the requests.
fn behind_health_checks(cli: &Path) -> Result<()> {
    let failures_with = |delay_ms| {
        let (pool, front) = (tempfile::tempdir()?, Port::reserve()?);
        let start = || start(cli, pool.path(), delay_ms, "127.0.0.1:0");
        let mut nodes = [start()?, start()?];
        let addresses = nodes.each_ref().map(Node::address);
        let _nginx = Nginx::start(&health_checks(front.address(), addresses))?;
        restart_under_load(&mut nodes, http_clients(front.address()))
    };
    let failures = failures_with("5000")?;
    ensure!(failures.is_empty(), "{} requests failed: {:?}", failures.len(), failures[0]);
    ensure!(!failures_with("0")?.is_empty(), "no request failed without a delay either");
    Ok(())
}

/// A balancer that repeats no request, and asks each node's `/readyz` every second or two.
fn health_checks(front: SocketAddr, [a, b]: [SocketAddr; 2]) -> String {
    format!(
        r#"upstream a {{ server {a}; keepalive 64; keepalive_timeout 5s; }}
        upstream b {{ server {b}; keepalive 64; keepalive_timeout 5s; }}
        split_clients $request_id $chosen {{ 50% a; * b; }}
        map $chosen $other {{ a b; b a; }}
        proxy_cache_path checks keys_zone=checks:1m;
        server {{
            listen {front};
            proxy_http_version 1.1; proxy_set_header Connection ""; proxy_next_upstream off;
            location / {{
                auth_request /check; error_page 500 = @other; proxy_pass http://$chosen;
            }}
            location @other {{ proxy_pass http://$other; }}
            location = /check {{
                internal; proxy_pass http://$chosen/readyz;
                proxy_cache checks; proxy_cache_key $chosen; proxy_cache_valid any 1s;
            }}
        }}"#
    )
}

fn start(cli: &Path, pool: &Path, delay_ms: &str, grpc: &str) -> Result<Node> {
    let leaser = &format!("file://{}", pool.display());
    Node::start(cli, &["--leaser", leaser, "--shutdown-delay-ms", delay_ms, "--grpc-listen", grpc])
}

/// Asks for one ID.
type Client<'a> = Box<dyn FnMut() -> Result<String> + Send + 'a>;

/// Gives the failures that the clients met.
fn restart_under_load(nodes: &mut [Node], clients: Vec<Client>) -> Result<Vec<anyhow::Error>> {
    let is_over = &AtomicBool::new(false);
    let ask_until_over = |mut client: Client| {
        let mut answers = Vec::new();
        while !is_over.load(Relaxed) {
            answers.push(client());
            thread::sleep(PAUSE);
        }
        answers
    };
    let answers: Vec<Vec<_>> = thread::scope(|scope| {
        let clients: Vec<_> =
            clients.into_iter().map(|client| scope.spawn(move || ask_until_over(client))).collect();
        let restarted = nodes.iter_mut().try_for_each(restart);
        is_over.store(true, Relaxed);
        restarted.map(|()| clients.into_iter().map(|it| it.join().expect("none panics")).collect())
    })?;
    ensure!(answers.iter().all(|answers| !answers.is_empty()), "a client never asked");
    let hit = answers.iter().filter(|answers| answers.iter().any(Result::is_err)).count();
    let (mut ids, mut failures) = (BTreeSet::new(), Vec::new());
    for answer in answers.into_iter().flatten() {
        match answer {
            Ok(id) => ensure!(ids.insert(id), "an ID was repeated"),
            Err(failure) => failures.push(failure),
        }
    }
    progress(&format!("{} IDs, and {} failures in {hit} clients", ids.len(), failures.len()));
    Ok(failures)
}

fn restart(node: &mut Node) -> Result<()> {
    let until_in_use = |node: &Node| {
        let minted = || node.metric(r#"ids_total{type="sortable"}"#);
        wait_until("a node to get requests", || Ok(minted()? >= 500.0))
    };
    until_in_use(node)?;
    node.restart()?;
    until_in_use(node)
}

fn http_clients(address: SocketAddr) -> Vec<Client<'static>> {
    let client = |keeps_alive: bool| -> Client {
        let mut kept = None;
        Box::new(move || {
            let mut connection = kept.take().map_or_else(|| connect(address), Ok)?;
            let (id, stays_open) = post(&mut connection, keeps_alive)?;
            kept = stays_open.then_some(connection);
            Ok(id)
        })
    };
    [true, false].repeat(CLIENTS).into_iter().map(client).collect()
}

fn connect(address: SocketAddr) -> Result<BufReader<TcpStream>> {
    let stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    Ok(BufReader::new(stream))
}

/// An ID, and whether the connection stays open.
fn post(connection: &mut BufReader<TcpStream>, keeps_alive: bool) -> Result<(String, bool)> {
    let wish = if keeps_alive { "keep-alive" } else { "close" };
    let request = format!("POST /v1/ids HTTP/1.1\r\nHost: test\r\nConnection: {wish}\r\n\r\n");
    connection.get_mut().write_all(request.as_bytes())?;
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        ensure!(connection.read_line(&mut head)? > 0, "the connection was closed");
    }
    ensure!(head.starts_with("HTTP/1.1 201 "), "the answer was {head}");
    let length = head.lines().find_map(|line| line.strip_prefix("Content-Length: "));
    let mut body = vec![0; length.context("the answer has no length")?.parse()?];
    connection.read_exact(&mut body)?;
    Ok((first_id(&body)?, head.contains("Connection: keep-alive")))
}

fn call(grpcurl: &Path, address: SocketAddr, method: &str, request: &str) -> Result<String> {
    let mut call = Command::new(grpcurl);
    call.env_clear().current_dir(setup::root());
    call.args(["-plaintext", "-protoset", "cli/proto/descriptors.binpb", "-d", request]);
    let called = call.arg(address.to_string()).arg(format!("snowmint.v1.Ids/{method}")).output()?;
    ensure!(called.status.success(), "{method}: {}", String::from_utf8_lossy(&called.stderr));
    first_id(&called.stdout)
}

fn first_id(json: &[u8]) -> Result<String> {
    let answer: Value = serde_json::from_slice(json)?;
    Ok(answer["ids"][0].as_str().context("the answer has no ID")?.to_owned())
}
