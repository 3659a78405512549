//! Hands out each ID of a claimed span once, in any order of time. Reads no clock and does no I/O.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasherDefault, Hasher};

use crate::error::{Error, Result, error};
use crate::{Layout, Lease, Timestamp};

/// A tick's word is its next sequence. With this bit the tick is full, and the rest of the word is a
/// later tick, up to which all are full. Neither a tick nor a sequence has the bit.
const FULL: u64 = 1 << 63;

pub(crate) struct Past {
    layout: Layout,
    worker: u64,
    /// The first tick that does not lie wholly inside the span.
    end_tick: u64,
    /// A word for each tick that has an ID.
    ticks: HashMap<u64, u64, BuildHasherDefault<TickHasher>>,
}

impl Past {
    /// `claim` begins at the layout's epoch.
    pub(crate) fn new(layout: Layout, claim: &Lease) -> Self {
        assert!(claim.not_before_ms <= layout.epoch_ms(), "a claim holds the whole past");
        let ticks = layout.ticks_within(claim.not_before_ms, claim.not_after_ms);
        let end_tick = ticks.map_or(0, |(_, last)| last + 1);
        Self { layout, worker: claim.worker, end_tick, ticks: HashMap::default() }
    }

    pub(super) fn worker(&self) -> u64 {
        self.worker
    }

    /// The tick of `time`, if the span holds it.
    #[inline]
    pub(super) fn tick_of(&self, time: Timestamp) -> Result<u64> {
        check_epoch(&self.layout, time)?;
        let tick = self.layout.tick_at(time.as_ms());
        if tick >= self.end_tick {
            return Err(self.too_late(time));
        }
        Ok(tick)
    }

    /// The least unused ID whose tick is that of `time` or a later one. It is in shard 0.
    pub(crate) fn mint(&mut self, time: Timestamp) -> Result<u64> {
        self.mint_from(self.tick_of(time)?)
    }

    /// As [`Self::mint`], for a tick from [`Self::tick_of`].
    #[inline]
    pub(super) fn mint_from(&mut self, first: u64) -> Result<u64> {
        assert!(first < self.end_tick, "the span holds the tick");
        let mut tick = first;
        let sequence = loop {
            match self.take(tick) {
                Ok(sequence) => break sequence,
                Err(later) if later < self.end_tick => tick = later,
                Err(end) => {
                    self.skip(first, end);
                    return Err(self.no_room(first));
                }
            }
        };
        self.skip(first, tick);
        Ok(self.layout.pack(tick, self.worker, sequence))
    }

    /// The next sequence of `tick`, or else a later tick to try.
    #[inline]
    fn take(&mut self, tick: u64) -> Result<u64, u64> {
        let max_sequence = self.layout.max_sequence();
        let after = |taken| if taken == max_sequence { FULL | (tick + 1) } else { taken + 1 };
        match self.ticks.entry(tick) {
            Entry::Vacant(unused) => {
                unused.insert(after(0));
                Ok(0)
            }
            Entry::Occupied(mut used) => match *used.get() {
                word if word & FULL != 0 => Err(word & !FULL),
                sequence => Ok(used.insert(after(sequence))),
            },
        }
    }

    /// Points the full ticks on the way from `tick` straight at `target`. This is the path
    /// compression of a disjoint set: without it, many rows of one date would take quadratic time.
    #[inline]
    fn skip(&mut self, mut tick: u64, target: u64) {
        while tick < target {
            let word = self.ticks.get_mut(&tick).expect("a tick that was passed is full");
            tick = std::mem::replace(word, FULL | target) & !FULL;
        }
    }

    fn last_time(&self) -> Timestamp {
        Timestamp(self.layout.first_ms(self.end_tick).saturating_sub(1))
    }

    #[cold]
    fn too_late(&self, time: Timestamp) -> Error {
        error!(
            InvalidArgument,
            "the time {time} is after {}, when this backfill claimed its worker; check the time's \
             zone, and that a number is in milliseconds. A row that really is newer needs a new \
             backfill, or an ID from a generator",
            self.last_time()
        )
    }

    #[cold]
    fn no_room(&self, tick: u64) -> Error {
        let time = Timestamp(self.layout.first_ms(tick));
        error!(
            SequenceExhausted,
            "every ID from {time} to {}, when this backfill claimed its worker, has been given \
             out; use a new backfill for the remaining rows",
            self.last_time()
        )
    }
}

#[inline]
pub(super) fn check_epoch(layout: &Layout, time: Timestamp) -> Result<()> {
    #[cold]
    fn too_early(time: Timestamp, epoch: Timestamp) -> Error {
        let year = &time.to_string()[..4];
        error!(
            InvalidArgument,
            "the time {time} is before the layout's epoch, {epoch}; set the epoch before your \
             oldest row, as in the layout `epoch={year}-01-01`, and use that layout with a new \
             `namespace` for the backfill and for the column's generators. If the column already \
             has IDs of the present layout, give the older rows the epoch as their time instead"
        )
    }
    let epoch = Timestamp(layout.epoch_ms());
    if time < epoch { Err(too_early(time, epoch)) } else { Ok(()) }
}

/// One multiplication, where the standard hasher would take most of a fill's time. Both halves of
/// the product count, since the ticks of whole dates or seconds agree in their low bits.
#[derive(Default)]
struct TickHasher(u64);

impl Hasher for TickHasher {
    #[inline]
    fn write_u64(&mut self, tick: u64) {
        let product = u128::from(tick) * 0x9e37_79b9_7f4a_7c15;
        self.0 = (product >> 64) as u64 ^ product as u64;
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("a tick is a u64");
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::Code;

    fn past(layout: &str, not_after_ms: u64) -> Past {
        Past::new(layout.parse().unwrap(), &Lease::new(1, 0, not_after_ms))
    }

    proptest! {
        #[test]
        fn each_id_is_the_least_unused_one_inside_the_span(
            sequence_bits in 0..3_u32,
            order in "worker-sequence|sequence-worker",
            not_after_ms in 0..200_u64,
            times in prop::collection::vec(0..220_u64, 0..120),
        ) {
            let layout = format!("epoch=0,tick=10,time=40,sequence={sequence_bits},order={order}");
            let mut past = past(&layout, not_after_ms);
            let (layout, whole_ticks) = (past.layout, (not_after_ms + 1) / 10);
            let mut unused: BTreeSet<_> = (0..whole_ticks)
                .flat_map(|tick| (0..1 << sequence_bits).map(move |it| layout.pack(tick, 1, it)))
                .collect();
            for ms in times {
                let expected = match unused.range(layout.pack(ms / 10, 0, 0)..).next().copied() {
                    Some(id) => Ok(unused.take(&id).unwrap()),
                    None if ms / 10 < whole_ticks => Err(Code::SequenceExhausted),
                    None => Err(Code::InvalidArgument),
                };
                prop_assert_eq!(past.mint(Timestamp(ms)).map_err(|error| error.code()), expected);
            }
        }
    }

    #[test]
    fn rows_of_one_date_keep_a_word_a_tick_and_go_straight_to_the_open_one() {
        let mut past = past("epoch=0,sequence=2", 1 << 20);
        for _ in 0..4001 {
            past.mint(Timestamp(7)).unwrap();
        }
        assert_eq!((past.ticks.len(), past.ticks[&7]), (1001, FULL | 1007));
    }
}
