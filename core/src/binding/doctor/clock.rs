//! How far this machine's clock is from that of its store or node.

#![cfg_attr(not(feature = "__network"), allow(dead_code))]

use crate::error::Code;
use crate::store::finding::{Check, Fact, Finding};
use crate::store::is_too_far;
use crate::system::skew::ClockReading;

const SYNCHRONISE: &str = "synchronise both machines' clocks, as docs/operations.md describes";

/// `other` is "store" or "node".
pub(super) fn skew(reading: &ClockReading, other: &str, limit_ms: u64) -> Finding {
    let skew_ms = reading.skew_of(reading.own_ms());
    let is_bound = reading.most_ms == u64::MAX;
    if is_bound && skew_ms == 0 {
        return Check::Clock.note(
            format!("the {other} tells its time only to a writer, so the clocks were not compared"),
            "run `snowmint new` with the same options, which fails if they are too far apart",
        );
    }
    let distance = format!("{}{} ms", if is_bound { "at least " } else { "" }, skew_ms.abs());
    let message = match skew_ms {
        0 => {
            let within_ms = reading.uncertainty_ms();
            format!("this machine's clock agrees with the {other}'s, to within {within_ms} ms")
        }
        1.. => format!("this machine's clock is {distance} ahead of the {other}'s"),
        _ => format!("this machine's clock is {distance} behind the {other}'s"),
    };
    let against_limit = format!("{message}, and `max_clock_skew_ms` is {limit_ms}");
    let finding = if limit_ms == 0 {
        Check::Clock.warn(
            format!("{against_limit}, which turns the check off"),
            "remove that option, or a clock that runs ahead will reserve workers far into the future",
        )
    } else if is_too_far(skew_ms, limit_ms) {
        Check::Clock.fail(against_limit, SYNCHRONISE).with_code(Code::ClockSkew)
    } else if is_too_far(skew_ms, limit_ms / 2) {
        Check::Clock.warn(against_limit, SYNCHRONISE)
    } else {
        Check::Clock.ok(message)
    };
    finding.with("skew_ms", Fact::Number(skew_ms.into()))
}
