//! An operator's write, which waits its turn among the generators.

use std::time::Duration;

use crate::error::{Result, bail};
use crate::store::name::Name;
use crate::store::namespace::NamespaceSession;
use crate::system::{self, entropy};

/// How long an operator's write contends with generators for one record.
const CONTENTION_TIMEOUT: Duration = Duration::from_secs(30);
const LONGEST_BACK_OFF_MICROS: u64 = 2000;

/// Writes what `change` makes of a record, if anything, and starts again after each lost race.
pub(super) fn rewrite<T>(
    session: &mut NamespaceSession<'_>,
    name: Name<'_>,
    change: impl Fn(Option<&[u8]>) -> Result<(Option<Vec<u8>>, T)>,
) -> Result<T> {
    let started = system::monotonic();
    while system::monotonic() - started < CONTENTION_TIMEOUT {
        let seen = session.read(name)?;
        let (new, outcome) = change(seen.as_deref())?;
        if new.map_or(Ok(true), |new| session.swap(name, seen.as_deref(), &new))? {
            return Ok(outcome);
        }
        system::sleep(Duration::from_micros(entropy::random_below(LONGEST_BACK_OFF_MICROS)?));
    }
    bail!(
        StoreUnavailable,
        "other processes kept the record {name} of {session} busy; try again, or end a process that \
         is stuck in writing it"
    )
}
