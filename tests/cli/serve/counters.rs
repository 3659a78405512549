//! A node's counters, and `Blocks` on nodes.

use snowmint::binding::Generator;
use snowmint::{Blocks, Code};

use super::node::{Node, TOKEN, eventually};
use crate::support::{User, run};

fn numbers(node: &Node, name: &str) -> Vec<u64> {
    node.ask(&format!("POST /v1/ids?type=sequential&count=2&name={name}"), "").numbers()
}

fn take(blocks: &Blocks, count: usize) -> Vec<u64> {
    (0..count).map(|_| blocks.next_id().unwrap()).collect()
}

#[test]
fn the_environment_names_several_counters_each_with_its_own_series() {
    let user = User::new();
    let mut serve = user.command("serve --start 5");
    serve.env("SNOWMINT_COUNTER", "a,b");
    let node = Node::run(serve.env("SNOWMINT_COUNTERS", "c, d:start=100:step=10,e%2C%3A:step=2"));
    assert_eq!(numbers(&node, "a,b"), [5, 6]);
    assert_eq!(numbers(&node, "c"), [5, 6]);
    assert_eq!(numbers(&node, "d"), [100, 110]);
    assert_eq!(numbers(&node, "e,:"), [5, 7]);
    node.ask("POST /v1/ids?type=sequential&name=a", "").fails(
        404,
        "invalid_argument",
        "no counter",
    );

    for (list, mention) in [
        ("f:first=1", "NAME:start=N"),
        ("f:start=x", "whole number"),
        ("f:step=0", "`step`"),
        ("f:step=2,f", "two series"),
        (":step=2", "name"),
        ("d", "`start` 100"),
    ] {
        let refused = user.run(&format!("serve --listen 127.0.0.1:0 --counters {list}"));
        refused.fails("invalid_argument", &[mention]);
    }
}

#[test]
fn the_command_and_a_node_share_a_counter_over_two_stores() {
    let user = User::new();
    let [a, b] = ["a", "b"].map(|name| format!("file://{}/{name}", user.state.path().display()));
    let pair = format!("--counter-store {a} --counter-store {b}");
    let advanced = user.run(&format!("counters advance t --above 10 {pair}"));
    assert!(advanced.ok().ends_with("goes on at 11\n"));
    let new = "new --type sequential --name t";
    assert_eq!(user.run(&format!("{new} {pair}")).ids(), [11]);
    assert_eq!(
        run(user.command(new).env("SNOWMINT_COUNTER_STORE", format!("{a} {b}"))).ids(),
        [12]
    );
    run(user.command(new).env("SNOWMINT_COUNTER_STORE", "")).fails("invalid_argument", &[]);
    let reversed = format!("{new} --counter-store {b} --counter-store {a}");
    user.run(&reversed).fails("invalid_argument", &["same order"]);
    user.run(&format!("new {pair}")).fails("invalid_argument", &["--counter-store"]);

    let listed = user.run(&format!("counters list --json {pair}")).json();
    assert!(listed[1]["greatest"] == "12" && listed[1]["position"] == 2, "{listed:?}");
    let one = user.run(&format!("counters advance t --above 0 --leaser {b}"));
    assert!(one.stderr.contains("only store 2 of 2"), "{one:?}");
    assert_eq!(numbers(&Node::start(&user, &format!("--counter t {pair}")), "t"), [13, 15]);
}

#[test]
fn a_client_fails_over_between_nodes_and_rides_out_their_outage() {
    let user = User::new();
    let [first, second] = [(); 2].map(|()| Node::with_token(&user, "--counters t:step=2"));
    let url = format!("{},{}", first.url(), second.address);
    let blocks = Blocks::builder().block_size(10).token(TOKEN).open(&url, "t").unwrap();
    let mut all = take(&blocks, 25);
    drop(first);
    all.extend(take(&blocks, 26));
    eventually("it has fetched ahead", || blocks.is_finished());
    let nodes_own = numbers(&second, "t");
    drop(second);

    all.extend(take(&blocks, 19));
    assert_eq!(blocks.next_id().unwrap_err().code(), Code::StoreUnavailable);
    assert!(all.is_sorted_by(|a, b| a < b) && all.iter().all(|it| it % 2 == 1), "{all:?}");
    assert!(!all.contains(&nodes_own[0]));
}

