//! Leaser strings. They are only parsed: `binding::start` connects to nothing and opens no folder.

#![no_main]

use snowmint::{Code, Snowflake, binding};
use snowmint_fuzz::accepted;

const PASSWORD: &str = "hunter2";

/// How the stats name the leaser.
fn parse(leaser: &str) -> snowmint::Result<String> {
    binding::start(Snowflake::builder().lazy(true), leaser).map(|ids| ids.stats().leaser)
}

libfuzzer_sys::fuzz_target!(|leaser: &str| {
    check_secrecy(leaser);
    let Some(name) = accepted(parse(leaser), &[Code::InvalidArgument, Code::Unsupported]) else {
        return;
    };
    assert!(!name.contains(char::is_control), "{name:?}");
    // An operator pastes the name into `snowmint leases`, and must reach the same pool.
    if let Ok(again) = parse(&name) {
        assert_eq!(again, name);
    }
});

/// Puts a password into the URL, which then shows neither in a message nor in the name.
fn check_secrecy(leaser: &str) {
    let Some((scheme, rest)) = leaser.split_once("://") else { return };
    // After another colon it is a path, and no password.
    if scheme.contains(':') || leaser.contains(PASSWORD) || leaser.contains('%') {
        return;
    }
    let shown = parse(&format!("{scheme}://user:{PASSWORD}@{rest}"));
    let shown = shown.unwrap_or_else(|error| format!("{error:?}"));
    assert!(!shown.contains(PASSWORD), "{shown}");
}
