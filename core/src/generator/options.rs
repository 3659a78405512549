//! What the generators' builders have in common.

use std::ops::RangeInclusive;

use crate::error::{Result, bail};

pub(super) const DEFAULT_NAMESPACE: &str = "default";
pub(super) const DEFAULT_ACQUIRE_TIMEOUT_MS: u64 = 30_000;

/// Checks each option's value against its range.
pub(super) fn check_ranges<const N: usize>(
    options: [(&str, u64, RangeInclusive<u64>); N],
) -> Result<()> {
    for (name, value, range) in options {
        if !range.contains(&value) {
            let (least, most) = range.into_inner();
            let unit = if name.ends_with("_ms") { " milliseconds" } else { "" };
            bail!(InvalidArgument, "`{name}` is {value}; use {least} to {most}{unit}");
        }
    }
    Ok(())
}
