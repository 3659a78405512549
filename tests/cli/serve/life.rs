//! A node's start and end, and what it does while a store, a tick or a client holds it up.

use std::fs;
use std::io::Write;
use std::net::TcpListener;

use super::leases::{call, wish};
use super::node::{Node, TOKEN, eventually, request};
use crate::support::{BINARY, User};

const MINT: &str = "POST /v1/ids";

#[test]
fn a_mistake_in_the_flags_ends_it_before_it_listens() {
    let user = User::new();
    for (flags, mention) in [
        ("--token=", "`token`"),
        ("--token t --leaser fixed:7", "name a store"),
        ("--token t --client-workers 1024", "0 to 1023"),
        ("--token t --client-namespace=", "namespace"),
        ("--client-workers 1", "--token"),
        ("--block-size 5", "--counter"),
        ("--counter=", "name"),
        ("--allow-origin app.example", "scheme"),
        ("--allow-origin https://app.example/page", "no path"),
        ("--stall-timeout-ms 0", "--stall-timeout-ms"),
    ] {
        user.run(&format!("serve --listen 127.0.0.1:0 {flags}"))
            .fails("invalid_argument", &[mention]);
    }
    user.run("serve --listen 8080").fails("invalid_argument", &["--listen"]);
    let node = Node::start(&user, "");
    user.run(&format!("serve --listen {}", node.address)).fails("io_error", &["in use"]);
}

