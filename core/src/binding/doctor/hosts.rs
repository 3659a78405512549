//! Whether the hosts of a URL answer, and are one store.

use crate::backends::network::inspect::HostValue;
use crate::error::Error;
use crate::store::finding::{Check, Finding, Level};

/// A host that generators pass over for the next.
pub(super) fn skipped(error: &Error) -> Finding {
    Check::Store.of_message(Level::Warning, error.message())
}

/// `markers` has what each host holds as the pool's marker, which is random for each pool.
pub(super) fn compare(markers: &[HostValue]) -> Vec<Finding> {
    let failed = markers.iter().filter_map(|(_, marker)| marker.as_ref().err());
    let mut findings: Vec<_> = failed.map(skipped).collect();
    let answered = markers.iter().filter_map(|(host, marker)| Some((host, marker.as_ref().ok()?)));
    let answered: Vec<_> = answered.collect();
    let [(first, marker), _, ..] = answered[..] else { return findings };
    findings.push(match answered.iter().find(|(_, other)| *other != marker) {
        Some((other, _)) => Check::Store.fail(
            format!("{first} and {other} have different pools, and would grant the same workers"),
            "list only the hosts of one replicated store",
        ),
        None if marker.is_none() => Check::Store.note(
            "until the pool exists, nothing shows whether the hosts are one store",
            "run this again after the first ID",
        ),
        None => Check::Store.ok(format!("{} hosts have the same pool", answered.len())),
    });
    findings
}
