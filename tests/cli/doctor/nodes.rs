//! A leaser string that names nodes.

use std::fs;

use snowmint_store_tests::{Port, Program, are_installed, last_release};

use super::Report;
use crate::serve::node::{Node, TOKEN};
use crate::support::{BINARY, User, run};

fn flags(url: &str) -> String {
    format!("--token {TOKEN} --leaser {url}")
}

#[track_caller]
fn assert_is_sound_and_grants_nothing(operator: &User, node: &Node) {
    let report = Report::of(&User::new(), &flags(&node.url()));
    report.is_safe().has("ok", "store", "reaches its store");
    report.has("ok", "clock", "the node's");
    report.has("note", "durability", "on each node");
    assert_eq!(operator.run("leases list --json").json().len(), 1);
    assert!(!node.log().contains("warning"), "{}", node.log());
}

#[test]
fn a_node_is_asked_all_that_a_lease_would_need() {
    let (operator, user) = (User::new(), User::new());
    let node = Node::with_token(&operator, "");
    assert_is_sound_and_grants_nothing(&operator, &node);

    let port = Port::reserve().unwrap();
    let (url, down) = (node.url(), port.address());
    let with = |more: &str| Report::of(&user, &format!("{} {more}", flags(&url)));
    with("--layout twitter").has("unsafe", "layout", "layout_mismatch");
    with("--namespace other").has("unsafe", "store", "--client-namespace");
    Report::of(&user, &format!("--leaser {url} --token {TOKEN}x")).has(
        "unsafe",
        "store",
        "store_denied",
    );
    Report::of(&user, &flags(&format!("http://{down}"))).has("unsafe", "store", "refused");
    let one_of_two = Report::of(&user, &flags(&format!("http://{down},{}", node.address)));
    one_of_two.is_safe().has("warning", "store", &format!("{down} refused"));

    // A file in the folder's place is an outage of the node's store.
    let folder = operator.state.path().join("ns-default");
    fs::rename(&folder, folder.with_extension("moved")).unwrap();
    fs::write(&folder, "").unwrap();
    with("").has("unsafe", "store", "store_unavailable");
}

#[test]
fn a_node_of_the_last_release_is_asked_the_same() {
    let operator = User::new();
    let mut serve = operator.program(last_release().unwrap().to_str().unwrap());
    let node = Node::run(serve.args(["serve", "--token", TOKEN, "--lease-ttl-ms", "300000"]));
    assert_is_sound_and_grants_nothing(&operator, &node);
}

#[test]
fn a_clock_that_is_far_from_the_nodes_is_unsafe() {
    if !are_installed(&[Program::FAKETIME]) {
        return;
    }
    let user = User::new();
    let node = Node::with_token(&user, "");
    let mut doctor = user.program(Program::FAKETIME.find().unwrap().to_str().unwrap());
    doctor.args(["-m", "--exclude-monotonic", "-f", "+1h", BINARY, "doctor", "--json"]);
    let report = Report::from(run(doctor.args(flags(&node.url()).split(' '))));
    report.has("unsafe", "clock", "ahead of the node's");
}