#[test]
fn a_signal_lets_a_request_end_and_then_releases_the_lease() {
    for signal in [libc::SIGTERM, libc::SIGINT] {
        let user = User::new();
        let node = Node::start(&user, "--workers 7 --permanent");
        let (mut idle, mut busy) = (node.connect(), node.connect());
        idle.send(&request(MINT, "", "")).answer(MINT).ids();
        let whole = request(MINT, "Expect: 100-continue\r\n", r#"{"count": 9000}"#);
        let (head, body) = whole.split_at(whole.find('{').unwrap());
        assert_eq!(busy.send(head).head().0, 100);

        node.signal(signal);
        assert!(idle.ends());
        let last = *busy.send(body).answer(MINT).numbers().last().unwrap();
        assert!(busy.ends());
        assert_eq!(node.wait().code(), Some(0));
        assert!(user.run("new --workers 7").ids()[0] > last);
    }
}

#[test]
fn without_its_store_a_node_serves_to_the_end_of_its_span_and_later_recovers() {
    let user = User::new();
    let (folder, aside) = (user.state.path().join("pool"), user.state.path().join("aside"));
    let leaser = format!("--leaser file://{}", folder.display());
    let short = Node::start(&user, &format!("{leaser} --lease-ttl-ms 1000"));
    let long = Node::start(&user, &format!("{leaser} --permanent"));
    fs::rename(&folder, &aside).unwrap();
    eventually("a file blocks the folder", || {
        let _ = fs::remove_dir_all(&folder);
        fs::write(&folder, "").is_ok()
    });

    eventually("it is not ready", || short.ask("GET /readyz", "").status == 503);
    let refusal = short.ask(MINT, "");
    refusal.fails(503, "lease_expired", "");
    assert_eq!(refusal.headers["retry-after"], "1");
    assert_eq!(short.ask("GET /healthz", "").status, 200);
    assert_eq!(short.ask(MINT, r#"{"type": "uuid7"}"#).ids().len(), 1);
    assert_eq!([short.metric("ready"), short.metric("lease_remaining_seconds")], [0.0; 2]);
    eventually("a failure is counted", || short.metric("renewal_failures_total") > 0.0);
    assert_eq!((long.ask(MINT, "").status, long.metric("ready")), (201, 1.0));

    fs::remove_file(&folder).unwrap();
    eventually("it is ready", || short.ask("GET /readyz", "").status == 200);
    eventually("it mints", || short.ask(MINT, "").status == 201);
}

#[test]
fn a_node_runs_ahead_and_shows_its_lead() {
    let user = User::new();
    // One ID in each tick of 10 ms, so the batch is worth 100 seconds.
    let node = Node::start(&user, "--layout tick=10,sequence=0 --max-ahead-ms 120000");
    assert_eq!(node.ask(MINT, r#"{"count": 10000}"#).ids().len(), 10_000);
    assert!((50.0..=100.0).contains(&node.metric("ahead_seconds")));
    assert_eq!([node.metric("ready"), node.metric("sequence_waits_total")], [1.0, 0.0]);
}

#[test]
fn a_lazy_node_leases_without_being_asked() {
    let user = User::new();
    let node = Node::start(&user, "--lazy --workers 7");
    eventually("it has a worker", || node.metric("worker") == 7.0);
}

/// With one thread, any wait that held it would stop the other requests.
fn on_one_thread(user: &User, flags: &str) -> Node {
    Node::run(user.command(&format!("serve {flags}")).env("TOKIO_WORKER_THREADS", "1"))
}

#[test]
fn a_full_tick_holds_up_no_other_request() {
    let user = User::new();
    let node = on_one_thread(&user, "--layout tick=3600000,time=24,sequence=2");
    let mut waiting = [(); 3].map(|()| node.connect());
    for connection in &mut waiting {
        connection.send(&request(MINT, "", r#"{"count": 100}"#));
    }
    eventually("they all wait", || node.metric("sequence_waits_total") >= 3.0);
    assert_eq!(node.ask(MINT, r#"{"type": "opaque"}"#).ids().len(), 1);
    assert_eq!(node.ask("GET /readyz", "").status, 200);
    assert!(waiting.iter_mut().all(|connection| connection.is_unanswered()));
}

#[test]
fn a_silent_store_holds_up_no_other_request() {
    let (user, silent) = (User::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    // Each host is waited for in turn, so that no call fails before the test ends.
    let hosts = vec![silent.local_addr().unwrap().to_string(); 30].join(",");
    let flags = "--lazy --counter c --acquire-timeout-ms 600000";
    let node = on_one_thread(&user, &format!("--leaser etcd://{hosts} --token {TOKEN} {flags}"));
    let (mut counting, mut leasing) = (node.connect(), node.connect());
    counting.send(&request(MINT, "", r#"{"type": "sequential", "name": "c"}"#));
    leasing.send(&call("acquire", &serde_json::json!({ "request": wish() })).1);
    let _node_counter_and_client = [(); 3].map(|()| silent.accept().unwrap());

    assert_eq!(node.ask(MINT, r#"{"type": "uuid7"}"#).ids().len(), 1);
    node.ask(MINT, "").fails(503, "lease_expired", "");
    node.ask("GET /readyz", "").fails(503, "lease_expired", "");
    assert!(counting.is_unanswered() && leasing.is_unanswered());
}

#[test]
fn a_client_that_stalls_is_dropped() {
    let user = User::new();
    let node = Node::start(&user, "--stall-timeout-ms 300");
    let whole = request(MINT, "", "{}");
    let mut stalled = [0, 10, whole.len() - 1].map(|sent| {
        let mut connection = node.connect();
        connection.send(&whole[..sent]);
        connection
    });
    assert!(stalled.iter_mut().all(|connection| connection.ends()));

    // One that never reads. Its writes fail once the node has let go.
    let (mut deaf, large) = (node.connect(), request("GET /openapi.json", "", "").repeat(500));
    eventually("it is dropped", || deaf.0.get_mut().write_all(large.as_bytes()).is_err());
}

#[test]
fn idle_clients_cannot_take_the_descriptors_that_a_renewal_needs() {
    let user = User::new();
    let script = format!("ulimit -n 64; exec '{BINARY}' serve --lease-ttl-ms 400");
    let mut shell = user.program("sh");
    let node = Node::run(shell.args(["-c", &script]).env("SNOWMINT_STALL_TIMEOUT_MS", "90000"));
    let mut first = node.connect();
    let _crowd: Vec<_> = (0..80).map(|_| node.connect()).collect();
    let mut metric = |name: &str| -> u64 {
        let page = first.send(&request("GET /metrics", "", "")).answer("GET /metrics").body;
        let mut values = page.lines().filter_map(|line| line.strip_prefix(name));
        values.next().unwrap().trim().parse().unwrap()
    };
    eventually("the node is full", || metric("snowmint_connections") >= 32);
    let before = metric("snowmint_renewals_total");
    eventually("it renews", || metric("snowmint_renewals_total") >= before + 3);
}

#[test]
fn a_node_says_which_pool_it_uses_and_shows_no_secret() {
    let (user, silent) = (User::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (folder, store) = (user.state.path().display(), silent.local_addr().unwrap());
    for (flags, start, place) in [
        (String::new(), r#"namespace "default" of file://"#, folder.to_string()),
        (
            format!("--lazy --namespace orders --leaser redis://app:{TOKEN}@{store}"),
            r#"namespace "orders" of redis://"#,
            store.to_string(),
        ),
    ] {
        let node = Node::with_token(&user, &flags);
        eventually("it names its pool", || node.log().contains("snowmint: pool: "));
        let log = node.log();
        assert!(log.contains(start) && log.contains(&place) && !log.contains(TOKEN), "{log}");
    }
}

#[test]
fn after_id_beside_a_counter_gets_a_warning_with_the_remedy() {
    let user = User::new();
    for (flags, is_warned) in
        [("--after-id 2500 --counter c", true), ("--after-id 2500", false), ("--counter c", false)]
    {
        let node = Node::start(&user, flags);
        // A node answers only after it has logged its start.
        node.ask(MINT, "").ids();
        assert_eq!(node.log().contains("snowmint counters advance"), is_warned, "{flags}");
    }
}
