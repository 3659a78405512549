//! The lease routes, as a client in any language calls them, honestly or not.

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::node::{Answer, Node, TOKEN, request};
use super::openapi;
use crate::support::User;

const HOUR_MS: u64 = 3_600_000;

pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64
}

/// For worker 7, and for longer than any test runs.
pub fn wish() -> Value {
    json!({
        "workers": [[7, 7]],
        "now_ms": now_ms(),
        "until_ms": now_ms() + HOUR_MS,
        "namespace": "default",
        "layout": "default",
        "max_clock_skew_ms": 0,
    })
}

fn with(mut object: Value, changes: Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

fn without_token(lease: &Value) -> Value {
    with(lease.clone(), json!({ "token": null }))
}

/// The target and the whole request.
pub fn call(name: &str, body: &Value) -> (String, String) {
    let target = format!("POST /v1/leases/{name}");
    let text = request(&target, &format!("Authorization: Bearer {TOKEN}\r\n"), &body.to_string());
    (target, text)
}

/// Has its own worker apart from its clients'.
fn start(user: &User, flags: &str) -> Node {
    Node::with_token(user, &format!("--workers 100-200 --client-workers 5-9 {flags}"))
}

impl Node {
    #[track_caller]
    fn call(&self, name: &str, body: Value) -> Answer {
        let (target, text) = call(name, &body);
        let answer = self.connect().send(&text).answer(&target);
        if answer.status < 300 {
            assert_eq!(openapi::check_request(&format!("/v1/leases/{name}"), &body), Ok(()));
        }
        answer
    }

    #[track_caller]
    fn acquire(&self, changes: Value) -> Answer {
        self.call("acquire", json!({ "request": with(wish(), changes) }))
    }

    #[track_caller]
    fn renew(&self, lease: &Value, changes: Value) -> Answer {
        self.call("renew", json!({ "lease": lease, "request": with(wish(), changes) }))
    }

    #[track_caller]
    fn release(&self, lease: &Value, last_used_ms: u64) -> Answer {
        self.call("release", json!({ "lease": lease, "last_used_ms": last_used_ms }))
    }
}

fn ms(lease: &Value, end: &str) -> u64 {
    lease[end].as_u64().unwrap()
}

/// The line of `leases list` for worker 7.
fn record(user: &User) -> String {
    user.run("leases list").ok().lines().find(|line| line.starts_with("7 ")).unwrap().to_owned()
}

#[test]
fn the_routes_are_off_without_a_token_and_closed_without_the_right_one() {
    let user = User::new();
    Node::start(&user, "").acquire(json!({})).fails(404, "unsupported", "--token");
    let node = start(&user, "");
    for header in ["", "Bearer", "Bearer hunter", "Bearer hunter22", "Basic hunter2", "hunter2"] {
        let header = format!("Authorization: {header}\r\n");
        for name in ["acquire", "renew", "release"] {
            let answer = node.ask_with(&format!("POST /v1/leases/{name}"), &header, "{}");
            answer.fails(401, "store_denied", "token");
        }
    }
}

#[test]
fn any_node_of_a_pool_honours_a_lease_and_the_next_span_follows_it() {
    let user = User::new();
    let (first, other_zone) = (start(&user, ""), Node::with_token(&user, "--workers 300"));
    let lease = first.acquire(json!({})).json(200);
    assert!(record(&user).contains("127.0.0.1 through "), "{}", record(&user));
    let full = first.acquire(json!({}));
    assert_eq!(full.status, 204);
    assert!(full.headers["snowmint-retry-after-ms"].parse::<u64>().unwrap() > 100_000);

    let renewed = other_zone.renew(&lease, json!({ "now_ms": now_ms() + 1000 })).json(200);
    assert!(ms(&renewed, "not_after_ms") > ms(&lease, "not_after_ms"));
    let last_used_ms = now_ms() + 2000;
    assert_eq!(other_zone.release(&renewed, last_used_ms).status, 204);
    assert_eq!(first.renew(&renewed, json!({})).status, 204);

    assert_eq!(first.acquire(json!({ "now_ms": last_used_ms })).status, 204);
    let next = first.acquire(json!({ "now_ms": last_used_ms + 1 })).json(200);
    assert_eq!((&next["worker"], ms(&next, "not_before_ms")), (&json!(7), last_used_ms + 1));
}

#[test]
fn a_token_renews_once_and_a_client_that_names_its_holder_survives_a_lost_reply() {
    let user = User::new();
    let node = start(&user, "");
    let first = node.acquire(json!({})).json(200);
    let second = node.renew(&first, json!({})).json(200);
    assert_eq!(node.renew(&first, json!({})).status, 204);
    assert!(node.log().contains("another copy of 127.0.0.1"), "{}", node.log());

    let [a, b, c] = ["a", "b", "c"].map(|digit| digit.repeat(32));
    let naming = |next: &str, unconfirmed: &[&str]| {
        with(second.clone(), json!({ "next_holder": next, "unconfirmed_holders": unconfirmed }))
    };
    assert_eq!(node.renew(&naming(&a, &[]), json!({})).status, 200);
    node.renew(&naming(&a, &[&a]), json!({})).fails(503, "store_unavailable", "already");
    assert_eq!(node.renew(&naming(&b, &[&a]), json!({})).status, 200);
    assert_eq!(node.renew(&naming(&c, &[&a]), json!({})).status, 204);
    node.renew(&naming("a\nb", &[]), json!({})).fails(400, "invalid_argument", "`next_holder`");
    node.renew(&naming(&c, &[&*a; 65]), json!({})).fails(400, "invalid_argument", "up to 64");
}

#[test]
fn spans_workers_and_namespaces_are_bounded() {
    let user = User::new();
    let node = start(&user, "--client-ttl-ms 60000 --client-namespace a:b.c --client-namespace d");
    node.acquire(json!({})).fails(400, "invalid_argument", "--client-namespace");
    let outside = json!({ "namespace": "d", "workers": [[0, 4], [10, u64::MAX]] });
    node.acquire(outside).fails(400, "invalid_argument", "5-9");

    let now_ms = now_ms();
    let greedy = json!({
        "namespace": "a:b.c", "workers": [[9, u64::MAX]], "now_ms": now_ms, "until_ms": 1_u64 << 52,
    });
    let lease = node.acquire(greedy.clone()).json(200);
    assert_eq!((&lease["worker"], ms(&lease, "not_after_ms")), (&json!(9), now_ms + 60_000));
    let (lease, first) = (node.renew(&lease, greedy).json(200), lease);
    assert_eq!(without_token(&lease), without_token(&first));
    assert_eq!(node.renew(&lease, json!({ "namespace": "d" })).status, 204);
    assert_eq!(node.release(&lease, now_ms).status, 204);
    assert!(!user.run("leases list --namespace a:b.c").ok().contains("held"));

    let zoned = Node::with_token(&user, "--datacenter 1");
    zoned.acquire(json!({})).fails(400, "invalid_argument", "32-63");
}

#[test]
fn a_client_s_clock_and_layout_are_checked_even_if_it_waives_the_check() {
    let user = User::new();
    let node = start(&user, "");
    let lease = node.acquire(json!({ "layout": "datacenter=3" })).json(200);
    for (changes, code) in [
        (json!({ "now_ms": now_ms() + HOUR_MS }), "clock_skew"),
        (json!({ "now_ms": now_ms() - HOUR_MS, "max_clock_skew_ms": 2 * HOUR_MS }), "clock_skew"),
        (json!({ "now_ms": now_ms() - 5000, "max_clock_skew_ms": 1 }), "clock_skew"),
        (json!({ "now_ms": 1_u64 << 52 }), "time_exhausted"),
        (json!({ "layout": "twitter" }), "layout_mismatch"),
    ] {
        node.acquire(changes.clone()).fails(409, code, "");
        node.renew(&lease, changes).fails(409, code, "");
    }
}

#[test]
fn no_client_can_renew_or_release_another_s_lease() {
    let user = User::new();
    let node = start(&user, "");
    let former = node.acquire(json!({ "now_ms": now_ms() - 100 })).json(200);
    node.release(&former, 0);
    let victim = node.acquire(json!({})).json(200);
    let own = node.acquire(json!({ "workers": [[8, 8]] })).json(200);
    let before = record(&user);

    let (_, of_the_pool) = own["token"].as_str().unwrap().split_once('.').unwrap();
    let holderless = json!(format!(".{of_the_pool}"));
    for token in [&own["token"], &former["token"], &holderless, &json!(""), &json!(TOKEN)] {
        let forged = with(victim.clone(), json!({ "token": token }));
        assert_eq!(node.renew(&forged, json!({})).status, 204);
        assert_eq!(node.release(&forged, 0).status, 204);
        assert_eq!(record(&user), before);
    }
    assert_eq!(node.renew(&victim, json!({})).status, 200);
}

#[test]
fn a_lie_about_its_own_lease_reaches_neither_an_earlier_span_nor_the_future() {
    let user = User::new();
    let node = start(&user, "--max-clock-skew-ms 200000 --client-ttl-ms 1000");
    // Its holder may stamp this span until the end, and never releases it.
    let earlier_end_ms = ms(&node.acquire(json!({})).json(200), "not_after_ms");
    let liar = node.acquire(json!({ "now_ms": earlier_end_ms + 1 })).json(200);

    let before = record(&user);
    let endless = with(liar.clone(), json!({ "not_after_ms": now_ms() + HOUR_MS }));
    node.release(&endless, now_ms() + HOUR_MS).fails(400, "invalid_argument", "last_used_ms");
    assert_eq!(node.renew(&endless, json!({})).status, 204);
    assert!(node.log().contains("if the lease that 127.0.0.1 shows is true"), "{}", node.log());
    assert_eq!(record(&user), before);

    let shrunk = with(liar.clone(), json!({ "not_before_ms": 0, "not_after_ms": 0 }));
    let past = json!({ "now_ms": earlier_end_ms - 5000, "until_ms": 0 });
    assert_eq!(node.renew(&shrunk, past.clone()).status, 204);
    let renewed = node.renew(&with(liar.clone(), json!({ "not_before_ms": 0 })), past).json(200);
    assert_eq!(without_token(&renewed), without_token(&liar));
    let shrunk = with(shrunk, json!({ "token": renewed["token"] }));
    assert_eq!(node.release(&shrunk, 0).status, 204);
    assert_eq!(node.acquire(json!({ "now_ms": earlier_end_ms })).status, 204);
    let next = node.acquire(json!({ "now_ms": earlier_end_ms + 2 })).json(200);
    assert!(ms(&next, "not_before_ms") > earlier_end_ms);
}

#[test]
fn a_malformed_call_is_refused_by_its_field() {
    let user = User::new();
    let node = start(&user, "");
    for (changes, mention) in [
        (json!({ "workers": [[7, 6]] }), "`workers`"),
        (json!({ "workers": [7] }), "`workers`"),
        (json!({ "workers": [] }), "5-9"),
        (json!({ "now_ms": 1.5 }), "`now_ms`"),
        (json!({ "now_ms": 0 }), "epoch"),
        (json!({ "until_ms": u64::MAX }), "`until_ms`"),
        (json!({ "max_clock_skew_ms": -1 }), "`max_clock_skew_ms`"),
        (json!({ "namespace": "../default" }), "namespace"),
        (json!({ "layout": "twiter" }), "twitter"),
    ] {
        node.acquire(changes).fails(400, "invalid_argument", mention);
    }
    node.call("acquire", json!([TOKEN])).fails(400, "invalid_argument", "`workers`");
    node.release(&json!({ "token": TOKEN }), 0).fails(400, "invalid_argument", "`worker`");
}
