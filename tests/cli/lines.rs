//! UTF-16 without a byte-order mark, and other input that has zero bytes.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{User, spawn};

const ORDERS: [fn(u16) -> [u8; 2]; 2] = [u16::to_le_bytes, u16::to_be_bytes];

#[test]
fn unmarked_utf16_is_answered_line_by_line() {
    let user = User::new();
    let expected = user.run("scatter 12");
    for order in ORDERS {
        let mut child = spawn(user.command("scatter").stdin(Stdio::piped()));
        let mut answers = BufReader::new(child.stdout.take().unwrap());
        for line in ["12\r\n", "\"12\"\n", &format!("{:1024}\r\n", 12)] {
            let bytes: Vec<_> = line.encode_utf16().flat_map(order).collect();
            child.stdin.as_ref().unwrap().write_all(&bytes).unwrap();
            let mut answer = String::new();
            answers.read_line(&mut answer).unwrap();
            assert_eq!(answer, expected.ok());
        }
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn unmarked_utf16_has_the_right_line_numbers() {
    for order in ORDERS {
        let bytes: Vec<_> = "\r\n\r\nx\r\n".encode_utf16().flat_map(order).collect();
        User::new().feed("scatter", &bytes).fails("invalid_id", &["line 3: "]);
    }
}

#[test]
fn a_zero_byte_never_joins_two_ids() {
    User::new().feed("scatter", b"12\x0034\x00").fails("invalid_id", &["line 1: "]);
}
