//! Times as text.

#![no_main]

use snowmint::{Code, Timestamp};
use snowmint_fuzz::accepted;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(time) = accepted(text.parse::<Timestamp>(), &[Code::InvalidArgument]) else { return };
    assert!(time.as_ms() < 1 << 53);
    assert_eq!(time.to_string().parse::<Timestamp>().unwrap(), time);
});
