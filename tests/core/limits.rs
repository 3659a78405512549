//! Every parser takes input up to its stated size, and refuses one byte more.

use snowmint::binding::{self, Naming, Value};
use snowmint::store::Pool;
use snowmint::{Code, Layout, Snowflake, SnowflakeId, Timestamp};

use crate::stored_round_trips::{lease, put};
use crate::support::*;

const MAX_BYTES: usize = 65_536;

/// Pads `text` with spaces, so that only its length can be at fault.
#[track_caller]
fn assert_limited<T>(text: &str, code: Code, parse: impl Fn(&str) -> snowmint::Result<T>) {
    let parse_at = |length| parse(&(" ".repeat(length - text.len()) + text)).map(drop);
    parse_at(MAX_BYTES).unwrap();
    assert_fails(parse_at(MAX_BYTES + 1), code, &["65537 bytes", "65536"]);
}

#[test]
fn settings_have_a_limit() {
    let lazy = || Snowflake::builder().lazy(true);
    assert_limited("twitter", Code::InvalidArgument, str::parse::<Layout>);
    assert_limited("2025-01-01", Code::InvalidArgument, str::parse::<Timestamp>);
    assert_limited("fixed:1", Code::InvalidArgument, |text| lazy().open(text));
    assert_limited("0-31", Code::InvalidArgument, |text| lazy().workers(text).open("fixed:1"));
}

#[test]
fn numbers_and_flags_in_text_have_a_limit() {
    for (name, text) in [("lease_ttl_ms", "100"), ("lazy", "true")] {
        assert_limited(text, Code::InvalidArgument, |text| {
            binding::set_option(&mut Snowflake::builder(), name, Value::Text(text), Naming::Snake)
        });
    }
}

#[test]
fn ids_have_a_limit() {
    let uuid = &snowmint::uuid7().to_string();
    assert_limited("7", Code::InvalidId, str::parse::<SnowflakeId>);
    assert_limited(uuid, Code::InvalidId, |text| binding::uuid(Value::Text(text)));
    for id in ["7", uuid] {
        assert_limited(id, Code::InvalidId, |text| snowmint::decode(text, &Layout::default()));
    }
}

#[test]
fn a_stored_record_has_a_limit() {
    let folder = Folder::new();
    let problem_of = |record: String| {
        put(&folder, "worker-0", record);
        Pool::open(&folder.url(), "default").unwrap().list().unwrap().remove(0).problem
    };
    let of_length = |length| lease(0, "", T, &"a".repeat(length - lease(0, "", T, "").len()));
    assert_eq!(problem_of(of_length(MAX_BYTES)), None);
    // The second is sound up to the limit, so it must not simply be cut there.
    for record in [of_length(MAX_BYTES + 1), of_length(MAX_BYTES) + "\n"] {
        assert!(problem_of(record).is_some_and(|problem| problem.contains("over 64 KiB")));
    }
}
