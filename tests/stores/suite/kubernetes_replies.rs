//! Answers of an API server that a test cannot bring about at will, from a script.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread;
use std::time::{Duration, Instant};

use snowmint::Code;
use snowmint::store::Pool;

use crate::support::*;

type Answer = (&'static str, String);

/// Runs `client` on a server that gives `answers` in turn, and gives the requests. Each has its
/// first line and its body.
fn script(answers: Vec<Answer>, client: impl FnOnce(Pool)) -> Vec<String> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("kubernetes://ids?server=http://{}/k8s/", listener.local_addr().unwrap());
    let (sender, requests) = std::sync::mpsc::channel();
    thread::spawn(move || {
        let mut answers = answers.into_iter().peekable();
        while answers.peek().is_some() {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            while let Some(request) = receive(&mut stream) {
                let (status, body) = match request.starts_with("GET /k8s/version ") {
                    true => ("200 OK\r\nDate: Wed, 12 Jun 2024 00:00:00 GMT", String::new()),
                    false => sender.send(request).ok().and(answers.next()).unwrap_or_default(),
                };
                let answer =
                    format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
                stream.get_mut().write_all(answer.as_bytes()).unwrap();
            }
        }
    });
    client(Pool::open(&url, "default").unwrap());
    requests.try_iter().collect()
}

fn receive(stream: &mut impl BufRead) -> Option<String> {
    let head: Vec<_> =
        stream.lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())?;
    Some(format!("{} {}", head[0], std::io::read_to_string(stream.take(length)).ok()?))
}

fn counter(name: &str, taken: u64) -> String {
    let lines =
        format!("snowmint=counter\nformat=1\nname={name}\nstart=1\nstep=1\ntaken={taken}\n");
    let identity = format!(r#""name":"snowmint.default.counter-{name}","uid":"u-{taken}""#);
    let data = format!(r#"{{"document":{:?}}}"#, sealed(&lines));
    format!(r#"{{"metadata":{{{identity},"resourceVersion":"{taken}"}},"data":{data}}}"#)
}

fn page(next: &str, items: &str) -> Answer {
    let metadata = format!(r#"{{"continue":"{next}"}}"#);
    ("200 OK", format!(r#"{{"kind":"ConfigMapList","metadata":{metadata},"items":[{items}]}}"#))
}

fn about(status: &'static str, name: &str) -> Answer {
    (status, format!(r#"{{"kind":"Status","details":{{"name":"{name}"}}}}"#))
}

fn found(taken: u64) -> Answer {
    ("200 OK", counter("a", taken))
}

#[test]
fn a_listing_follows_its_tokens_and_starts_again_when_one_has_expired() {
    let answers = vec![
        page("1", &counter("a", 1)),
        ("410 Gone", String::new()),
        page("2 &=", &counter("a", 2)),
        page("3", ""),
        page("", &counter("b", 3)),
    ];
    let requests = script(answers, |pool| {
        let listed = pool.counters().unwrap().into_iter().map(|counter| counter.greatest);
        assert_eq!(Vec::from_iter(listed), [Some(2), Some(3)]);
    });
    let first = "GET /k8s/api/v1/namespaces/ids/configmaps?labelSelector=snowmint%2Fnamespace%3Ddefault&limit=500";
    let ends = ["", "&continue=1", "", "&continue=2%20%26%3D", "&continue=3"];
    assert_eq!(requests, ends.map(|end| format!("{first}{end} HTTP/1.1 ")));
}

#[test]
fn a_429_is_waited_out_and_a_409_is_a_lost_swap() {
    let answers = vec![
        found(1),
        ("429 Too Many Requests\r\nRetry-After: 2", "Too many requests".into()),
        about("409 Conflict", "snowmint.default.counter-a"),
        found(2),
        found(9),
    ];
    let started = Instant::now();
    let requests = script(answers, |pool| _ = pool.advance("a", 9, None, None).unwrap());
    assert!(started.elapsed() >= Duration::from_secs(2));
    assert_eq!(requests[1], requests[2]);
    for (request, version) in [(&requests[1], 1), (&requests[4], 2)] {
        let conditions =
            [format!(r#""resourceVersion":"{version}""#), format!(r#""uid":"u-{version}""#)];
        assert!(request.starts_with("PUT") && conditions.iter().all(|it| request.contains(it)));
    }
}

#[test]
fn no_other_answer_passes_for_a_missing_record_or_for_a_write() {
    let absent = || about("404 Not Found", "snowmint.default.counter-a");
    let no_namespace = r#"{"details":{"name":"ids","kind":"namespaces"}}"#;
    let unconditional = counter("a", 1).replace("resourceVersion", "version");
    let unavailable = Code::StoreUnavailable;
    for (answers, code, mention) in [
        (vec![("404 Not Found", "<p>".into())], unavailable, "status 404"),
        (vec![("200 OK", "{}".into())], unavailable, "protocol"),
        (vec![("200 OK", unconditional)], unavailable, "protocol"),
        (vec![("429 Busy\r\nRetry-After: 3600", String::new())], unavailable, "asks for 3600 s"),
        (vec![absent(), ("404 Not Found", no_namespace.into())], unavailable, "create it"),
        (vec![found(1), ("504 Timeout", String::new())], unavailable, "status 504"),
        (vec![found(1), found(1)], Code::StoreUnsafe, "webhook"),
    ] {
        let count = answers.len();
        let advance = |pool: Pool| assert_fails(pool.advance("a", 9, None, None), code, &[mention]);
        assert_eq!(script(answers, advance).len(), count, "{mention}");
    }
}
