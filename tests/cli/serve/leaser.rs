//! The core's `http://` leaser, on real nodes.

use std::net::TcpListener;

use snowmint::{Blocks, Builder, Code, Snowflake};
use snowmint_store_tests::Port;

use super::node::{Node, TOKEN, eventually};
use crate::support::{User, run};

const FLAGS: &str = "--workers 0-3 --client-workers 7";

fn client() -> Builder {
    Snowflake::builder().token(TOKEN)
}

#[test]
fn clients_take_turns_on_one_worker_with_no_store_of_their_own() {
    let (operator, user) = (User::new(), User::new());
    let node = Node::with_token(&operator, FLAGS);
    let mut new = user.command(&format!("new -n 5000 --leaser {}", node.url()));
    let ids: Vec<_> = (0..4).flat_map(|_| run(new.env("SNOWMINT_TOKEN", TOKEN)).ids()).collect();
    assert!(ids.is_sorted_by(|a, b| a < b));
    assert_eq!(user.worker_of(&ids[0].to_string()), 7);
    assert_eq!(user.state.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_client_passes_over_bad_hosts_and_keeps_its_lease_when_its_node_dies() {
    let (user, refusing) = (User::new(), Port::reserve().unwrap());
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let (tokenless, second) = (Node::start(&user, "--workers 0-3"), Node::with_token(&user, FLAGS));
    let port = Port::reserve().unwrap();
    let first = Node::with_token(&user, &format!("{FLAGS} --listen {}", port.address()));
    let bad = [refusing.address(), silent.local_addr().unwrap()];
    let url =
        format!("{},{},{},{},{}", tokenless.url(), bad[0], bad[1], first.address, second.address);
    let ids = client().lease_ttl_ms(3000).open(&url).unwrap();
    assert_eq!(ids.stats().leaser, url);
    assert!(!format!("{ids:?} {:?}", ids.stats()).contains(TOKEN));

    drop(first);
    let before = ids.stats().renewals;
    eventually("it renews through the other", || ids.stats().renewals > before + 1);
    assert!(second.metric(r#"requests_total{route="leases",status="2xx"}"#) > 0.0);
    assert_eq!(ids.stats().worker, Some(7));
}

#[test]
fn silent_hosts_that_take_longer_than_the_skew_limit_are_passed_over() {
    let (user, silent) = (User::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let node = Node::with_token(&user, FLAGS);
    // With this ttl, each is given 2 s.
    let url = format!("http://{0},{0},{0},{1}", silent.local_addr().unwrap(), node.address);
    let ids = client().lease_ttl_ms(6000).max_clock_skew_ms(5000).open(url).unwrap();
    assert_eq!(ids.stats().worker, Some(7));
}

#[test]
fn a_client_runs_ahead_within_the_nodes_longest_span_and_its_release_covers_that() {
    let (user, now_ms) = (User::new(), super::leases::now_ms());
    let node =
        Node::with_token(&user, &format!("{FLAGS} --layout sequence=0 --client-ttl-ms 8000"));
    let builder = client().layout("sequence=0".parse().unwrap()).max_clock_skew_ms(0);
    let builder = builder.clock(move || now_ms).max_ahead_ms(60_000).acquire_timeout_ms(3000);
    let ids = builder.clone().open(node.url()).unwrap();
    while ids.try_next_id().unwrap().is_some() {}
    assert_eq!(ids.stats().ahead_ms, 4000);
    ids.close();
    let refusal = builder.open(node.url()).unwrap_err();
    assert_eq!(refusal.code(), Code::NoFreeWorker);
    assert!(refusal.message().contains("4001 ms"), "{refusal}");
}

#[test]
fn errors_keep_their_codes() {
    let (user, refusing) = (User::new(), Port::reserve().unwrap());
    let (node, tokenless) = (Node::with_token(&user, FLAGS), Node::start(&user, "--workers 0-3"));
    let (url, nowhere) = (node.url(), format!("http://{}", refusing.address()));
    for (builder, url, code, mention) in [
        (Snowflake::builder(), &url, Code::StoreDenied, "token"),
        (client().token("hunter2x"), &url, Code::StoreDenied, "token"),
        (client().layout("twitter".parse().unwrap()), &url, Code::LayoutMismatch, "epoch"),
        (client().clock(|| 1_750_000_000_000), &url, Code::ClockSkew, "2025"),
        (client().namespace("other"), &url, Code::InvalidArgument, "other"),
        (client().permanent(true), &url, Code::Unsupported, "permanent"),
        (client(), &tokenless.url(), Code::Unsupported, "--token"),
        (client(), &nowhere, Code::StoreUnavailable, "refused"),
        (client(), &url.replace("http:", "https:"), Code::StoreUnavailable, "TLS"),
    ] {
        let error = builder.open(url).unwrap_err();
        assert_eq!(error.code(), code, "{error}");
        assert!(error.message().contains(mention) && !error.message().contains(TOKEN), "{error}");
    }
    assert_eq!(Blocks::open(&url, "tickets").unwrap_err().code(), Code::StoreDenied);
    user.run(&format!("leases list --leaser {url}")).fails("unsupported", &["store"]);

    let _holder = client().open(&url).unwrap();
    let full = client().acquire_timeout_ms(4000).open(&url).unwrap_err();
    assert!(full.code() == Code::NoFreeWorker && full.message().contains("frees in"), "{full}");
}

#[test]
fn a_node_can_lease_from_another_and_then_grants_nothing() {
    let user = User::new();
    let upstream = Node::with_token(&user, FLAGS);
    let edge = Node::with_token(&user, &format!("--leaser {}", upstream.url()));
    assert_eq!(user.worker_of(&edge.ask("POST /v1/ids", "").ids()[0]), 7);
    assert_eq!(client().open(edge.url()).unwrap_err().code(), Code::Unsupported);
}
