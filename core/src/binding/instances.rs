//! For a host that runs several instances of the core, which share no memory. JavaScript does so
//! when a package is loaded twice, and when it replaces a WebAssembly instance that has trapped.

use super::{Call, Generator, Step};
use crate::lease::already_open;
pub use crate::uuids::uuid7_order;
use crate::{Error, Lease, Snowflake, SnowflakeId};

/// Makes `ids`, which has asked for no lease yet, the successor of the generator that minted `id`.
/// It stamps only later ticks, and a release covers the tick of `id`.
pub fn continue_after(ids: &Snowflake, id: SnowflakeId) {
    ids.continue_after(id.into());
}

/// Gives a hosted generator the lease of its predecessor, unless that has ended. The predecessor
/// must never run again, and [`continue_after`] must have been told of its last tick.
pub fn inherit_lease(ids: &Snowflake, lease: Lease) -> bool {
    // Without a lease this mints nothing, and makes the generator ask for one.
    let _ = ids.poll(1, &mut super::waiter_for_clock_only());
    let Step::Call(Call::Acquire(request)) = super::step(ids) else { return false };
    let layout = ids.layout();
    let ticks = layout.ticks_within(lease.not_before_ms, lease.not_after_ms);
    let is_live = ticks.is_some_and(|(_, last)| last >= layout.tick_at(request.now_ms));
    super::reply(ids, Ok(is_live.then_some(lease)));
    is_live
}

/// The worker of a `fixed:` generator. Each instance keeps its own generators apart, and the host
/// must do that between instances, before a generator first leases.
#[derive(Debug)]
pub struct FixedWorker {
    /// Equal for generators that would mint the same IDs. Other releases compare it with theirs,
    /// so its form must not change.
    pub key: String,
    /// Whether the generator leases on first use, and not at the open.
    pub is_lazy: bool,
    worker: u64,
}

impl FixedWorker {
    /// `None` for any other leaser.
    pub fn of(ids: &Snowflake) -> Option<Self> {
        let worker = ids.leaser_name().strip_prefix("fixed:")?.parse().ok()?;
        let stamp = ids.layout().stamp();
        let key = format!(
            "{worker},{},{},{},{},{}",
            stamp.epoch_ms(),
            stamp.tick_ms(),
            stamp.worker_bits(),
            stamp.sequence_bits(),
            stamp.order()
        );
        Some(Self { key, is_lazy: ids.is_lazy(), worker })
    }

    /// The error if another generator has the worker.
    pub fn already_open(&self) -> Error {
        already_open(self.worker)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Poll, Waiter, binding};

    const T: u64 = 1_718_150_400_000;

    /// It follows a generator whose last ID was of worker 3, at `T`.
    fn successor(now_ms: u64) -> Snowflake {
        let ids = binding::start_hosted(Snowflake::builder().clock(move || now_ms)).unwrap();
        continue_after(&ids, ids.layout().compose(T, 3, 9).unwrap());
        ids
    }

    fn lease() -> Lease {
        Lease::new(3, T - 500, T + 500)
    }

    #[test]
    fn a_successor_stamps_only_later_ticks_and_counts_only_its_own_ids() {
        for (now_ms, mints) in [(T - 1, false), (T, false), (T + 1, true)] {
            let ids = successor(now_ms);
            assert!(inherit_lease(&ids, lease()));
            let polled = ids.poll(1, &mut Waiter::new()).unwrap();
            assert_eq!(matches!(polled, Poll::Ready(_)), mints, "at {now_ms}");
            assert_eq!(ids.stats().ids, u64::from(mints));
        }
    }

    #[test]
    fn a_successor_that_minted_nothing_releases_after_its_predecessors_last_tick() {
        let ids = successor(T + 100);
        assert!(inherit_lease(&ids, lease()));
        ids.begin_close();
        assert!(matches!(binding::step(&ids), Step::Call(Call::Release(_, T))));
    }

    #[test]
    fn a_lease_that_has_ended_is_not_inherited() {
        let ids = successor(T + 501);
        assert!(!inherit_lease(&ids, lease()));
        assert_eq!(ids.stats().worker, None);
    }

    #[test]
    fn layouts_that_mint_the_same_ids_give_a_fixed_worker_one_key() {
        let key = |spec: &str| {
            let builder = Snowflake::builder().layout(spec.parse().unwrap());
            FixedWorker::of(&binding::start(builder, "FIXED: 7").unwrap()).unwrap().key
        };
        assert_eq!(key("twitter"), "7,1288834974657,1,10,12,worker-sequence");
        assert_eq!(key("twitter,datacenter=0"), key("twitter"));
        assert_ne!(key("discord"), key("twitter"));
    }
}
