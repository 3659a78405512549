//! Replies that are longer than their call can need, and long ones that it does need.

use snowmint::store::Pool;
use snowmint::{Code, Snowflake};
use snowmint_store_tests::{CannedServer, Kind, Server};

use crate::support::*;

const LEASE_LIMIT: &str = "too long, at over 64 KiB";
const RECORD_LIMIT: &str = "too long, at over 4096 KiB";
const LISTING_LIMIT: &str = "too long, at over 131072 KiB";

const CHUNKED: &[u8] = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

#[track_caller]
fn assert_open_fails(leaser: &str, answers: &[u8], refrain: &[u8], limit: &str) {
    let server = CannedServer::start(answers, refrain).unwrap();
    let url = leaser.replace("HOST", &server.address().to_string());
    assert_refused(Snowflake::builder(), url, Code::StoreUnavailable, &[limit]);
}

/// `answers` must first sign in, say that the namespace has no marker, and tell the time.
#[track_caller]
fn assert_listing_fails(leaser: &str, answers: &[&[u8]], refrain: &[u8]) {
    let server = CannedServer::start(&answers.concat(), refrain).unwrap();
    let pool = Pool::open(&leaser.replace("HOST", &server.address().to_string()), "default");
    assert_fails(pool.unwrap().list(), Code::StoreUnavailable, &[LISTING_LIMIT]);
}

fn http_head(status: &str, length: usize) -> Vec<u8> {
    format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\n\r\n").into_bytes()
}

fn chunk() -> Vec<u8> {
    format!("1000\r\n{}\r\n", "0,".repeat(0x800)).into_bytes()
}

#[test]
fn a_node_may_send_no_more_than_a_lease_needs() {
    assert_open_fails("http://HOST", &http_head("200 OK", 100_000_000), b"0,", LEASE_LIMIT);
    assert_open_fails("http://HOST", CHUNKED, &chunk(), LEASE_LIMIT);
}

#[test]
fn a_proxys_long_error_page_is_known_by_its_status() {
    let proxy = CannedServer::start(&http_head("403 Forbidden", 100_000), b"<p>").unwrap();
    let url = format!("http://{}", proxy.address());
    assert_refused(Snowflake::builder(), url, Code::StoreDenied, &["403"]);
}

#[test]
fn an_endless_answer_of_etcd_is_cut_short() {
    assert_open_fails("etcd://HOST", CHUNKED, &chunk(), RECORD_LIMIT);
    assert_open_fails("etcd://HOST", &http_head("200 OK", 100_000_000), b"0,", RECORD_LIMIT);
    let nothing = br#"{"header":{}}"#;
    let time = b"HTTP/1.1 204 No Content\r\nDate: Wed, 12 Jun 2024 00:00:00 GMT\r\n\r\n";
    let answers =
        [&http_head("200 OK", nothing.len())[..], nothing, time, &http_head("200 OK", 200 << 20)];
    assert_listing_fails("etcd://HOST", &answers, b"0,");
}

#[test]
fn an_endless_array_of_redis_is_cut_short() {
    assert_open_fails("redis://HOST", b"*999999999999\r\n", b":1\r\n", RECORD_LIMIT);
    assert_open_fails("redis://HOST", b"$200000000\r\n", b"x", RECORD_LIMIT);
    let string = format!("$1000\r\n{}\r\n", "x".repeat(1000));
    assert_open_fails("redis://HOST", b"*10000\r\n", string.as_bytes(), RECORD_LIMIT);
    let answers: [&[u8]; _] = [b"+info\r\n", b"$-1\r\n", b"*2\r\n:1\r\n:0\r\n", b"*99999999\r\n"];
    assert_listing_fails("redis://HOST?allow_unsafe=true", &answers, b":1\r\n");
}

#[test]
fn endless_rows_of_postgres_are_cut_short() {
    let message = |kind: u8, body: &[u8]| {
        [&[kind][..], &(body.len() as u32 + 4).to_be_bytes(), body].concat()
    };
    // A thousand empty columns take far more memory than bytes.
    let row = message(b'D', &[&1000_u16.to_be_bytes()[..], &[0; 4000]].concat());
    let signed_in = [message(b'R', &[0; 4]), message(b'Z', b"I")].concat();
    let leaser = "postgres://app@HOST/shop?sslmode=disable";
    assert_open_fails(leaser, &signed_in, &row, "too long");
    assert_open_fails(leaser, &signed_in, b"D\x0c\0\0\0", "too long");
    let setting = message(b'S', &[&b"name\0"[..], &[b'x'; 4000], b"\0"].concat());
    assert_open_fails(leaser, b"", &setting, RECORD_LIMIT);
}

#[test]
fn an_overlong_frame_of_zookeeper_is_cut_short() {
    let frame = |body: &[u8]| [&(body.len() as u32).to_be_bytes()[..], body].concat();
    let reply =
        |error: i32, body: &[u8]| frame(&[&[0; 12][..], &error.to_be_bytes(), body].concat());
    let (welcome, huge) = (frame(&[0, 0, 0, 0, 0, 0, 0, 1]), 200_000_000_u32.to_be_bytes());
    assert_open_fails("zookeeper://HOST", &[&welcome[..], &huge].concat(), b"x", RECORD_LIMIT);
    let (synced, no_node, time) = (reply(0, &[]), reply(-101, &[]), reply(0, &[0; 68]));
    for children in [&huge[..], &reply(0, &huge)] {
        assert_listing_fails(
            "zookeeper://HOST",
            &[&welcome, &synced, &no_node, &time, children],
            b"",
        );
    }
}

on_every_network_store! {
    fn a_listing_has_more_room_and_an_overlong_record_can_be_repaired(kind: Kind) {
        let server = Server::start(kind).unwrap();
        open(Snowflake::builder().workers("0"), server.url()).close();
        let names: Vec<_> = (1..=5).map(|worker| format!("worker-{worker}")).collect();
        let long = "x".repeat(900_000);
        let records: Vec<_> = names.iter().map(|name| (name.as_str(), long.as_str())).collect();
        server.put("default", &records).unwrap();

        let states: Vec<_> = list(server.url(), "default").iter().map(|entry| entry.state.as_str()).collect();
        assert_eq!(states[1..], ["corrupt"; 5]);
        let pool = Pool::open(&server.url().to_string(), "default").unwrap();
        assert!(pool.release(5, true).unwrap().forced);
    }
}
