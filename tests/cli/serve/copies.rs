//! Copies of one process, and lost replies, through nodes of this release and of the last.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use snowmint::{Code, Snowflake};
use snowmint_store_tests::last_release;

use super::node::{Node, TOKEN, eventually};
use crate::support::User;

const SPAN_MS: u64 = 10_000;

fn serve(user: &User, program: &str, client_workers: &str) -> Node {
    let flags = format!(
        "serve --token {TOKEN} --workers 100 --client-workers {client_workers} --max-clock-skew-ms 0"
    );
    Node::run(user.program(program).args(flags.split(' ')))
}

fn read_message(stream: &TcpStream) -> String {
    let (mut reader, mut text) = (BufReader::new(stream), String::new());
    while !text.ends_with("\r\n\r\n") && reader.read_line(&mut text).unwrap() > 0 {}
    let head = text.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    reader.take(length.map_or(0, |it| it.parse().unwrap())).read_to_string(&mut text).unwrap();
    text
}

/// A proxy for `node`. `answer` gets each request and a way to pass it on, and gives the reply.
fn proxy(
    node: &Node,
    mut answer: impl FnMut(&str, &dyn Fn() -> String) -> String + Send + 'static,
) -> String {
    let (listener, address) = (TcpListener::bind("127.0.0.1:0").unwrap(), node.address.clone());
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let request = read_message(&client);
            let pass_on = || {
                let mut node = TcpStream::connect(&address).unwrap();
                node.write_all(request.as_bytes()).unwrap();
                read_message(&node)
            };
            let _ = client.write_all(answer(&request, &pass_on).as_bytes());
        }
    });
    url
}

/// Gives the reply to the first acquisition to two clients, which makes them copies of each other.
fn cloning_proxy(node: &Node) -> String {
    let (mut first, mut copies) = (None, 0);
    proxy(node, move |request, pass_on| {
        copies += u32::from(request.contains("/acquire"));
        match request.contains("/acquire") && copies <= 2 {
            true => first.get_or_insert_with(pass_on).clone(),
            false => pass_on(),
        }
    })
}

fn present() -> Arc<AtomicU64> {
    Arc::new((SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64).into())
}

fn client(url: &str, clock: &Arc<AtomicU64>) -> Snowflake {
    let clock = Arc::clone(clock);
    let builder = Snowflake::builder().clock(move || clock.load(SeqCst)).max_clock_skew_ms(0);
    builder.token(TOKEN).open(url).unwrap()
}

fn next(ids: &Snowflake) -> u64 {
    let mut id = None;
    eventually("it has a lease", || {
        let minted = ids.next_id();
        assert!(minted.as_ref().err().is_none_or(|error| error.code() == Code::LeaseExpired));
        id = minted.ok();
        id.is_some()
    });
    id.unwrap().into()
}

/// Moves the clock on by `step_ms` at a time, and checks the IDs that follow the first span.
fn assert_copies_part(program: &str, step_ms: u64) {
    let (user, clock) = (User::new(), present());
    let node = serve(&user, program, "0-9");
    let url = cloning_proxy(&node);
    let copies = [client(&url, &clock), client(&url, &clock)];
    assert_eq!(next(&copies[0]), next(&copies[1]), "they are no copies");

    let (span_end_ms, mut seen) = (clock.load(SeqCst) + SPAN_MS, HashSet::new());
    for _ in 0..12 {
        let now_ms = clock.fetch_add(step_ms, SeqCst) + step_ms;
        for id in copies.each_ref().map(next) {
            assert!(seen.insert(id) || now_ms <= span_end_ms, "{id} was minted twice");
        }
    }
}

#[test]
fn copies_that_are_restored_after_their_span_repeat_nothing() {
    assert_copies_part(crate::support::BINARY, 60 * SPAN_MS);
}

#[test]
fn copies_that_run_on_repeat_nothing_after_their_span() {
    assert_copies_part(crate::support::BINARY, SPAN_MS / 4);
}

#[test]
fn copies_that_are_restored_after_their_span_repeat_nothing_on_a_node_of_the_last_release() {
    assert_copies_part(last_release().unwrap().to_str().unwrap(), 60 * SPAN_MS);
}

#[test]
fn a_restored_copy_cannot_take_a_span_that_an_older_node_renewed_for_the_original() {
    let (user, clock, snapshot_clock) = (User::new(), present(), present());
    let old = serve(&user, last_release().unwrap().to_str().unwrap(), "0-9");
    let new = Node::with_token(&user, "--workers 101 --client-workers 0-9 --max-clock-skew-ms 0");
    let acquired = Arc::new(OnceLock::new());
    let first = Arc::clone(&acquired);
    let to_old = proxy(&old, move |request, pass_on| match request.contains("/acquire") {
        true => first.get_or_init(pass_on).clone(),
        false => pass_on(),
    });
    let original = client(&to_old, &clock);
    let mut replayed = acquired.get().cloned();
    let copy = client(
        &proxy(&new, move |_, pass_on| replayed.take().unwrap_or_else(pass_on)),
        &snapshot_clock,
    );

    for renewals in 1..=3 {
        clock.fetch_add(SPAN_MS / 2, SeqCst);
        next(&original);
        eventually("the original renews", || original.stats().renewals >= renewals);
    }
    snapshot_clock.store(clock.load(SeqCst), SeqCst);
    next(&copy);
    assert_ne!(copy.stats().worker, original.stats().worker);
}

/// With one worker in the pool, the client has no other to move to.
fn assert_keeps_its_worker(
    hosts: usize,
    mut answer: impl FnMut(u32, &dyn Fn() -> String) -> String + Send + 'static,
) {
    let (user, clock, mut renewals) = (User::new(), present(), 0);
    let node = serve(&user, crate::support::BINARY, "7");
    let url = proxy(&node, move |request, pass_on| {
        renewals += u32::from(request.contains("/renew"));
        if request.contains("/renew") { answer(renewals, pass_on) } else { pass_on() }
    });
    let host = url.strip_prefix("http://").unwrap();
    let ids = client(&format!("http://{}", vec![host; hosts].join(",")), &clock);
    clock.fetch_add(SPAN_MS / 2, SeqCst);
    next(&ids);
    eventually("it renews or loses", || ids.stats().renewals > 0 || ids.stats().worker.is_none());
    assert_eq!(ids.stats().worker, Some(7));
}

#[test]
fn renewals_whose_replies_are_lost_cost_no_worker() {
    for hosts in [1, 2] {
        assert_keeps_its_worker(hosts, |nth, pass_on| {
            Some(pass_on()).filter(|_| nth > 3).unwrap_or_default()
        });
    }
}

#[test]
fn a_renewal_that_a_proxy_sends_twice_costs_no_worker() {
    assert_keeps_its_worker(1, |nth, pass_on| {
        let first = pass_on();
        if nth == 1 { pass_on() } else { first }
    });
}

#[test]
fn a_client_of_the_last_release_renews_again_and_again() {
    let user = User::new();
    let node = serve(&user, crate::support::BINARY, "7");
    let flags = format!("serve --token {TOKEN} --lease-ttl-ms 1500 --leaser {}", node.url());
    let old =
        Node::run(user.program(last_release().unwrap().to_str().unwrap()).args(flags.split(' ')));
    eventually("it has renewed three times", || old.metric("renewals_total") >= 3.0);
    assert_eq!((old.metric("worker"), old.metric("renewal_failures_total")), (7.0, 0.0));
}
