//! `snowmint doctor`: whether a generator with some options would be safe on this machine.
//!
//! It takes no lease and writes nothing. Where a generator has a rule, the doctor calls that rule.

#[cfg(feature = "__network")]
mod clock;
mod folder;
#[cfg(feature = "__network")]
mod hosts;
mod layout;
mod logged;
#[cfg(feature = "http")]
mod nodes;
mod other_pools;
mod store;
mod workers;

pub use self::logged::takes_log_record;
use self::logged::with_logged;
use crate::Builder;
use crate::endpoint::split_scheme;
use crate::error::Result;
use crate::lease::Terms;
use crate::open::LeaserChoice;
use crate::quote::quoted;
pub use crate::store::finding::{Check, Fact, Finding, Level};

/// The findings, in the order of [`Check`]. Only options that cannot be used are an error.
pub fn examine(options: Builder, leaser: &str) -> Result<Vec<Finding>> {
    let (terms, clock) = (options.terms()?, options.time_source());
    // A generator checks every option at its start, and leases only when it is polled.
    let (started, of_options) =
        with_logged(Check::Pool, || options.clone().start(LeaserChoice::Text(leaser.to_owned())));
    let name = started?.leaser_name().to_owned();

    let (examined, mut logged) = with_logged(Check::Durability, || match leaser {
        _ if split_scheme(leaser)?.0 == "fixed" => Ok(fixed(&name)),
        #[cfg(feature = "http")]
        _ if crate::node::is_url(leaser) => {
            nodes::examine(leaser, options.given_token(), &terms, clock)
        }
        _ => store::examine(leaser, &terms, clock),
    });
    // The leaser string was read twice.
    logged.retain(|again| of_options.iter().all(|first| first.message != again.message));

    let own = vec![pool(&name, &terms), layout::time_left(terms.layout, clock.exact_ms()?)];
    let mut findings = [own, of_options, examined?, logged].concat();
    // A back end's "all is well" does not know of what was logged.
    for check in [Check::Durability, Check::OtherPools] {
        if findings.iter().any(|it| it.check == check && it.level >= Level::Warning) {
            findings.retain(|it| it.check != check || it.level != Level::Ok);
        }
    }
    findings.sort_by_key(|finding| finding.check);
    Ok(findings)
}

/// What [`examine`] finds about the safety of a store that holds only counters.
pub fn examine_counter_store(options: &Builder, store: &str) -> Result<Vec<Finding>> {
    let (terms, clock) = (options.terms()?, options.time_source());
    let (examined, logged) =
        with_logged(Check::Durability, || store::examine(store, &terms, clock));
    let mut findings = [examined?, logged].concat();
    findings.retain(|it| {
        [Check::Store, Check::Durability].contains(&it.check) && it.level != Level::Ok
    });
    for finding in &mut findings {
        finding.message.insert_str(0, "in a store for counters, ");
    }
    Ok(findings)
}

fn pool(leaser: &str, terms: &Terms) -> Finding {
    let Terms { namespace, layout, .. } = terms;
    Check::Pool
        .ok(format!("namespace {} of {leaser}", quoted(namespace)))
        .with("leaser", Fact::Text(leaser.to_owned()))
        .with("namespace", Fact::Text(namespace.clone()))
        .with("layout", Fact::Text(layout.to_string()))
}

fn fixed(leaser: &str) -> Vec<Finding> {
    vec![Check::Store.warn(
        format!(
            "{leaser} has no store, so nothing notices a second process with that worker, or a \
             clock that was set back across a restart"
        ),
        "lease from a store, or else give each process its own number and never set a clock back",
    )]
}
