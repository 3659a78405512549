//! Copies a pool out of one store and into another.

use super::Pool;
use super::export::{DAMAGED, Export};
use super::rewrite::rewrite;
use crate::error::{Result, bail};
use crate::quote::quoted;
use crate::store::counter::CounterRecord;
use crate::store::document::{self, DecodeError};
use crate::store::marker::Marker;
use crate::store::merge::{Merge, merge};
use crate::store::name::Name;
use crate::store::namespace::{Listing, NamespaceSession};
use crate::store::record::Record;

/// The outcome of [`Pool::import`], in workers and counters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// Those that were created or raised.
    pub raised: usize,
    /// Those that were left as they were.
    pub unchanged: usize,
}

/// The outcome of [`Pool::relocate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relocated {
    /// The database has no pool for this URL.
    NoPool,
    /// The pool was in the schema `snowmint` before.
    InPlace,
    /// The pool's table is in that schema now.
    Moved,
    /// There were two pools, which may have repeated each other's IDs. Now there is one.
    Merged,
}

impl Relocated {
    pub(crate) const ONLY_IN_POSTGRES: &'static str = "only a pool in PostgreSQL can be relocated. \
        To move a pool to another store, use `snowmint pool export` and `snowmint pool import`";
}

impl Pool {
    /// Every record of the pool. It changes none, and gives the same text until the pool changes.
    pub fn export(&self) -> Result<Export> {
        let session = &mut self.session()?;
        let mut export = Export::empty(session.namespace);
        for (worker, bytes) in session.list_workers()?.complete()? {
            let bytes = exported(Name::Worker(worker), bytes, |it| Record::parse(worker, it))?;
            export.workers.insert(worker, bytes);
        }
        for (name, bytes) in session.list_counters()?.complete()? {
            let bytes =
                exported(Name::Counter(&name), bytes, |it| CounterRecord::parse(&name, it))?;
            export.counters.insert(name, bytes);
        }
        // Last, since it is written before the first worker.
        export.marker = Marker::read(session)?.map(|marker| marker.encode());
        export.check_marker()?;
        Ok(export)
    }

    /// Raises each record to cover the export's, and lowers none. So it can be repeated, also after
    /// a failure. An export that does not fit this pool is refused before anything is written.
    pub fn import(&self, export: &Export) -> Result<Imported> {
        let session = &mut self.session()?;
        check_series(session, export)?;
        if let Some(marker) = export.marker.as_deref().and_then(|it| Marker::parse(it).ok()) {
            Marker::establish(session, marker.layout)?;
        }
        let (namespace, mut imported) = (session.namespace, Imported { raised: 0, unchanged: 0 });
        for (name, theirs) in export.records() {
            let is_raised = rewrite(session, name, |ours| {
                Ok(match merge(namespace, name, ours, theirs)? {
                    Merge::Raised(bytes) => (Some(bytes), true),
                    // What can be read may not be durable, so it is written again.
                    Merge::Covered => (ours.map(<[u8]>::to_vec), false),
                    Merge::Damaged => {
                        log::warn!(
                            "the record {name} is damaged in the export or in the store, so it was \
                             left as it is, and may not cover what the other has given out"
                        );
                        (None, false)
                    }
                })
            })?;
            *if is_raised { &mut imported.raised } else { &mut imported.unchanged } += 1;
        }
        Ok(imported)
    }
}

fn exported<T>(
    name: Name<'_>,
    bytes: Vec<u8>,
    parse: impl Fn(&[u8]) -> Result<T, DecodeError>,
) -> Result<Vec<u8>> {
    match parse(&bytes) {
        Ok(_) => Ok(bytes),
        Err(DecodeError::Corrupt(why)) => {
            log::warn!(
                "the record {name} is damaged: {why}; after an import it stays out of use there too"
            );
            Ok(document::encode(DAMAGED, &[("record", &name)]))
        }
        Err(newer) => Err(newer.into_error(&format!("the record {name}"), "")),
    }
}

/// A counter of another series is probably another counter, so only the operator may raise it.
fn check_series(session: &mut NamespaceSession<'_>, export: &Export) -> Result<()> {
    let Listing { records, mut unreadable } = session.list_counters()?;
    if let Some(error) = export.counters.keys().find_map(|name| unreadable.remove(name)) {
        return Err(error);
    }
    for (name, ours) in records {
        let Some(theirs) = export.counters.get(&name) else { continue };
        let pair = (CounterRecord::parse(&name, &ours), CounterRecord::parse(&name, theirs));
        let (Ok(ours), Ok(theirs)) = pair else { continue };
        let uncovered = theirs.greatest().filter(|greatest| ours.above(*greatest) != ours);
        // Raising one store of a set would leave the others' numbers uncovered.
        if let Some(greatest) = uncovered.filter(|_| !ours.has_same_place_and_set(theirs)) {
            bail!(
                InvalidArgument,
                "counter {} has another list of stores or another place in {session} than in the \
                 export, so nothing was imported; if they feed one column, run `snowmint counters \
                 advance` on all its stores with --above {greatest}, and import again",
                quoted(&name)
            );
        }
        if let Some(greatest) = uncovered.filter(|_| ours.series != theirs.series) {
            bail!(
                InvalidArgument,
                "counter {} has `start` {} and `step` {} in {session}, but {} and {} in the export, so \
                 nothing was imported; if they feed one column, run `snowmint counters advance` on \
                 it with --above {greatest}, and import again",
                quoted(&name),
                ours.series.start,
                ours.series.step,
                theirs.series.start,
                theirs.series.step
            );
        }
    }
    Ok(())
}
