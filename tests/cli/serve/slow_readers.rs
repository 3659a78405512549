//! Clients that read their responses slowly, or never.

use std::io::{BufReader, Read};
use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::Duration;

use socket2::{Domain, Socket, Type};

use super::node::{Connection, Node, eventually, request};
use crate::support::User;

const LARGEST: &str = "POST /v1/ids?type=uuid7&count=10000";
const ANSWERED: &str = r#"requests_total{route="mint",status="2xx"}"#;

/// Its receive buffer is tiny, so what it does not read stays with the node.
fn connect(node: &Node) -> Connection {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.set_recv_buffer_size(4096).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
    socket.connect(&node.address.parse::<SocketAddr>().unwrap().into()).unwrap();
    Connection(BufReader::new(TcpStream::from(socket)))
}

/// Asks without reading, since a read would let the node go on.
fn is_reset(connection: &Connection) -> bool {
    connection.0.get_ref().take_error().unwrap().is_some()
}

#[test]
fn a_client_that_never_reads_gets_one_response_begun_and_then_a_reset() {
    let user = User::new();
    let node = Node::start(&user, "--stall-timeout-ms 2000");
    let mut deaf = connect(&node);
    deaf.send(&request(LARGEST, "", "").repeat(20));
    eventually("the node has begun", || node.metric(ANSWERED) >= 1.0);
    eventually("the node has let go", || node.metric("connections") == 1.0);
    assert_eq!(node.metric(ANSWERED), 1.0);
    eventually("it is reset", || is_reset(&deaf));
}

#[test]
fn a_response_that_is_left_in_the_kernel_is_reset_too() {
    let user = User::new();
    let node = Node::start(&user, "--stall-timeout-ms 2000");
    let deaf = ["", "Connection: close\r\n"].map(|header| {
        let mut connection = connect(&node);
        connection.send(&request("POST /v1/ids?type=uuid7&count=400", header, ""));
        connection
    });
    for connection in &deaf {
        eventually("it is reset", || is_reset(connection));
    }
}

#[test]
fn clients_that_never_read_delay_no_other_and_are_forgotten_when_they_leave() {
    let user = User::new();
    let node = Node::start(&user, "--stall-timeout-ms 600000");
    let mut deaf = [(); 20].map(|()| connect(&node));
    for connection in &mut deaf {
        connection.send(&request(LARGEST, "", "").repeat(3));
    }
    eventually("the node has begun", || node.metric(ANSWERED) >= 20.0);
    assert_eq!(node.ask(LARGEST, "").ids().len(), 10_000);
    assert_eq!(node.metric(ANSWERED), 21.0);
    drop(deaf);
    eventually("the node has let go", || node.metric("connections") == 1.0);
}

#[test]
fn uuids_are_minted_only_as_a_client_reads_them() {
    let user = User::new();
    let node = Node::start(&user, "");
    let mut late = connect(&node);
    late.send(&request(LARGEST, "", ""));
    eventually("the node has begun", || node.metric(ANSWERED) >= 1.0);
    let meanwhile = node.ask("POST /v1/ids?type=uuid7", "").ids().remove(0);
    let ids = late.answer(LARGEST).ids();
    assert!(ids.len() == 10_000 && ids.is_sorted_by(|a, b| a < b));
    assert!(ids[0] < meanwhile && meanwhile < ids[3000]);
}

#[test]
fn a_client_that_keeps_reading_may_take_longer_than_the_stall_timeout() {
    let user = User::new();
    let node = Node::start(&user, "--stall-timeout-ms 3000");
    let mut slow = connect(&node);
    let (_, headers) = slow.send(&request(LARGEST, "Connection: close\r\n", "")).head();
    let mut body = Vec::new();
    while slow.0.by_ref().take(20_000).read_to_end(&mut body).unwrap() > 0 {
        thread::sleep(Duration::from_millis(200));
    }
    assert_eq!(body.len().to_string(), headers["content-length"]);
    assert!(body.ends_with(b"\"]}\n"));
}
