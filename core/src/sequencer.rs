//! Hands out increasing IDs from one atomic word. Reads no clock, does no I/O and never sleeps.
//!
//! The word is the last ID minted, without its shard. Minted IDs never have the sign bit, so that
//! bit is the seal: while it is set, only a caller with a [`Permit`] may mint. A sealed word opens
//! only by becoming a greater ID, so a thread that read it before the seal can never swap it after.

#[cfg(all(test, loom))]
mod interleavings;

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use crate::Layout;
use crate::error::Result;
use crate::system::entropy;
use crate::system::sync::{self, AtomicU64};

const SEALED: u64 = 1 << 63;

/// A busy thread that was not scheduled for a few ticks is still busy.
const BUSY_FOR_TICKS: u64 = 16;

/// The ticks that a worker may stamp. Both ends are inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Permit {
    pub(crate) worker: u64,
    pub(crate) first_tick: u64,
    pub(crate) last_tick: u64,
    /// Later ticks need the permit shown again, which lets the caller see that a renewal is due.
    pub(crate) review_tick: u64,
    /// How long before its time a tick may be entered.
    pub(crate) ahead_ms: u64,
}

/// Increasing IDs of one tick or block, taken in one step. Never empty when it is handed out.
///
/// It is neither `Copy` nor `Clone`, since a copy would yield the same IDs.
///
/// ```compile_fail,E0277
/// fn is_clone<T: Clone>() {}
/// is_clone::<snowmint::binding::Run>();
/// ```
#[derive(Debug)]
pub struct Run {
    next: u64,
    stride: u64,
    left: usize,
}

impl Run {
    #[cfg(any(feature = "http", not(target_family = "wasm")))]
    pub(crate) fn new(first: u64, stride: u64, count: usize) -> Self {
        Self { next: first, stride, left: count }
    }

    /// The first ID that has not been taken from the run.
    #[inline]
    pub fn first(&self) -> u64 {
        self.next
    }

    #[cfg(all(feature = "http", not(target_family = "wasm")))]
    pub(crate) fn stride(&self) -> u64 {
        self.stride
    }

    /// The same IDs with `shard` in their lowest bits, which the layout has left clear.
    #[inline]
    pub(crate) fn in_shard(self, shard: u64) -> Self {
        debug_assert!(shard < self.stride && self.next & shard == 0);
        Self { next: self.next | shard, ..self }
    }

    /// Writes the run to the start of `ids`, and returns the rest of them.
    #[inline]
    pub fn write(self, ids: &mut [u64]) -> &mut [u64] {
        let (mine, rest) = ids.split_at_mut(self.left);
        for (offset, id) in (0..).zip(mine) {
            *id = self.next + offset * self.stride;
        }
        rest
    }
}

impl Iterator for Run {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        self.left = self.left.checked_sub(1)?;
        let id = self.next;
        self.next += self.stride;
        Some(id)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Run {}

#[derive(Debug)]
pub(crate) enum Attempt {
    Minted(Run),
    /// The tick is full. The next one may be entered at `until_ms`.
    Full {
        until_ms: u64,
    },
    /// The permit's first tick may be entered at `until_ms`.
    Early {
        until_ms: u64,
    },
    /// The tick is not known to be ours.
    NeedsPermit,
}

#[repr(align(128))]
pub(crate) struct Sequencer {
    word: AtomicU64,
    /// The highest clock reading that led to an ID. Raised after the word, and read before it,
    /// so the word's tick is never older.
    highest_ms: AtomicU64,
    /// The last tick that an open word may enter.
    review_tick: AtomicU64,
    /// That of the last permit shown. A stale one does no harm, since `review_tick` bounds the tick.
    ahead_ms: AtomicU64,
    /// With the word's sequence, the number of IDs. Counting each one would cost a second atomic.
    banked: AtomicU64,
    /// The sequence at which the word's tick began. Only a hint, for [`Self::is_busy`].
    tick_start: AtomicU64,
    /// Of the layout, and worked out once, since they would be a third of the fast path.
    stride: u64,
    sequence_mask: u64,
    layout: Layout,
    random_start: bool,
}

impl Sequencer {
    pub(crate) fn new(layout: Layout, random_start: bool) -> Self {
        Self {
            word: AtomicU64::new(SEALED),
            highest_ms: AtomicU64::new(0),
            review_tick: AtomicU64::new(0),
            ahead_ms: AtomicU64::new(0),
            banked: AtomicU64::new(0),
            tick_start: AtomicU64::new(0),
            stride: layout.stride(),
            sequence_mask: layout.max_sequence() * layout.stride(),
            layout,
            random_start,
        }
    }

