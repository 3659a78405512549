use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{User, cases, run, spawn, typed};

const DECODE: &str = "decode --layout discord";
const ID: &str = "175928847299117063";
const FIELDS: &str = "175928847299117063 time=2016-04-30T11:18:25.796Z timestamp_ms=1462015105796 \
                      worker=32 sequence=7 datacenter=1 machine=0\n";

#[test]
fn ids_decode_as_in_the_shared_table() {
    for case in cases("decode") {
        let mut command = User::new().command("decode --json --layout");
        let ran = run(command.args([typed(&case["layout"]), typed(&case["id"])]));
        if !ran.fails_as_in(&case) {
            for (field, expected) in case["expect"].as_object().unwrap() {
                assert_eq!(ran.json()[0].get(field), Some(expected), "{field} of {case}");
            }
        }
    }
}

#[test]
fn uuids_give_their_time_as_in_the_shared_table() {
    for case in cases("uuid7_timestamp_ms") {
        let ran = run(User::new().command("decode --json").arg(typed(&case["uuid"])));
        if !ran.fails_as_in(&case) {
            assert_eq!(ran.json()[0]["timestamp_ms"], case["expect"]);
        }
    }
}

#[test]
fn standard_input_takes_every_spelling_of_the_shared_table() {
    for case in cases("decode").iter().filter(|case| case["id"] != "") {
        let args = format!("decode - --json --layout {}", typed(&case["layout"]));
        let ran = User::new().feed(&args, typed(&case["id"]).as_bytes());
        if !ran.fails_as_in(case) {
            assert_eq!(ran.json()[0]["timestamp_ms"], case["expect"]["timestamp_ms"]);
        }
    }
}

#[test]
fn json_gives_an_id_as_a_string() {
    let objects = User::new().run(&format!("{DECODE} --json {ID} {ID}")).json();
    assert_eq!(objects.len(), 2);
    assert_eq!(objects[1]["id"].as_str(), Some(ID));
}

#[test]
fn a_uuid_beyond_the_calendar_still_gives_its_milliseconds() {
    let object = &User::new().run("decode --json ffffffff-ffff-7fff-bfff-ffffffffffff").json()[0];
    assert_eq!(object["timestamp_ms"], (1_u64 << 48) - 1);
}

#[test]
fn input_is_read_in_every_encoding_and_with_every_line_ending() {
    for mark in ["", "\u{feff}"] {
        for ending in ["\n", "\r\n", "\r"] {
            let text = format!("{mark}{ending} \t{ending}{ID}{ending}{ID}");
            let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [little, big, text.into_bytes()] {
                assert_eq!(User::new().feed(DECODE, &bytes).ok(), FIELDS.repeat(2), "{bytes:?}");
            }
        }
    }
}

#[test]
fn quotes_and_padding_are_taken_off() {
    let quotes = ["\"#\"", "'#'", "“#”", "`#`", " \" # \",", "=\"#\"", "'#"];
    let padding = ["#;;", "\n\u{feff}#", "\u{a0}#\u{200b}", "\u{202a}#\u{202c}"];
    for form in quotes.iter().chain(&padding) {
        let line = form.replace('#', ID);
        assert_eq!(User::new().feed(DECODE, line.as_bytes()).ok(), FIELDS, "{form}");
    }
}

#[test]
fn a_line_that_may_be_cut_short_or_holds_two_values_is_not_guessed_at() {
    for (line, cause) in [
        ("\"1759288472", "not an ID"),
        ("175928847299117063,7", "columns"),
        ("\"175928847299117063\",\"7\"", "columns"),
        ("175928847299117063\tAda", "columns"),
        ("175,928,847", "groups of digits"),
        ("175 928", "groups of digits"),
        ("1,75929E+17", "spreadsheet"),
        ("order id", "\"order id\" is not an ID"),
        ("```", "\"```\" is not an ID"),
    ] {
        User::new().feed(DECODE, line.as_bytes()).fails("invalid_id", &["line 1", cause]);
    }
}

#[test]
fn bad_lines_are_reported_by_number_and_the_rest_are_decoded() {
    let input = [b"id\r\n", ID.as_bytes(), b"\r\n\r\n1.75929E+17\r\n\xff\xfd\r\n", ID.as_bytes()];
    let ran = User::new().feed(DECODE, &input.concat());
    assert_eq!((ran.status, ran.stdout), (Some(1), FIELDS.repeat(2)));
    let errors: Vec<_> = ran.stderr.lines().filter(|line| !line.contains(" warning: ")).collect();
    assert_eq!(errors.len(), 3, "{errors:?}");
    for (error, number) in errors.iter().zip([1, 4, 5]) {
        assert!(error.starts_with(&format!("snowmint: invalid_id: line {number}: ")), "{error}");
    }
    assert!(errors[1].contains("spreadsheet"), "{errors:?}");
}

#[test]
fn empty_lines_between_ids_give_one_warning() {
    let ran = User::new().feed(DECODE, format!("\n{ID}\n\n \n{ID}\n\n{ID}\n\n").as_bytes());
    assert_eq!((ran.status, ran.stdout), (Some(0), FIELDS.repeat(3)));
    assert!(ran.stderr.starts_with("snowmint: warning: line 3 is empty"), "{}", ran.stderr);
    assert!(ran.stderr.contains("--column") && ran.stderr.lines().count() == 1, "{}", ran.stderr);
}

#[test]
fn a_bad_argument_does_not_stop_the_others() {
    let ran = User::new().run(&format!("{DECODE} x {ID}"));
    assert_eq!((ran.status, ran.stdout.as_str()), (Some(1), FIELDS));
    assert!(ran.stderr.starts_with("snowmint: invalid_id: ID 1: "), "{ran:?}");
}

#[test]
fn an_endless_line_is_one_short_error() {
    let ran = User::new().feed(DECODE, format!("{}1\n{ID}\n", "0".repeat(1 << 20)).as_bytes());
    assert_eq!((ran.status, ran.stdout.as_str()), (Some(1), FIELDS));
    let error =
        "snowmint: invalid_id: line 1: the line is over 1024 bytes long; give one ID a line\n";
    assert_eq!(ran.stderr, error);
}

#[test]
fn bad_input_cannot_drive_the_terminal() {
    let ran = User::new().feed(DECODE, b"\x1b[2J\x07");
    ran.fails("invalid_id", &[]);
    assert!(!ran.stderr.trim_end().contains(char::is_control), "{ran:?}");
}

#[test]
fn each_line_is_answered_while_the_input_is_still_open() {
    let mut child = spawn(User::new().command(DECODE).stdin(Stdio::piped()));
    let mut answers = BufReader::new(child.stdout.take().unwrap());
    for ending in ["\n", "\r\n", "\n\n"] {
        child.stdin.as_ref().unwrap().write_all(format!("{ID}{ending}").as_bytes()).unwrap();
        let mut answer = String::new();
        answers.read_line(&mut answer).unwrap();
        assert_eq!(answer, FIELDS);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn empty_input_is_no_error() {
    assert_eq!(User::new().feed(DECODE, b"").ok(), "");
}

#[test]
#[cfg(unix)]
fn input_that_cannot_be_read_is_an_error() {
    let user = User::new();
    let folder = std::fs::File::open(user.state.path()).unwrap();
    run(user.command(DECODE).stdin(folder)).fails("io_error", &["read"]);
}
