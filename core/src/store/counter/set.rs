//! Makes several stores agree that they are one counter's set, before any of them gives a number.
//!
//! Each record goes through three stages, and none takes a step before all have taken the last.
//! Any process can go on where another stopped. A store joins only one set, so at most one of the
//! lists that name it is ever confirmed. One confirmed record then speaks for the whole set.

use super::record::{CounterRecord, Member, Place, Series, Stage};
use crate::error::{Error, Result, bail, error};
use crate::quote::quoted;
use crate::store::name::Name;
use crate::store::namespace::NamespaceSession;
use crate::system::entropy;

/// A store needs three writes. A lost race is another process's write, so it counts too.
const ROUNDS_FOR_A_STORE: usize = 16;

/// A confirmed set.
pub(crate) struct Confirmation {
    pub(crate) set: u64,
    /// Each store's record, or why the store is down.
    pub(crate) records: Vec<Result<CounterRecord>>,
}

/// What one store answered.
pub(in crate::store) struct Reading {
    pub(in crate::store) bytes: Option<Vec<u8>>,
    pub(in crate::store) record: Option<CounterRecord>,
    pub(in crate::store) place: Place,
    described: String,
}

impl Reading {
    pub(in crate::store) fn of(
        session: &mut NamespaceSession<'_>,
        name: &str,
        place: Place,
    ) -> Result<Self> {
        let described = format!("counter {} in {session}", quoted(name));
        let bytes = session.read(Name::Counter(name))?;
        let decode = |bytes| CounterRecord::decode(name, bytes, || described.clone());
        let record = bytes.as_deref().map(decode).transpose()?;
        Ok(Self { bytes, record, place, described })
    }

    /// Refuses a record that does not fit the caller's list. `set` is that of the other stores.
    pub(in crate::store) fn check(&self, series: Series, set: Option<u64>) -> Result<()> {
        check_member(self.record, series, self.place, set, || self.described.clone())
    }
}

enum Step {
    Write(usize, CounterRecord),
    Done(u64),
}

/// Confirms the set of `sessions`, or finds it confirmed. A session that fails becomes its error.
pub(in crate::store) fn confirm(
    sessions: &mut [Result<NamespaceSession<'_>>],
    name: &str,
    series: Series,
) -> Result<Confirmation> {
    let (stores, mut has_read_again) = (sessions.len(), false);
    for _ in 0..stores * ROUNDS_FOR_A_STORE {
        let readings: Vec<_> = (sessions.iter_mut().enumerate())
            .map(|(index, it)| on(it, |it| Reading::of(it, name, Place::of(index, stores))))
            .collect();
        match next_step(&readings, series) {
            Ok(Step::Done(set)) => {
                let record = |reading: Reading| reading.record.expect("every store has joined");
                let records = readings.into_iter().map(|reading| reading.map(record)).collect();
                return Ok(Confirmation { set, records });
            }
            Ok(Step::Write(index, record)) => {
                let old = readings[index].as_ref().ok().and_then(|it| it.bytes.as_deref());
                let new = &record.encode(name);
                // The next round shows how it ended.
                let _ = on(&mut sessions[index], |it| it.swap(Name::Counter(name), old, new));
                has_read_again = false;
            }
            Err(error) if has_read_again => return Err(error),
            // Another process may have gone through the stages between two of our reads.
            Err(_) => has_read_again = true,
        }
    }
    bail!(
        StoreUnavailable,
        "other processes kept counter {} busy; end a process that is stuck in writing it",
        quoted(name)
    )
}

fn on<T>(
    session: &mut Result<NamespaceSession<'_>>,
    call: impl FnOnce(&mut NamespaceSession<'_>) -> Result<T>,
) -> Result<T> {
    let outcome = call(session.as_mut().map_err(|error| error.clone())?);
    outcome.inspect_err(|error| *session = Err(error.clone()))
}

fn next_step(readings: &[Result<Reading>], series: Series) -> Result<Step> {
    let up = || readings.iter().flatten();
    let members = || up().filter_map(|reading| reading.record?.member);
    let set = members().find_map(|member| member.stage.set());
    // First, so that a store with a wrong record is named before one that has none.
    up().filter(|it| it.record.is_some()).try_for_each(|it| it.check(series, None))?;
    let is_confirmed = members().any(|member| matches!(member.stage, Stage::Confirmed(_)));
    if let Some(down) = readings.iter().find_map(|it| it.as_ref().err()).filter(|_| !is_confirmed) {
        let rule = "every store must answer until the counter's set of stores is confirmed, and \
                    at least one after that";
        return Err(Error::new(down.code(), format!("{rule}: {}", down.message())));
    }
    let proposed_set = members().fold(0, |set, member| set ^ member.id);
    for reading in up() {
        let stage = reading.record.and_then(|it| it.member).map(|member| member.stage);
        let may_join = stage == Some(Stage::Proposed) && !is_confirmed && set == Some(proposed_set);
        reading.check(series, set.filter(|_| !may_join))?;
    }
    let index = |reading: &Reading| reading.place.position as usize - 1;
    if let Some(empty) = up().find(|reading| reading.record.is_none()) {
        return Ok(Step::Write(index(empty), new_member(series, empty.place, Stage::Proposed, 0)?));
    }
    let first_at = |stage| {
        let is_at = |record: &CounterRecord| record.member.is_some_and(|it| it.stage == stage);
        up().find_map(|reading| Some((index(reading), reading.record.filter(is_at)?)))
    };
    let set = set.unwrap_or(proposed_set);
    Ok(if let Some((index, record)) = first_at(Stage::Proposed) {
        let floor = members().map(|member| member.floor).max().unwrap_or_default();
        Step::Write(index, record.not_below(floor).at_stage(Stage::Joined(set)))
    } else if let Some((index, record)) = first_at(Stage::Joined(set)) {
        Step::Write(index, record.at_stage(Stage::Confirmed(set)))
    } else {
        Step::Done(set)
    })
}

pub(in crate::store) fn new_member(
    series: Series,
    place: Place,
    stage: Stage,
    floor: u64,
) -> Result<CounterRecord> {
    let member = Some(Member { place, id: entropy::system_u128()? as u64, stage, floor });
    Ok(CounterRecord { series, taken: 0, member }.not_below(floor))
}

/// Refuses a record that is not at `place`, or has not joined `set`.
pub(super) fn check_member(
    record: Option<CounterRecord>,
    series: Series,
    place: Place,
    set: Option<u64>,
    describe: impl Fn() -> String,
) -> Result<()> {
    let refusal = |why: &str| Err(error!(InvalidArgument, "{} {why}", describe()));
    if let Some(record) = record {
        match record.place() {
            None => {
                return refusal(
                    "is a counter of that store alone; to continue it over several, run `snowmint \
                     counters advance NAME --above N` with a --counter-store for each",
                );
            }
            Some(own) if own != place => {
                return refusal(&format!(
                    "is store {own}, and this list has it as {place}; list each store once, in the \
                     same order in every process"
                ));
            }
            Some(_) => record.series.check(series, &describe)?,
        }
    }
    match (record.and_then(CounterRecord::set), set) {
        (None, Some(_)) => refusal(
            "is missing, although the other stores have the counter; list the store that was \
             there first. If that is lost for good, run `snowmint counters advance` with \
             --replace-lost",
        ),
        (Some(own), Some(set)) if own != set => {
            refusal("belongs to another set of stores; list the same stores in every process")
        }
        _ => Ok(()),
    }
}
