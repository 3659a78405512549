//! What a store holds of a counter.

use std::fmt::{self, Display};

use crate::error::{Result, bail};
use crate::id::block::MAX_NUMBER;
use crate::store::document::{self, DecodeError, Document, FORMAT_WITH_MEMBERS};

const KIND: &str = "counter";
const MEMBER_KIND: &str = "counter-member";

/// The most stores that one counter may have.
pub(crate) const MAX_STORES: u64 = 16;

/// A counter's numbers: `start`, `start + step`, and so on. Neither is above [`MAX_NUMBER`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Series {
    pub(crate) start: u64,
    pub(crate) step: u64,
}

impl Series {
    pub(super) fn length(self) -> u64 {
        (MAX_NUMBER - self.start) / self.step + 1
    }

    /// Refuses a caller who expects another series of the counter that `describe` names.
    pub(crate) fn check(self, expected: Self, describe: impl Fn() -> String) -> Result<()> {
        if self != expected {
            bail!(
                InvalidArgument,
                "{} has `start` {} and `step` {}, not {} and {}; pass those, or use another counter",
                describe(),
                self.start,
                self.step,
                expected.start,
                expected.step
            );
        }
        Ok(())
    }

    /// Refuses to divide the series among so many stores.
    pub(crate) fn check_stores(self, stores: u64) -> Result<()> {
        if !(1..=MAX_STORES).contains(&stores) {
            bail!(InvalidArgument, "the list has {stores} stores; name 1 to {MAX_STORES}");
        }
        let stride = self.step.saturating_mul(stores);
        if stride > MAX_NUMBER || self.start + (stride - self.step) > MAX_NUMBER {
            bail!(
                InvalidArgument,
                "`start` {} and `step` {} leave too few numbers for {stores} stores; lower them",
                self.start,
                self.step
            );
        }
        Ok(())
    }
}

/// Where a store stands in its counter's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// From 1 up.
    pub position: u64,
    /// How many stores the list has.
    pub stores: u64,
}

impl Place {
    pub(crate) fn of(index: usize, stores: usize) -> Self {
        Self { position: index as u64 + 1, stores: stores as u64 }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.position, self.stores)
    }
}

/// What makes a store one of a counter's several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Member {
    pub(crate) place: Place,
    /// Random, so that a set can name its stores without their URLs.
    pub(crate) id: u64,
    pub(crate) stage: Stage,
    /// No store of the set may give a number below this.
    pub(crate) floor: u64,
}

/// How far a member's set has got. A set is named by the XOR of its members' IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// The store has a place, and no set yet.
    Proposed,
    /// It belongs to this set for good.
    Joined(u64),
    /// Every store has joined this set, so this one may give numbers.
    Confirmed(u64),
}

impl Stage {
    pub(crate) fn set(self) -> Option<u64> {
        match self {
            Self::Proposed => None,
            Self::Joined(set) | Self::Confirmed(set) => Some(set),
        }
    }
}

/// The store has given out the first `taken` of its own numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CounterRecord {
    /// That of the whole counter, over all its stores.
    pub(crate) series: Series,
    pub(crate) taken: u64,
    pub(crate) member: Option<Member>,
}

impl CounterRecord {
    pub(crate) fn unused(series: Series) -> Self {
        Self { series, taken: 0, member: None }
    }

    pub(crate) fn is_kind(kind: &str) -> bool {
        kind == KIND || kind == MEMBER_KIND
    }

    pub(crate) fn place(self) -> Option<Place> {
        self.member.map(|member| member.place)
    }

    pub(crate) fn set(self) -> Option<u64> {
        self.member?.stage.set()
    }

    /// Whether both stand for the same store of a counter. That holds too if neither has several.
    pub(crate) fn has_same_place_and_set(self, other: Self) -> bool {
        (self.place(), self.set()) == (other.place(), other.set())
    }

    /// The numbers of this store: of n stores, it has every n-th.
    pub(super) fn own_series(self) -> Series {
        let Series { start, step } = self.series;
        let Place { position, stores } = self.place().unwrap_or(Place::of(0, 1));
        Series { start: start + (position - 1) * step, step: step * stores }
    }

