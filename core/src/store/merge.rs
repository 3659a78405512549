//! Joins a record of another pool to ours, so that ours never grants what either has granted.
//! It only raises, and does no I/O.

use super::counter::CounterRecord;
use super::document::DecodeError;
use super::marker::Marker;
use super::name::Name;
use super::record::Record;
use crate::error::Result;
use crate::quote::quoted;

/// What joining two records of one name comes to.
pub(crate) enum Merge {
    /// Ours covers theirs already.
    Covered,
    /// These bytes are to replace ours.
    Raised(Vec<u8>),
    /// One of the two cannot be read. Ours stays, as no bytes are known to be higher.
    Damaged,
}

pub(crate) fn merge(
    namespace: &str,
    name: Name<'_>,
    ours: Option<&[u8]>,
    theirs: &[u8],
) -> Result<Merge> {
    let merged = match name {
        Name::Marker => match both(Marker::parse, ours, theirs) {
            Ok((Some(ours), theirs)) => ours.check(namespace, theirs.layout).map(|_| Ok(None))?,
            pair => pair.map(|_| Some(theirs.to_vec())),
        },
        Name::Worker(worker) => match both(|bytes| Record::parse(worker, bytes), ours, theirs) {
            Ok((ours, theirs)) => Ok(lease(ours, theirs).map(|new| new.encode()).transpose()?),
            Err(problem) => Err(problem),
        },
        Name::Counter(name) => both(|bytes| CounterRecord::parse(name, bytes), ours, theirs)
            .inspect(|(ours, theirs)| warn_of_other_stores(name, *ours, *theirs))
            .map(|(ours, theirs)| counter(ours, theirs).map(|new| new.encode(name))),
    };
    match merged {
        Ok(raised) => Ok(raised.map_or(Merge::Covered, Merge::Raised)),
        // Without a record the worker or the counter would count as never used.
        Err(DecodeError::Corrupt(_)) if ours.is_none() => Ok(Merge::Raised(theirs.to_vec())),
        Err(DecodeError::Corrupt(_)) => Ok(Merge::Damaged),
        Err(newer) => Err(newer.into_error(&format!("the record {name}"), "")),
    }
}

fn both<T>(
    parse: impl Fn(&[u8]) -> Result<T, DecodeError>,
    ours: Option<&[u8]>,
    theirs: &[u8],
) -> Result<(Option<T>, T), DecodeError> {
    Ok((ours.map(&parse).transpose()?, parse(theirs)?))
}

/// A raised record has no holder, since a holder's release would lower it again.
fn lease(ours: Option<Record>, theirs: Record) -> Option<Record> {
    let Some(ours) = ours else { return Some(Record { holder: None, ..theirs }) };
    let max_ahead_ms = ours.max_ahead_ms.max(theirs.max_ahead_ms);
    if ours.reserved_until_ms < theirs.reserved_until_ms {
        return Some(Record { holder: None, max_ahead_ms, ..theirs });
    }
    let is_same_lease = (ours.span_start_ms, &ours.label) == (theirs.span_start_ms, &theirs.label);
    // A release can lower a record as far as its span's start.
    let could_uncover = ours.holder.is_some() && ours.span_start_ms < theirs.reserved_until_ms;
    if could_uncover && !is_same_lease {
        return Some(Record { holder: None, max_ahead_ms, ..ours });
    }
    (max_ahead_ms > ours.max_ahead_ms).then_some(Record { max_ahead_ms, ..ours })
}

/// A merge raises one store, and cannot see how far the others of a set have come.
fn warn_of_other_stores(name: &str, ours: Option<CounterRecord>, theirs: CounterRecord) {
    if let Some((ours, greatest)) = ours.zip(theirs.greatest())
        && !ours.has_same_place_and_set(theirs)
    {
        log::warn!(
            "counter {} is over several stores, and only this one covers the other pool; unless you \
             already have, run `snowmint counters advance` on all its stores with --above {greatest}",
            quoted(name)
        );
    }
}

fn counter(ours: Option<CounterRecord>, theirs: CounterRecord) -> Option<CounterRecord> {
    let Some(ours) = ours else { return Some(theirs) };
    Some(ours.above(theirs.greatest()?)).filter(|raised| *raised != ours)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Series;

    fn held(label: &str, span_start_ms: u64, reserved_until_ms: u64) -> Record {
        let (holder, label) = (Some("h".to_owned()), label.to_owned());
        Record {
            worker: 0,
            holder,
            span_start_ms,
            reserved_until_ms,
            written_at_ms: 0,
            max_ahead_ms: 0,
            label,
        }
    }

    #[test]
    fn no_release_can_lower_a_merged_lease_into_the_other_pools_span() {
        let merged =
            |ours| lease(ours, held("a", 10, 20)).map(|it| (it.holder, it.reserved_until_ms));
        assert_eq!(merged(None), Some((None, 20)));
        assert_eq!(merged(Some(held("b", 5, 19))), Some((None, 20)));
        assert_eq!(merged(Some(held("b", 19, 30))), Some((None, 30)));
        assert_eq!(merged(Some(held("b", 21, 30))), None);
        assert_eq!(merged(Some(held("a", 10, 30))), None);
        assert_eq!(merged(Some(Record { holder: None, ..held("b", 5, 20) })), None);
    }

    #[test]
    fn a_merged_lease_has_the_greater_lead() {
        let ahead = |record| Record { max_ahead_ms: 7, ..record };
        for (start_ms, until_ms) in [(5, 19), (19, 30), (21, 30)] {
            let (ours, theirs) = (held("b", start_ms, until_ms), held("a", 10, 20));
            assert_eq!(lease(Some(ours.clone()), ahead(theirs.clone())).unwrap().max_ahead_ms, 7);
            assert!(lease(Some(ahead(ours)), theirs).is_none_or(|it| it.max_ahead_ms == 7));
        }
    }

    #[test]
    fn a_merged_counter_keeps_its_series_and_passes_the_others_greatest_number() {
        let of = |start, step, taken| CounterRecord {
            taken,
            ..CounterRecord::unused(Series { start, step })
        };
        assert_eq!(counter(Some(of(1, 1, 5)), of(1, 1, 6)), Some(of(1, 1, 6)));
        assert_eq!(counter(Some(of(1, 1, 6)), of(1, 1, 6)), None);
        assert_eq!(counter(Some(of(2, 2, 1)), of(1, 1, 7)), Some(of(2, 2, 3)));
        assert_eq!(counter(Some(of(100, 1, 0)), of(1, 1, 99)), None);
        assert_eq!(counter(Some(of(1, 1, 0)), of(100, 1, 0)), None);
    }
}