#[test]
fn a_node_refuses_a_wrong_token_and_other_terms_than_its_own() {
    let user = User::new();
    let node = Node::with_token(&user, "--counter t");
    let client = || Blocks::builder().token(TOKEN);
    for (builder, name, code, mention) in [
        (Blocks::builder(), "t", Code::StoreDenied, "`token`"),
        (client().token("wrong").block_size(1), "t", Code::StoreDenied, "`token`"),
        (client(), "u", Code::InvalidArgument, "--counter"),
        (client().step(2), "t", Code::InvalidArgument, "`step` 1"),
        (client().namespace("other"), "t", Code::InvalidArgument, "`namespace`"),
        (client().block_size(1_000_001), "t", Code::InvalidArgument, "`block_size`"),
    ] {
        assert!(!format!("{builder:?}").contains(TOKEN));
        let error = builder.open(&node.url(), name).unwrap_err();
        assert!(error.code() == code && error.message().contains(mention), "{error}");
    }
    // A batch that is larger than one answer may be.
    let mut batch = vec![0; 1_000_002];
    client().start(1).block_size(1).open(&node.url(), "t").unwrap().fill(&mut batch).unwrap();
    assert!(batch.into_iter().eq(1001..=1_001_002));
}

#[test]
fn a_node_without_a_token_gives_blocks_to_anybody_and_a_foreign_node_is_noticed() {
    let users = [User::new(), User::new()];
    let [ahead, foreign] = [("--start 5000", 0), ("", 1)]
        .map(|(flags, user)| Node::start(&users[user], &format!("--counter t {flags}")));
    let ask = |body| foreign.ask("POST /v1/blocks", body);
    assert_eq!(ask(r#"{"name":"t","count":3}"#).json(200)["first"], "1001");
    ask(r#"{"name":"t","count":1000001}"#).fails(400, "invalid_argument", "`count`");
    ask(r#"{"name":"u","count":1}"#).fails(404, "invalid_argument", "no counter");

    let url = format!("{},{}", ahead.url(), foreign.address);
    let blocks = Blocks::builder().block_size(1).open(&url, "t").unwrap();
    assert_eq!(take(&blocks, 2), [6000, 6001]);
    drop(ahead);
    assert_eq!(blocks.next_id().unwrap_err().code(), Code::StoreUnsafe);
}

#[test]
fn a_client_goes_on_when_only_a_store_that_has_fallen_behind_is_left() {
    let user = User::new();
    let [a, b] = ["a", "b"].map(|name| user.state.path().join(name));
    let [url_a, url_b] = [&a, &b].map(|folder| format!("file://{}", folder.display()));
    let flags = format!("--counter t --counter-store {url_a} --counter-store {url_b}");
    let [first, second] = [(); 2].map(|()| Node::start(&user, &flags));
    user.run(&format!("counters advance t --above 1000000 --leaser {url_b}"));
    let url = format!("{},{}", first.url(), second.address);
    let blocks = Blocks::builder().block_size(1).open(&url, "t").unwrap();
    assert_eq!(take(&blocks, 2)[1], 1_000_002);
    drop(first);
    std::fs::write(b.join("ns-default/counter-t"), "damaged").unwrap();
    assert!(take(&blocks, 3).iter().all(|number| number % 2 == 1));
}

#[cfg(unix)]
#[test]
fn the_example_client_keeps_a_buffer_and_fails_over() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use crate::support::root;

    let user = User::new();
    let [first, second] =
        ["1", "2"].map(|worker| Node::start(&user, &format!("--workers {worker}")));
    let mut python = Command::new("python3");
    python.arg(root().join("examples/deployment/client.py")).args([first.url(), second.url()]);
    let mut client = python.env("no_proxy", "*").stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(client.stdout.take().unwrap()).lines();
    let mut ids = lines.map(|line| line.unwrap().parse::<u64>().unwrap());
    let worker = |id: &u64| snowmint::Layout::default().decode(*id).unwrap().worker;

    let mut all: Vec<_> = ids.by_ref().take(1000).collect();
    let (used, other) = if worker(&all[999]) == 1 { (first, 2) } else { (second, 1) };
    drop(used);
    // More than the pipe and the buffer held.
    all.extend(ids.by_ref().take(10_000));
    client.kill().unwrap();
    client.wait().unwrap();
    assert_eq!((all.len(), worker(&all[10_999])), (11_000, other));
    all.sort_unstable();
    assert!(all.is_sorted_by(|a, b| a < b));
}
