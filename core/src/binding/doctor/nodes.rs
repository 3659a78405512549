//! A leaser string that names `snowmint serve` nodes.
//!
//! Each node is sent a lease that nobody holds. It checks such a call as it does any other, and
//! then finds nothing to change. So this works through a proxy, and on nodes of every release.

use super::{clock, hosts};
use crate::backends::NodeLeaser;
use crate::binding::lease_server::{unboxed, with_namespace};
use crate::error::{Code, Result};
use crate::lease::holder::random_name;
use crate::lease::{Call, Terms};
use crate::store::finding::{Check, Finding};
use crate::system::clock::TimeSource;
use crate::system::skew::ClockReading;
use crate::{Lease, Leaser};

pub(super) fn examine(
    leaser: &str,
    token: Option<&str>,
    terms: &Terms,
    clock: &TimeSource,
) -> Result<Vec<Finding>> {
    let nodes = NodeLeaser::for_each_host(leaser, token, terms)?;
    let outcomes: Vec<_> = nodes.iter().map(|node| ask(node, terms, clock)).collect();
    let errors = outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
    let Some(reading) = outcomes.iter().find_map(|outcome| outcome.as_ref().ok()) else {
        let check = |code| if code == Code::LayoutMismatch { Check::Layout } else { Check::Store };
        return Ok(errors.map(|error| check(error.code()).of_error(error)).collect());
    };
    let mut findings: Vec<_> = errors.map(hosts::skipped).collect();
    findings.extend([
        Check::Store.ok("a node takes the token and the namespace, and reaches its store"),
        Check::Layout.ok("the node has this layout"),
        Check::Durability.note(
            "a node does not show its store, its workers, or whether other nodes share its pool",
            "run `snowmint doctor` on each node, with the node's own options",
        ),
    ]);
    findings.push(match reading {
        Some(reading) => clock::skew(reading, "node", clock.exact_ms()?, terms.max_clock_skew_ms),
        None => Check::Clock.note(
            "the node's answer has no `Date` header, so the clocks were not compared",
            "have the proxy pass that header on",
        ),
    });
    Ok(findings)
}

/// The node's clock, if it would lease to us.
fn ask(node: &NodeLeaser, terms: &Terms, clock: &TimeSource) -> Result<Option<ClockReading>> {
    let lease = |token: String| Lease::new(terms.layout.max_worker(), 0, 0).with_token(token);
    // A token without a namespace is turned away after the checks of the request, before the store.
    let (stranger, request) = (lease(random_name()?), terms.acquisition(clock.exact_ms()?));
    node.renew(&stranger, &request).map_err(unboxed)?;
    // With one, a release reads the record. No worker has this number, so there is none.
    let nobody = Lease { worker: 1 << 62, ..lease(format!("{0}.{0}", random_name()?)) };
    node.release(&with_namespace(nobody, &terms.namespace), 0).map_err(unboxed)?;
    Ok(ClockReading::take(|| node.clock_ms(&Call::Release(stranger, 0)).ok_or(())).ok())
}
