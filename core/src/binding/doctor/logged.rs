//! Makes findings of what a generator would log, so that a back end states each risk once.

use std::cell::RefCell;

use crate::store::finding::{Check, Finding, Level};
use crate::store::inspection::OTHER_POOLS_TARGET;

thread_local! {
    /// Set while this thread examines: the check that records belong to, and those so far.
    static LOGGED: RefCell<Option<(Check, Vec<Finding>)>> = const { RefCell::new(None) };
}

/// The program's logger must offer each warning and error here, and drop one that is taken.
/// Otherwise [`examine`](super::examine) misses risks, such as `fsync=off`.
pub fn takes_log_record(record: &log::Record<'_>) -> bool {
    let level = match record.level() {
        log::Level::Error => Level::Unsafe,
        log::Level::Warn => Level::Warning,
        _ => return false,
    };
    let taken = LOGGED.try_with(|logged| {
        let mut logged = logged.borrow_mut();
        let Some((check, findings)) = &mut *logged else { return false };
        let check = if record.target() == OTHER_POOLS_TARGET { Check::OtherPools } else { *check };
        findings.push(check.of_message(level, &record.args().to_string()));
        true
    });
    taken.unwrap_or(false)
}

pub(super) fn with_logged<T>(check: Check, action: impl FnOnce() -> T) -> (T, Vec<Finding>) {
    LOGGED.set(Some((check, Vec::new())));
    let outcome = action();
    (outcome, LOGGED.take().map(|(_, findings)| findings).unwrap_or_default())
}
