//! A leaser string that names a store.

use super::{folder, other_pools, workers};
use crate::backends::FileStore;
use crate::endpoint::Timeouts;
use crate::error::{Code, Result};
use crate::lease::Terms;
use crate::open::open_store;
use crate::store::finding::{Check, Finding};
use crate::store::inspection::{Inspection, MarkerKey};
use crate::store::{Key, Pool};

pub(super) fn examine(leaser: &str, terms: &Terms) -> Result<Vec<Finding>> {
    let pool = Pool::new(open_store(leaser, Timeouts::FULL)?, &terms.namespace);
    let mut findings = Vec::new();
    if let Err(error) = look(&pool, terms, &mut findings) {
        findings.push(Check::Store.of_error(&error));
    }
    Ok(findings)
}

/// It ends at the first call that fails, since the next would only wait as long.
fn look(pool: &Pool, terms: &Terms, findings: &mut Vec<Finding>) -> Result<()> {
    let has_marker = pool.has_marker_for(terms.layout);
    findings.push(match &has_marker {
        Ok(true) => Check::Layout.ok("the pool has this layout"),
        Ok(false) => Check::Pool.note(
            "the pool does not exist yet, and the first generator will create it",
            "if this column already has generators, give the leaser and namespace that they use",
        ),
        Err(error) if error.code() == Code::LayoutMismatch => Check::Layout.of_error(error),
        Err(error) => return Err(error.clone()),
    });

    let marker = MarkerKey::of(&terms.namespace);
    let (inspection, store_ms) = match pool.store_as::<FileStore>() {
        Some(store) => (folder::inspect(store, marker.key()), 0),
        None => inspect_server(pool, marker.key(), terms, findings)?,
    };
    if !inspection.findings.iter().any(|finding| finding.check == Check::Durability) {
        findings.push(Check::Durability.note(
            "the store does not tell whether it is durable",
            "hold its settings against docs/stores.md",
        ));
    }
    findings.extend(inspection.findings);
    findings.push(other_pools::list(inspection.namespaces, &terms.namespace));
    // Another layout has other workers.
    if has_marker.is_ok() {
        findings.extend(workers::count(&pool.list_at(Some(store_ms))?, &terms.workers));
    }
    Ok(())
}

/// Also gives a time that the store's clock has reached.
#[cfg_attr(not(feature = "__network"), expect(unused_variables, clippy::ptr_arg))]
fn inspect_server(
    pool: &Pool,
    marker: Key<'_>,
    terms: &Terms,
    findings: &mut Vec<Finding>,
) -> Result<(Inspection, u64)> {
    #[cfg(feature = "__network")]
    if let Some(store) = pool.store_as::<crate::backends::network::NetworkStore>() {
        findings.extend(super::hosts::compare(&store.read_on_each_host(marker)));
        let clock = store.peek_clock()?;
        findings.push(super::clock::skew(&clock, "store", terms.max_clock_skew_ms));
        return Ok((store.inspect(marker)?, clock.least_ms));
    }
    Ok((Inspection::default(), 0))
}