    pub(crate) fn greatest(self) -> Option<u64> {
        let Series { start, step } = self.own_series();
        Some(start + self.taken.checked_sub(1)? * step)
    }

    pub(crate) fn next(self) -> Option<u64> {
        let Series { start, step } = self.own_series();
        Some(start + self.taken * step).filter(|next| *next <= MAX_NUMBER)
    }

    /// The least record, from this one up, whose later numbers are all above `number`.
    pub(crate) fn above(self, number: u64) -> Self {
        let Series { start, step } = self.own_series();
        let covering = number.min(MAX_NUMBER).checked_sub(start).map_or(0, |past| past / step + 1);
        Self { taken: self.taken.max(covering), ..self }
    }

    /// Likewise, with no later number below `floor`.
    pub(crate) fn not_below(self, floor: u64) -> Self {
        floor.checked_sub(1).map_or(self, |number| self.above(number))
    }

    pub(super) fn at_stage(self, stage: Stage) -> Self {
        Self { member: self.member.map(|member| Member { stage, ..member }), ..self }
    }

    pub(crate) fn encode(self, name: &str) -> Vec<u8> {
        let Self { series: Series { start, step }, taken, member } = &self;
        let common: [(_, &dyn Display); _] =
            [("name", &name), ("start", start), ("step", step), ("taken", taken)];
        let Some(Member { place, id, stage, floor }) = member else {
            return document::encode(KIND, &common);
        };
        let (stage, set) = match stage {
            Stage::Proposed => ("proposed", &0),
            Stage::Joined(set) => ("joined", set),
            Stage::Confirmed(set) => ("confirmed", set),
        };
        let own: [(_, &dyn Display); _] = [
            ("position", &place.position),
            ("stores", &place.stores),
            ("id", id),
            ("stage", &stage),
            ("set", set),
            ("floor", floor),
        ];
        document::encode_as(FORMAT_WITH_MEMBERS, MEMBER_KIND, &[&common[..], &own].concat())
    }

    pub(crate) fn decode(name: &str, bytes: &[u8], describe: impl Fn() -> String) -> Result<Self> {
        Self::parse(name, bytes).map_err(|problem| {
            let remedy = "use a new counter whose `start` is above every number that it gave out";
            problem.into_error(&describe(), remedy)
        })
    }

    pub(in crate::store) fn parse(name: &str, bytes: &[u8]) -> Result<Self, DecodeError> {
        let (kind, document) = Document::parse_any(bytes)?;
        if !Self::is_kind(&kind) {
            return Err(DecodeError::Corrupt("it is another kind of record"));
        }
        if document.text("name")? != name {
            return Err(DecodeError::Corrupt("it belongs to another counter"));
        }
        let series = Series {
            start: document.number_in("start", 0..=MAX_NUMBER)?,
            step: document.number_in("step", 1..=MAX_NUMBER)?,
        };
        let member = (kind == MEMBER_KIND).then(|| parse_member(&document, series)).transpose()?;
        let unused = Self { series, taken: 0, member };
        Ok(Self { taken: document.number_in("taken", 0..=unused.own_series().length())?, ..unused })
    }
}

fn parse_member(document: &Document<'_>, series: Series) -> Result<Member, DecodeError> {
    let stores = document.number_in("stores", 2..=MAX_STORES)?;
    series.check_stores(stores).map_err(|_| DecodeError::Corrupt("its series is too short"))?;
    let set = document.number_in("set", 0..=u64::MAX)?;
    Ok(Member {
        place: Place { position: document.number_in("position", 1..=stores)?, stores },
        id: document.number_in("id", 0..=u64::MAX)?,
        stage: match document.text("stage")?.as_str() {
            "proposed" => Stage::Proposed,
            "joined" => Stage::Joined(set),
            "confirmed" => Stage::Confirmed(set),
            _ => return Err(DecodeError::Corrupt("its stage is unknown")),
        },
        floor: document.number_in("floor", 0..=MAX_NUMBER + 1)?,
    })
}
