//! How long the layout lasts.

use crate::store::finding::{Check, Fact, Finding};
use crate::{Layout, Timestamp};

/// Of 365.25 days.
const YEAR_MS: u64 = 31_557_600_000;

/// As for the alert `SnowmintLayoutEnding`.
const SOON_MS: u64 = 2 * YEAR_MS;

pub(super) fn time_left(layout: Layout, now_ms: u64) -> Finding {
    let left_ms = layout.end_ms().saturating_sub(now_ms);
    let (years, end) = (left_ms as f64 / YEAR_MS as f64, Timestamp(layout.end_ms()));
    let message = format!("the layout has {years:.1} years left, until {end}");
    let finding = match layout.check_clock(now_ms) {
        Err(error) => Check::Layout.of_error(&error),
        Ok(()) if left_ms < SOON_MS => Check::Layout.warn(
            message,
            "move to a layout with greater IDs, in a new namespace, with `after_id`",
        ),
        Ok(()) => Check::Layout.ok(message),
    };
    finding.with("remaining_ms", Fact::Number(left_ms.into()))
}
