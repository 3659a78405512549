//! Raises a counter in all of its stores, and brings stores into its set.

use super::Pool;
use super::counters::{Advanced, check_advance};
use super::rewrite::rewrite;
use crate::error::{Result, bail};
use crate::store::counter::set::{self, Reading, new_member};
use crate::store::counter::{CounterRecord, Place, Series, Stage};
use crate::store::name::Name;
use crate::store::namespace::NamespaceSession;

impl Pool {
    /// As [`Self::advance`], for a counter over the stores of `pools`, which must all answer.
    ///
    /// Where a store has a counter of that name alone, the new counter continues above its numbers,
    /// and processes that name only that store get no more blocks. With `replace_lost`, a store that
    /// lacks the counter takes the place of one that is lost for good. `above` must then cover every
    /// number that the lost store gave out.
    pub fn advance_several(
        pools: &[Self],
        name: &str,
        above: u64,
        start: Option<u64>,
        step: Option<u64>,
        replace_lost: bool,
    ) -> Result<Advanced> {
        if let [pool] = pools {
            return pool.advance(name, above, start, step);
        }
        check_advance(name, above, start, step)?;
        let mut sessions = pools.iter().map(Self::session).collect::<Result<Vec<_>>>()?;
        let readings = (sessions.iter_mut().enumerate())
            .map(|(index, session)| Reading::of(session, name, Place::of(index, pools.len())))
            .collect::<Result<Vec<_>>>()?;
        let joined = readings.iter().find_map(|it| it.record.filter(|it| it.set().is_some()));
        let known = joined.map_or(Series { start: 1, step: 1 }, |record| record.series);
        let series =
            Series { start: start.unwrap_or(known.start), step: step.unwrap_or(known.step) };
        series.check_stores(pools.len() as u64)?;

        let set = joined.and_then(CounterRecord::set);
        let is_in = |reading: &Reading| reading.record.and_then(CounterRecord::set).is_some();
        readings.iter().filter(|it| is_in(it)).try_for_each(|it| it.check(series, set))?;
        if replace_lost && set.is_none() {
            bail!(
                InvalidArgument,
                "none of these stores has the counter, so there is no place to take; check the \
                 counter's name and namespace"
            );
        }
        if set.is_none() || replace_lost {
            let floors = readings.iter().filter_map(|reading| reading.record).map(floor_after);
            let floor = floors.fold(above + 1, u64::max);
            let stage = set.map_or(Stage::Proposed, Stage::Joined);
            for (session, reading) in sessions.iter_mut().zip(&readings) {
                if !is_in(reading) {
                    enrol(session, name, reading, series, stage, floor)?;
                }
            }
        }

        let mut sessions: Vec<_> = sessions.into_iter().map(Ok).collect();
        let records = set::confirm(&mut sessions, name, series)?.records;
        // A store that has only now joined may have given out more, as a counter of its own.
        let floors = records.iter().flatten().filter_map(|record| record.member).map(|it| it.floor);
        let above = floors.fold(above + 1, u64::max) - 1;
        let raise = |pool: &Self| pool.advance(name, above, Some(series.start), Some(series.step));
        let raised = pools.iter().map(raise).collect::<Result<Vec<_>>>()?;
        let next = raised.iter().filter_map(|advanced| advanced.next).min();
        Ok(Advanced { next, created: joined.is_none(), place: None, ..raised[0] })
    }
}

/// The least number that a counter may give when it continues `record`.
fn floor_after(record: CounterRecord) -> u64 {
    let inherited = record.member.map_or(0, |member| member.floor);
    record.greatest().map_or(0, |greatest| greatest + 1).max(inherited)
}

/// Makes a member of a store that has joined no set.
fn enrol(
    session: &mut NamespaceSession<'_>,
    name: &str,
    reading: &Reading,
    series: Series,
    stage: Stage,
    floor: u64,
) -> Result<()> {
    let described = session.to_string();
    rewrite(session, Name::Counter(name), |seen| {
        let decode = |bytes| CounterRecord::decode(name, bytes, || described.clone());
        let record = seen.map(decode).transpose()?;
        // Another process has given it a place, or we have, under another spelling of its URL.
        if record.is_some_and(|it| it.member.is_some()) && seen != reading.bytes.as_deref() {
            return Ok((None, ()));
        }
        let floor = floor.max(record.map_or(0, floor_after));
        let mut new = new_member(series, reading.place, stage, floor)?;
        // The other stores may be joining a set that has this one's ID.
        if let (Some(new), Some(old)) = (&mut new.member, record.and_then(|it| it.member)) {
            new.id = old.id;
        }
        Ok((Some(new.encode(name)), ()))
    })
}
