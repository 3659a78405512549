use std::collections::BTreeSet;
use std::thread;

use serde_json::json;
use snowmint::Uuid;

use super::node::{Node, eventually, request};
use super::openapi;
use crate::support::User;

const MINT: &str = "POST /v1/ids";

#[test]
fn a_bare_request_gives_one_sortable_id_that_decodes_as_on_the_command_line() {
    let user = User::new();
    let node = Node::start(&user, "--workers 7 --layout twitter");
    let answer = node.ask(MINT, "").json(201);
    let id = answer["id"].as_str().unwrap();
    assert_eq!(answer["ids"], json!([id]));

    let decoded = node.ask(&format!("GET /v1/ids/{id}"), "").json(200);
    assert_eq!(decoded, user.run(&format!("decode --json --layout twitter {id}")).json()[0]);
    assert_eq!(decoded["worker"], 7);
    let uuid = node.ask("GET /v1/ids/%7B017F22E2-79B0-7CC3-98C4-DC0C0C07398F%7D", "").json(200);
    assert_eq!(uuid["timestamp_ms"], 1_645_557_742_000_u64);
    node.ask("GET /v1/ids/1.75929E+17", "").fails(400, "invalid_id", "spreadsheet");
}

#[test]
fn every_type_is_ordered_by_query_or_by_a_body_of_any_content_type() {
    let user = User::new();
    let node = Node::start(&user, "--counter tickets --counter é/& --start 2 --step 2");
    let form = "Content-Type: application/x-www-form-urlencoded\r\n";
    for (kind, version) in [("uuid7", 7), ("opaque", 4)] {
        let body = json!({ "type": kind, "count": 3 });
        assert_eq!(openapi::check_request("/v1/ids", &body), Ok(()));
        let by_body = node.ask_with(MINT, form, &body.to_string());
        assert!(by_body.json(201).get("id").is_none());
        let by_query = node.ask(&format!("{MINT}?type={kind}"), r#"{"count": 2.0}"#);
        let ids: BTreeSet<_> = by_body.ids().into_iter().chain(by_query.ids()).collect();
        assert_eq!(ids.len(), 5);
        assert!(ids.iter().all(|id| id.parse::<Uuid>().unwrap().get_version_num() == version));
    }
    let tickets = node.ask(MINT, r#"{"type": "sequential", "name": "tickets", "count": 2500}"#);
    assert_eq!(tickets.numbers(), (1..=2500).map(|n| 2 * n).collect::<Vec<_>>());
    assert_eq!(node.ask(&format!("{MINT}?type=sequential&name=%C3%A9/%26"), "").numbers(), [2]);
    assert_eq!(node.metric(r#"ids_total{type="sequential"}"#), 2501.0);
    assert_eq!(node.metric(r#"ids_total{type="opaque"}"#), 5.0);
}

#[test]
fn a_lazy_node_with_shards_gets_ready_and_mints_only_in_a_given_shard() {
    let user = User::new();
    let node = Node::start(&user, "--lazy --layout worker=8,sequence=8,shard=6");
    eventually("the node is ready", || node.ask("GET /readyz", "").status == 200);
    let body = json!({ "shard": 5, "count": 1500 });
    assert_eq!(openapi::check_request("/v1/ids", &body), Ok(()));
    let ids = node.ask(MINT, &body.to_string()).numbers();
    assert!(ids.len() == 1500 && ids.is_sorted_by(|a, b| a < b));
    assert!(ids.iter().all(|id| id % 64 == 5));
    let id = node.ask(&format!("{MINT}?shard=0"), "").numbers()[0];
    assert_eq!(node.ask(&format!("GET /v1/ids/{id}"), "").json(200)["shard"], 0);

    for (body, mention) in [
        ("", "0 to 63"),
        (r#"{"shard": 64}"#, "0 to 63"),
        (r#"{"shard": -1}"#, "whole number"),
        (r#"{"shard": 1.5}"#, "whole number"),
        (r#"{"shard": 1, "type": "uuid7"}"#, "sortable"),
    ] {
        node.ask(MINT, body).fails(400, "invalid_argument", mention);
    }
    let plain = Node::start(&User::new(), "--leaser fixed:1");
    plain.ask(&format!("{MINT}?shard=0"), "").fails(400, "invalid_argument", "has none");
}

#[test]
fn typeids_are_minted_at_every_length_and_decode() {
    let user = User::new();
    let node = Node::start(&user, "");
    for (count, prefix) in [(1, "user"), (2, ""), (1000, "a_b"), (2001, &"z".repeat(63))] {
        let body = json!({ "type": "typeid", "prefix": prefix, "count": count });
        assert_eq!(openapi::check_request("/v1/ids", &body), Ok(()));
        let ids = node.ask(MINT, &body.to_string()).ids();
        assert!(ids.len() == count && ids.is_sorted_by(|a, b| a < b));
        let uuid = snowmint::parse_typeid(&ids[count - 1], Some(prefix)).unwrap();
        let decoded = node.ask(&format!("GET /v1/ids/{}", ids[count - 1]), "").json(200);
        assert_eq!(decoded["timestamp_ms"], snowmint::uuid7_timestamp_ms(uuid).unwrap());
    }
    assert_eq!(node.metric(r#"ids_total{type="typeid"}"#), 3004.0);
    for (query, mention) in [
        ("type=typeid", "`prefix`"),
        ("type=typeid&prefix=%22", "lower-case"),
        ("prefix=a", "typeid"),
    ] {
        node.ask(&format!("{MINT}?{query}"), "").fails(400, "invalid_argument", mention);
    }
}

#[test]
fn two_nodes_under_load_repeat_no_id() {
    let user = User::new();
    let nodes = [(); 2].map(|()| Node::start(&user, "--workers 0-1 --counter c --block-size 7"));
    for order in ["count=10000", "type=sequential&name=c&count=100"] {
        let fetch = |node: &Node| {
            let ids: Vec<_> =
                (0..3).flat_map(|_| node.ask(&format!("{MINT}?{order}"), "").numbers()).collect();
            assert!(ids.is_sorted());
            ids
        };
        let all: Vec<_> = thread::scope(|scope| {
            let callers = [0, 0, 1, 1].map(|index| &nodes[index]);
            callers
                .map(|node| scope.spawn(move || fetch(node)))
                .map(|it| it.join().unwrap())
                .concat()
        });
        let count: usize = order.rsplit('=').next().unwrap().parse().unwrap();
        assert_eq!(BTreeSet::from_iter(all).len(), 12 * count);
    }
}

#[test]
fn a_counter_at_its_end_refuses() {
    let user = User::new();
    let node = Node::start(&user, &format!("--counter c --start {}", i64::MAX));
    let next = || node.ask(&format!("{MINT}?type=sequential&name=c"), "");
    assert_eq!(next().numbers(), [i64::MAX as u64]);
    next().fails(409, "counter_exhausted", "");
}

#[test]
fn bad_input_gets_a_problem_document_and_mints_nothing() {
    let user = User::new();
    let node = Node::start(&user, "--counter tickets");
    for count in ["0", "-1", "1.5", "10001", "1e99", "18446744073709551617", "null", "[1]", "%22"] {
        node.ask(&format!("{MINT}?count={count}"), "").fails(400, "invalid_argument", "10,000");
        node.ask(MINT, &format!(r#"{{"count": {count}}}"#)).fails(400, "invalid_argument", "count");
    }
    for (query, body, mention) in [
        ("", "{", "not JSON"),
        ("", "{} {}", "not JSON"),
        ("", &"[".repeat(60_000), "not JSON"),
        ("", "[]", "no object"),
        ("", r#"{"count": "2"}"#, "whole number"),
        ("", r#"{"type": "ulid"}"#, "sortable"),
        ("", r#"{"cuont": 2}"#, "cuont"),
        ("", r#"{"type": "sequential"}"#, "`name`"),
        ("", r#"{"type": "sequential", "name": 1}"#, "string"),
        ("", r#"{"name": "tickets"}"#, "sequential"),
        ("?type=", "", "sortable"),
        ("?%FF%0A=1", "", "no field"),
        ("?count=1", r#"{"count": 2}"#, "once"),
    ] {
        node.ask(&format!("{MINT}{query}"), body).fails(400, "invalid_argument", mention);
    }
    let unlisted = node.ask(MINT, r#"{"type": "sequential", "name": "other"}"#);
    unlisted.fails(404, "invalid_argument", "--counter");
    node.ask("GET /", "").fails(404, "invalid_argument", "/openapi.json");
    let fetched = node.ask("GET /v1/ids", "");
    fetched.fails(405, "invalid_argument", "POST");
    assert_eq!(fetched.headers["allow"], "POST");

    assert_eq!(node.metric(r#"ids_total{type="sortable"}"#), 0.0);
    assert_eq!(node.metric(r#"requests_total{route="mint",status="4xx"}"#), 33.0);
    assert_eq!(node.metric(r#"request_duration_seconds_count{route="mint"}"#), 33.0);
}

#[test]
fn a_body_over_64_kib_is_refused_however_it_comes() {
    let user = User::new();
    let node = Node::start(&user, "");
    assert_eq!(node.ask(MINT, &" ".repeat(65_536)).ids().len(), 1);
    let over = " ".repeat(65_537);
    let head = format!("{MINT} HTTP/1.1\r\nHost: test\r\n");
    for text in [
        request(MINT, "", &over),
        format!("{head}Content-Length: 99999999999\r\n\r\n"),
        format!("{head}Transfer-Encoding: chunked\r\n\r\n10001\r\n{over}\r\n"),
    ] {
        node.connect().send(&text).answer(MINT).fails(413, "invalid_argument", "64 KiB");
    }
}

#[test]
fn only_a_listed_origin_may_read_an_answer() {
    const ALLOWED: &str = "access-control-allow-origin";
    let user = User::new();
    let (closed, open) = (Node::start(&user, ""), Node::start(&user, "--allow-origin *"));
    let listed = Node::start(&user, "--allow-origin HTTPS://App.example:443/,http://[::1]:81");
    let ask =
        |node: &Node, target, origin| node.ask_with(target, &format!("Origin: {origin}\r\n"), "");

    for (node, origin) in [(&listed, "https://app.example"), (&open, "http://any.example")] {
        let preflight = ask(node, "OPTIONS /v1/leases/acquire", origin);
        assert_eq!((preflight.status, &*preflight.headers[ALLOWED]), (204, origin));
        assert!(preflight.headers["access-control-allow-headers"].contains("authorization"));
        let refusal = ask(node, "POST /v1/leases/acquire", origin).headers;
        assert_eq!((&*refusal[ALLOWED], &*refusal["vary"]), (origin, "origin"));
        assert!(refusal["access-control-expose-headers"].contains("snowmint-retry-after-ms"));
    }
    for (node, origin) in [(&closed, "https://app.example"), (&listed, "https://app.example.net")] {
        for target in [MINT, "OPTIONS /v1/ids"] {
            assert!(!ask(node, target, origin).headers.contains_key(ALLOWED));
        }
    }
}

#[test]
fn a_long_list_is_whole_at_every_length() {
    let user = User::new();
    let node = Node::start(&user, "--counter c --start 0 --step 7 --block-size 999");
    let (mut connection, mut taken) = (node.connect(), 0);
    for count in [1001, 999, 1000, 2000, 2001, 10_000] {
        let mut ask = |fields: &str| {
            let target = format!("{MINT}?count={count}&{fields}");
            let answer = connection.send(&request(&target, "", "")).answer(MINT);
            assert_eq!(answer.body, format!("{}\n", json!({ "ids": answer.ids() })));
            answer
        };
        let expected: Vec<_> = (taken..taken + count).map(|n| 7 * n).collect();
        assert_eq!(ask("type=sequential&name=c").numbers(), expected);
        taken += count;
        for fields in ["type=sortable", "type=opaque"] {
            assert_eq!(BTreeSet::from_iter(ask(fields).ids()).len() as u64, count);
        }
    }
}
