//! For a runtime with several instances of the core, which share no memory. JavaScript has them
//! when a package is loaded twice, and when it replaces a WebAssembly instance that has trapped.

use std::cell::Cell;

use super::{Call, Step};
use crate::lease::already_open;
pub use crate::uuids::uuid7_order;
use crate::{Error, Lease, Snowflake, SnowflakeId};

/// No ID has the sign bit.
const NO_ID: u64 = u64::MAX;

/// What a generator's successor needs: an ID of the last tick used, and a lease to go on with.
#[derive(Debug)]
pub struct Checkpoint {
    /// In a box, since JavaScript reads it at its address after a trap.
    last_id: Box<Cell<u64>>,
    lease: Option<Lease>,
}

impl Default for Checkpoint {
    fn default() -> Self {
        Self { last_id: Box::new(Cell::new(NO_ID)), lease: None }
    }
}

impl Checkpoint {
    /// The address of the 64 bits that [`Self::restore`] takes as `last_id`.
    pub fn address(&self) -> usize {
        self.last_id.as_ptr().addr()
    }

    /// The lease that a successor may go on with.
    pub fn lease(&self) -> Option<&Lease> {
        self.lease.as_ref()
    }

    /// Takes the first ID of each poll. Every tick begins with a poll, so the fast path need
    /// record nothing.
    #[inline]
    pub fn record_id(&self, id: u64) {
        self.last_id.set(id);
    }

    /// Takes a lease that the leaser has granted.
    pub fn record_lease(&mut self, lease: Lease) {
        self.lease = Some(lease);
    }

    /// Takes each step before it is made, so that no successor gets a lease that was given up.
    pub fn record_step(&mut self, step: &Step) {
        self.lease.take_if(|held| match step {
            Step::Call(Call::Acquire(_)) | Step::Done => true,
            Step::Call(Call::Release(lease, _)) => lease.worker == held.worker,
            _ => false,
        });
    }

    /// Makes `ids`, which has asked for no lease yet, the successor of a generator that will never
    /// run again. It keeps that one's lease, unless the span has ended.
    pub fn restore(&mut self, ids: &Snowflake, last_id: u64, lease: Option<Lease>) {
        if last_id != NO_ID {
            self.continue_after(ids, last_id.into());
        }
        self.lease = lease.filter(|lease| inherit_lease(ids, lease));
    }

    /// Makes `ids` stamp only later ticks than that of `id`, and its release cover that tick.
    fn continue_after(&self, ids: &Snowflake, id: SnowflakeId) {
        ids.continue_after(id.into());
        self.last_id.set(self.last_id().unwrap_or(0).max(id.into()));
    }

    fn last_id(&self) -> Option<u64> {
        Some(self.last_id.get()).filter(|id| *id != NO_ID)
    }
}

fn inherit_lease(ids: &Snowflake, lease: &Lease) -> bool {
    ids.ask_for_lease();
    let Step::Call(Call::Acquire(request)) = super::step(ids) else { return false };
    let layout = ids.layout();
    let ticks = layout.ticks_within(lease.not_before_ms, lease.not_after_ms);
    let is_live = ticks.is_some_and(|(_, last)| last >= layout.tick_at(request.now_ms));
    super::reply(ids, Ok(is_live.then(|| lease.clone())));
    is_live
}

/// The worker of a `fixed:` generator. Each instance keeps its own generators apart. Between
/// instances the binding keeps a register, and calls [`Self::claim`] before the first lease.
#[derive(Debug)]
pub struct FixedWorker {
    /// Equal for generators that would mint the same IDs. Other releases compare it with theirs,
    /// so its form must not change.
    pub key: String,
    /// Whether the generator leases on first use, and not at the open.
    pub is_lazy: bool,
    worker: u64,
    /// An injected clock's times say nothing about those of other generators.
    is_on_system_clock: bool,
}

