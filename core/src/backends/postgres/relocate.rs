//! Brings a pool into the schema `snowmint` while generators use it.
//!
//! It is one transaction that locks the named relation. A statement that waited for that lock
//! looks the name up again, and finds the view.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use super::location::{Location, Names, ServerState};
use super::script::Script;
use super::warnings::report_restored_view;
use super::wire::{INSUFFICIENT_PRIVILEGE, LOCK_NOT_AVAILABLE, Wire, named_values};
use crate::error::{Code, Error};
use crate::lease::holder::random_name;
use crate::net::error::{ServerError, ServerResult};
use crate::net::reply_limit::ReplyLimit;
use crate::store::merge::{Merge, merge};
use crate::store::{Name, Relocated};

pub(super) fn relocate(wire: &mut Wire, names: &Names) -> ServerResult<Relocated> {
    let Names { named, own, .. } = names;
    // Whatever the role's default, each statement must see what was committed before our lock.
    wire.run(&[("BEGIN ISOLATION LEVEL READ COMMITTED", &[])])?;
    let mut state = ServerState::query(wire, names)?;
    if matches!(state.location, Location::Named | Location::Split) {
        let lock = Script::new(names).then(format!("LOCK TABLE {named} IN ACCESS EXCLUSIVE MODE"));
        lock.run(wire).map_err(with_remedy)?;
        state = ServerState::query(wire, names)?;
    }
    let script = Script::new(names);
    let (script, relocated) = match state.location {
        Location::Nowhere => (script, Relocated::NoPool),
        Location::Own => (script, Relocated::InPlace),
        Location::OwnWithoutView => (script.view(), Relocated::InPlace),
        Location::Named if state.named_is_view => {
            let cause = format!("has a view {named} that shows another table than {own}");
            return Err(ServerError::new(
                Code::Unsupported,
                cause,
                "move that table into the schema `snowmint` yourself",
            ));
        }
        Location::Named => {
            let interim = format!("snowmint_{}", random_name().map_err(failed)?);
            (script.own_schema(&state).move_table(&interim).view(), Relocated::Moved)
        }
        Location::Split => {
            merge_tables(wire, names)?;
            let kind = if state.named_is_view { "VIEW" } else { "TABLE" };
            let script = script.copy_grants(named, own).then(format!("DROP {kind} {named}"));
            (script.view(), Relocated::Merged)
        }
    };
    script.then("COMMIT").run(wire).map_err(with_remedy)?;
    if state.location == Location::OwnWithoutView {
        report_restored_view(names);
    }
    Ok(relocated)
}

/// Raises the records of our own table to cover those of the named relation.
fn merge_tables(wire: &mut Wire, names: &Names) -> ServerResult<()> {
    let Names { named, own, .. } = names;
    wire.run(&[(&format!("LOCK TABLE {own} IN EXCLUSIVE MODE"), &[])]).map_err(with_remedy)?;
    let write = format!(
        "INSERT INTO {own} (namespace, name, value) VALUES ($1, $2, $3) \
         ON CONFLICT (namespace, name) DO UPDATE SET value = excluded.value"
    );
    let namespaces = wire.run(&[(&format!("SELECT DISTINCT namespace FROM {named}"), &[])])?;
    for namespace in namespaces.concat() {
        let mut list = |table: &str| -> ServerResult<BTreeMap<_, _>> {
            let sql = format!("SELECT name, value FROM {table} WHERE namespace = $1");
            Ok(named_values(wire.run_within(ReplyLimit::for_listing(), &[(&sql, &[&namespace])])?)?
                .into_iter()
                .collect())
        };
        let (ours, theirs) = (list(own)?, list(named)?);
        let shown = String::from_utf8_lossy(&namespace);
        let shown = percent_decode_str(&shown).decode_utf8_lossy();
        for (name, theirs) in theirs {
            if let Some(raised) = raise(&shown, &name, ours.get(&name), theirs)? {
                wire.run(&[(&write, &[&namespace, name.as_bytes(), &raised])])
                    .map_err(with_remedy)?;
            }
        }
    }
    Ok(())
}

fn raise(
    namespace: &str,
    name: &str,
    ours: Option<&Vec<u8>>,
    theirs: Vec<u8>,
) -> ServerResult<Option<Vec<u8>>> {
    let counter = Name::parse_counter(name);
    let known = match (Name::parse_worker(name), &counter) {
        (Some(worker), _) => Name::Worker(worker),
        (_, Some(counter)) => Name::Counter(counter),
        _ if name == Name::Marker.to_string() => Name::Marker,
        _ => return Ok(ours.is_none().then_some(theirs)),
    };
    Ok(match merge(namespace, known, ours.map(Vec::as_slice), &theirs).map_err(failed)? {
        Merge::Raised(bytes) => Some(bytes),
        Merge::Covered => None,
        Merge::Damaged => {
            log::warn!("the record {known} is damaged in one of the pools, so it was not merged");
            None
        }
    })
}

/// Gives a rejection the remedy that suits a relocation.
fn with_remedy(mut error: ServerError) -> ServerError {
    if error.is_rejected_with(INSUFFICIENT_PRIVILEGE) {
        error.remedy = "nothing was changed; run this as a role that owns the pool's tables, and \
                        may create a schema in the database";
    } else if error.is_rejected_with(LOCK_NOT_AVAILABLE) {
        error.remedy =
            "nothing was changed; try again once no backup or long transaction holds the table";
    }
    error
}

fn failed(error: Error) -> ServerError {
    let cause = format!("has a pool that cannot be relocated ({})", error.message());
    ServerError::new(
        error.code(),
        cause,
        "nothing was changed, and docs/postgresql.md has the steps",
    )
}
