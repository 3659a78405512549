//! `--log-format json`.

use std::io::{BufRead, BufReader, Read};

use serde_json::Value;

use super::node::eventually;
use crate::support::{User, run, spawn};

/// The level, the kind and the message of a line, which must have the time of now.
fn entry(line: &str) -> [String; 3] {
    let entry: Value = serde_json::from_str(line).unwrap_or_else(|_| panic!("no JSON: {line}"));
    let time: snowmint::Timestamp = entry["time"].as_str().unwrap().parse().unwrap();
    let now_ms = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    assert!(now_ms.abs_diff(time.as_ms()) < 600_000, "{line}");
    ["level", "kind", "message"].map(|field| entry[field].as_str().unwrap().to_owned())
}

#[test]
fn every_line_of_both_streams_is_an_object() {
    let user = User::new();
    let mut serve = user.command("serve --log-format json --shutdown-delay-ms 1");
    serve.args(["--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0"]);
    let mut node = spawn(serve.env("SNOWMINT_\"LAZY\n", "1"));
    let mut output = BufReader::new(node.stdout.take().unwrap());
    let mut log = String::new();
    output.read_line(&mut log).unwrap();
    // SAFETY: `kill` takes no pointer, and the child has not been reaped.
    unsafe { libc::kill(node.id() as i32, libc::SIGTERM) };
    eventually("it ends", || node.try_wait().unwrap().is_some());
    output.chain(node.stderr.take().unwrap()).read_to_string(&mut log).unwrap();

    let expected = [
        ["info", "listen", "listening on http://127.0.0.1:"],
        ["info", "listen", "listening for gRPC on 127.0.0.1:"],
        ["warning", "warning", "the variable SNOWMINT_\"LAZY\n is unknown"],
        ["info", "pool", "namespace \"default\" of file://"],
        ["info", "shutdown", "this node is no longer ready"],
    ];
    assert_eq!(log.lines().count(), expected.len(), "{log}");
    for ([level, kind, message], expected) in log.lines().map(entry).zip(expected) {
        assert!([level, kind] == expected[..2] && message.starts_with(expected[2]), "{log}");
    }
}

#[test]
fn an_error_has_its_code_and_only_the_service_reads_the_variable() {
    let user = User::new();
    let with_variable = |args| run(user.command(args).env("SNOWMINT_LOG_FORMAT", "json"));
    let ran = with_variable("serve --listen 127.0.0.1:0 --workers x");
    let [level, kind, message] = entry(&ran.stderr);
    assert_eq!((ran.status, &level[..], &kind[..]), (Some(1), "error", "invalid_argument"));
    assert!(message.contains("workers"), "{message}");
    with_variable("new --workers x").fails("invalid_argument", &["workers"]);
}