impl FixedWorker {
    /// `None` for any other leaser.
    pub fn of(ids: &Snowflake, is_on_system_clock: bool) -> Option<Self> {
        let worker = ids.leaser_name().strip_prefix("fixed:")?.parse().ok()?;
        let stamp = ids.layout().stamp();
        let mut key = format!(
            "{worker},{},{},{},{},{}",
            stamp.epoch_ms(),
            stamp.tick_ms(),
            stamp.worker_bits(),
            stamp.sequence_bits(),
            stamp.order()
        );
        if stamp.shard_bits() > 0 {
            key += &format!(",{}", stamp.shard_bits());
        }
        Some(Self { key, is_lazy: ids.is_lazy(), worker, is_on_system_clock })
    }

    /// Takes what the register knows: whether another generator has the worker, and the last ID of
    /// one that had it.
    pub fn claim(
        &self,
        ids: &Snowflake,
        checkpoint: &Checkpoint,
        is_taken: bool,
        last_id: Option<u64>,
    ) -> Result<(), Error> {
        if is_taken {
            return Err(already_open(self.worker));
        }
        if let Some(id) = last_id.filter(|_| self.is_on_system_clock) {
            checkpoint.continue_after(ids, id.into());
        }
        Ok(())
    }

    /// After a close, the ID that the register keeps for the next generator on this worker.
    pub fn last_id(&self, checkpoint: &Checkpoint) -> Option<u64> {
        checkpoint.last_id().filter(|_| self.is_on_system_clock)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binding::{self, Generator};
    use crate::{Poll, Waiter};

    const T: u64 = 1_718_150_400_000;

    /// It follows a generator whose last ID was of worker 3, at `T`.
    fn successor(now_ms: u64) -> (Snowflake, Checkpoint) {
        let ids = binding::start_with_external_leaser(Snowflake::builder().clock(move || now_ms))
            .unwrap();
        let (mut checkpoint, last_id) = (Checkpoint::default(), ids.layout().compose(T, 3, 9));
        checkpoint.restore(&ids, last_id.unwrap().into(), Some(Lease::new(3, T - 500, T + 500)));
        (ids, checkpoint)
    }

    #[test]
    fn a_successor_stamps_only_later_ticks_and_counts_only_its_own_ids() {
        for (now_ms, mints) in [(T - 1, false), (T, false), (T + 1, true)] {
            let (ids, checkpoint) = successor(now_ms);
            assert!(checkpoint.lease().is_some());
            let polled = ids.poll(1, &mut Waiter::new()).unwrap();
            assert_eq!(matches!(polled, Poll::Ready(_)), mints, "at {now_ms}");
            assert_eq!(ids.stats().ids, u64::from(mints));
        }
    }

    #[test]
    fn a_successor_that_minted_nothing_releases_after_its_predecessors_last_tick() {
        let (ids, mut checkpoint) = successor(T + 100);
        assert!(checkpoint.lease().is_some());
        ids.begin_close();
        let step = binding::step(&ids);
        assert!(matches!(step, Step::Call(Call::Release(_, T))));
        checkpoint.record_step(&step);
        assert!(checkpoint.lease().is_none());
    }

    #[test]
    fn a_successor_goes_on_ahead_of_the_clock() {
        let builder = Snowflake::builder().clock(|| T - 300).max_ahead_ms(1000);
        let ids = binding::start_with_external_leaser(builder).unwrap();
        let (last_id, lease) = (ids.layout().compose(T, 3, 9), Lease::new(3, T - 500, T + 5000));
        Checkpoint::default().restore(&ids, last_id.unwrap().into(), Some(lease));
        assert_eq!(ids.try_next_id().unwrap(), ids.layout().compose(T + 1, 3, 0).ok());
    }

    #[test]
    fn a_lease_that_has_ended_is_not_inherited() {
        let (ids, checkpoint) = successor(T + 501);
        assert!(checkpoint.lease().is_none());
        assert_eq!(ids.stats().worker, None);
    }

    #[test]
    fn layouts_that_mint_the_same_ids_give_a_fixed_worker_one_key() {
        let key = |spec: &str| {
            let builder = Snowflake::builder().layout(spec.parse().unwrap());
            FixedWorker::of(&binding::start(builder, "FIXED: 7").unwrap(), true).unwrap().key
        };
        assert_eq!(key("twitter"), "7,1288834974657,1,10,12,worker-sequence");
        assert_eq!(key("twitter,datacenter=0"), key("twitter"));
        assert_ne!(key("discord"), key("twitter"));
    }
}