    /// The sequencer as a clone of its process has it, without the statistics.
    #[cfg(test)]
    pub(crate) fn cloned_with_process(&self) -> Self {
        let [word, highest_ms, review_tick, ahead_ms] =
            [&self.word, &self.highest_ms, &self.review_tick, &self.ahead_ms]
                .map(|atomic| AtomicU64::new(atomic.load(Acquire)));
        let fresh = Self::new(self.layout, self.random_start);
        Self { word, highest_ms, review_tick, ahead_ms, ..fresh }
    }

    #[inline]
    pub(crate) fn highest_ms(&self) -> u64 {
        self.highest_ms.load(Acquire)
    }

    /// The fast path, for a clock that still reads [`Self::highest_ms`]. The open word's tick
    /// has been checked against the span, so there is nothing more to check.
    #[inline(always)]
    pub(crate) fn continue_tick(&self, want: usize) -> Option<Run> {
        let last = self.word.load(Acquire);
        let run = self.run_after(last, want).filter(|_| last & SEALED == 0)?;
        let word = last + run.left as u64 * run.stride;
        sync::swap_or_back_off(self.word.compare_exchange(last, word, AcqRel, Relaxed)).map(|_| run)
    }

    /// Mints up to `want` IDs at `now_ms`, or in the last tick if the clock is behind that. Where
    /// that tick is full or before the permit, it takes a later one if it may run so far ahead.
    ///
    /// Callers that pass a permit must exclude each other and [`Self::seal`].
    pub(crate) fn mint(
        &self,
        now_ms: u64,
        want: usize,
        permit: Option<&Permit>,
    ) -> Result<Attempt> {
        let layout = &self.layout;
        loop {
            let word = self.word.load(Acquire);
            if word & SEALED != 0 && permit.is_none() {
                return Ok(Attempt::NeedsPermit);
            }
            let last = self.last_id(word);
            let mut tick = layout.tick_at(now_ms).max(last.map_or(0, |last| layout.tick_of(last)));
            if let Some(permit) = permit.filter(|permit| tick < permit.first_tick) {
                let until_ms = self.opens_at_ms(permit.first_tick, permit.ahead_ms);
                if now_ms < until_ms {
                    return Ok(Attempt::Early { until_ms });
                }
                tick = permit.first_tick;
            }
            let mut continued = last.filter(|last| layout.tick_of(*last) == tick);
            let mut full_until_ms = 0;
            if continued.is_some_and(|last| self.is_full(last)) {
                let ahead_ms = permit.map_or_else(|| self.ahead_ms.load(Relaxed), |it| it.ahead_ms);
                full_until_ms = self.opens_at_ms(tick + 1, ahead_ms);
                if now_ms >= full_until_ms {
                    (tick, continued) = (tick + 1, None);
                }
            }
            // The tick is settled, so this check holds however far ahead it is.
            let worker = match permit {
                Some(permit) if tick <= permit.last_tick => permit.worker,
                // Read after the word: if it is another permit's, the swap below fails.
                None if tick <= self.review_tick.load(Acquire) => layout.worker_of(word),
                _ => return Ok(Attempt::NeedsPermit),
            };
            let run = match continued {
                Some(last) => {
                    assert_eq!(layout.worker_of(last), worker, "a new worker needs a new tick");
                    match self.run_after(last, want) {
                        Some(run) => run,
                        None => return Ok(Attempt::Full { until_ms: full_until_ms }),
                    }
                }
                None => self.run_starting(tick, worker, last, want)?,
            };
            if let Some(permit) = permit {
                self.review_tick.store(permit.review_tick.min(permit.last_tick), Release);
                self.ahead_ms.store(permit.ahead_ms, Relaxed);
            }
            let minted = run.next + (run.left as u64 - 1) * run.stride;
            if self.word.compare_exchange(word, minted, AcqRel, Acquire).is_ok() {
                if continued.is_none() {
                    self.bank(last, run.next);
                }
                self.highest_ms.fetch_max(now_ms.max(1), AcqRel);
                return Ok(Attempt::Minted(run));
            }
        }
    }

    /// The first reading of the clock at which `tick` may be entered. Nothing runs ahead past the
    /// layout's end: there a caller waits until the clock says that the time has run out.
    pub(crate) fn opens_at_ms(&self, tick: u64, ahead_ms: u64) -> u64 {
        let first_ms = self.layout.first_ms(tick);
        if first_ms > self.layout.end_ms() { first_ms } else { first_ms.saturating_sub(ahead_ms) }
    }

    /// Stops all minting without a permit, and gives the last tick used, in one atomic step.
    pub(crate) fn seal(&self) -> Option<u64> {
        self.last_id(self.word.fetch_or(SEALED, AcqRel)).map(|last| self.layout.tick_of(last))
    }

    /// Takes `id` for the last one minted, without counting it. Only before the first claim.
    pub(crate) fn continue_after(&self, id: u64) {
        let word = SEALED | id & !self.layout.max_shard();
        let last = self.word.fetch_max(word, AcqRel).max(word) & !SEALED;
        self.highest_ms.fetch_max(1, AcqRel);
        self.banked.store(self.in_tick(Some(last)).wrapping_neg(), Release);
    }

    pub(crate) fn last_tick(&self) -> Option<u64> {
        self.last_id(self.word.load(Acquire)).map(|last| self.layout.tick_of(last))
    }

    /// How many IDs were minted. It may be a tick out while another thread begins one.
    pub(crate) fn count(&self) -> u64 {
        let in_tick = self.in_tick(self.last_id(self.word.load(Acquire)));
        let count = self.banked.load(Acquire).wrapping_add(in_tick);
        (count as i64).max(0) as u64
    }

    /// 0 is a valid ID, so the clock's mark tells a sealed 0 from a word that was never used.
    fn last_id(&self, word: u64) -> Option<u64> {
        (word != SEALED || self.highest_ms() != 0).then_some(word & !SEALED)
    }

    fn is_full(&self, last: u64) -> bool {
        !last & self.sequence_mask == 0
    }

    fn in_tick(&self, last: Option<u64>) -> u64 {
        last.map_or(0, |last| self.layout.sequence_of(last) + 1)
    }

    fn bank(&self, last: Option<u64>, first: u64) {
        let skipped = self.layout.sequence_of(first);
        self.banked.fetch_add(self.in_tick(last).wrapping_sub(skipped), AcqRel);
        self.tick_start.store(skipped, Relaxed);
    }

    #[inline(always)]
    fn run_after(&self, last: u64, want: usize) -> Option<Run> {
        let (stride, unused) = (self.stride, !last & self.sequence_mask);
        let room = if want == 1 { unused.min(1) } else { unused >> stride.trailing_zeros() };
        let left = room.min(want as u64) as usize;
        (left > 0).then(|| Run { next: last.wrapping_add(stride), stride, left })
    }

    fn run_starting(&self, tick: u64, worker: u64, last: Option<u64>, want: usize) -> Result<Run> {
        let layout = &self.layout;
        let capacity = layout.max_sequence() + 1;
        let start = if self.random_start && !self.is_busy(tick, last, want) {
            entropy::random_below(capacity / 2)?
        } else {
            0
        };
        let left = (capacity - start).min(want as u64) as usize;
        Ok(Run { next: layout.pack(tick, worker, start), stride: layout.stride(), left })
    }

    /// Whether a random start, which costs up to half of the tick, might make a caller wait.
    fn is_busy(&self, tick: u64, last: Option<u64>, want: usize) -> bool {
        let capacity = self.layout.max_sequence() + 1;
        let was_busy = last.is_some_and(|last| {
            let minted = self.in_tick(Some(last)).saturating_sub(self.tick_start.load(Relaxed));
            tick - self.layout.tick_of(last) <= BUSY_FOR_TICKS && minted > capacity / 4
        });
        was_busy || want as u64 > capacity / 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERMIT: Permit =
        Permit { worker: 0, first_tick: 0, last_tick: 9, review_tick: 5, ahead_ms: 0 };

    /// Its ticks are 10 ms from the time 0, and have 4 IDs that are 8 apart.
    fn sequencer() -> Sequencer {
        let spec = "epoch=0,tick=10,worker=3,sequence=2,order=sequence-worker";
        Sequencer::new(spec.parse().unwrap(), false)
    }

    fn ids(attempt: Result<Attempt>) -> Vec<u64> {
        match attempt.unwrap() {
            Attempt::Minted(run) => run.collect(),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn the_fast_path_goes_on_by_the_stride_until_the_tick_is_full_or_sealed() {
        let sequencer = sequencer();
        let fast = |want| sequencer.continue_tick(want).map(Vec::from_iter);
        assert_eq!(ids(sequencer.mint(0, 1, Some(&PERMIT))), [0]);
        assert_eq!([fast(2), fast(2), fast(1)], [Some(vec![8, 16]), Some(vec![24]), None]);
        assert!(matches!(sequencer.mint(3, 1, None), Ok(Attempt::Full { until_ms: 10 })));

        assert_eq!(ids(sequencer.mint(10, 1, None)), [32]);
        assert_eq!((sequencer.seal(), fast(1)), (Some(1), None));
    }

    #[test]
    fn a_permit_is_shown_again_only_after_its_review_tick() {
        let sequencer = sequencer();
        ids(sequencer.mint(10, 1, Some(&PERMIT)));
        assert_eq!(ids(sequencer.mint(59, 1, None)), [5 * 32]);
        assert!(matches!(sequencer.mint(60, 1, None), Ok(Attempt::NeedsPermit)));
    }

    #[test]
    fn a_full_tick_moves_on_as_far_as_the_lead_and_the_permit_allow() {
        let (sequencer, permit) = (sequencer(), Permit { ahead_ms: 25, last_tick: 3, ..PERMIT });
        assert_eq!(ids(sequencer.mint(0, 9, Some(&permit))), [0, 8, 16, 24]);
        assert_eq!([1, 2].map(|_| ids(sequencer.mint(0, 9, None))[0]), [32, 64]);
        assert!(matches!(sequencer.mint(4, 9, None), Ok(Attempt::Full { until_ms: 5 })));
        assert_eq!(ids(sequencer.mint(5, 9, None))[0], 96);
        for permit in [None, Some(&permit)] {
            assert!(matches!(sequencer.mint(15, 9, permit), Ok(Attempt::NeedsPermit)));
        }
        assert_eq!(sequencer.seal(), Some(3));
    }

    #[test]
    fn a_permit_that_begins_within_the_lead_is_used_at_once() {
        let (sequencer, permit) = (sequencer(), Permit { ahead_ms: 25, first_tick: 3, ..PERMIT });
        assert!(matches!(sequencer.mint(4, 1, Some(&permit)), Ok(Attempt::Early { until_ms: 5 })));
        assert_eq!(ids(sequencer.mint(5, 1, Some(&permit))), [96]);
    }

    #[test]
    fn the_id_0_is_remembered_across_a_seal() {
        let sequencer = sequencer();
        assert_eq!(sequencer.seal(), None);
        assert_eq!(ids(sequencer.mint(0, 1, Some(&PERMIT))), [0]);
        assert_eq!([sequencer.seal(), sequencer.seal()], [Some(0); 2]);
        assert_eq!(ids(sequencer.mint(0, 1, Some(&PERMIT))), [8]);
    }

    #[test]
    fn a_batch_of_over_half_a_tick_gets_no_random_start() {
        for _ in 0..20 {
            let sequencer = Sequencer::new("epoch=0".parse().unwrap(), true);
            assert_eq!(ids(sequencer.mint(0, 4000, Some(&PERMIT))), Vec::from_iter(0..4000));
        }
    }
}
