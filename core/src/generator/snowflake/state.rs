//! What a generator has in one process: a sequencer, and the lease that permits it.

use std::sync::Arc;
use std::time::Duration;

use super::clock_policy::ClockPolicy;
use super::settings::Settings;
use crate::error::{Result, bail};
use crate::generator::refill::Monitor;
use crate::lease::Renewal;
use crate::sequencer::Sequencer;
use crate::system;
use crate::system::sync::AtomicU64;

pub(super) struct ProcessState {
    pub(super) sequencer: Sequencer,
    /// A copy of what `settings` says, one pointer nearer to the fast path.
    pub(super) is_on_system_clock: bool,
    /// Whether a call that gives no shard may take the fast path. With one flag for both of its
    /// conditions, shards cost the other layouts nothing.
    pub(super) has_plain_fast_path: bool,
    pub(super) settings: Arc<Settings>,
    /// No ID is stamped with an earlier tick.
    floor_tick: u64,
    is_child: bool,
    pub(super) clock_policy: ClockPolicy,
    pub(super) sequence_waits: AtomicU64,
    pub(super) lease: Monitor<LeaseState>,
}

pub(super) struct LeaseState {
    pub(super) renewal: Renewal,
    /// When a caller first found no span.
    pub(super) missed_since: Option<Duration>,
}

impl ProcessState {
    pub(super) fn new(settings: Settings, floor_tick: u64) -> Arc<Self> {
        Arc::new(Self::without_lease(Arc::new(settings), floor_tick, false))
    }

    /// The state of a forked child, whose IDs are above those of its parent. It takes no lock.
    #[cold]
    pub(super) fn for_child(&self) -> Arc<Self> {
        let after_last = self.sequencer.last_tick().map_or(0, |tick| tick + 1);
        let (settings, floor_tick) = (Arc::clone(&self.settings), self.floor_tick.max(after_last));
        let fresh = Self::without_lease(settings, floor_tick, self.lease.is_closed());
        Arc::new(Self { is_child: true, ..fresh })
    }

    /// The state as a clone of the whole process has it, lease and all.
    #[cfg(test)]
    pub(super) fn cloned_with_process(&self) -> Arc<Self> {
        let fresh = Self::without_lease(Arc::clone(&self.settings), self.floor_tick, false);
        fresh.lease.lock().renewal = self.lease.lock().renewal.cloned_with_process();
        Arc::new(Self { sequencer: self.sequencer.cloned_with_process(), ..fresh })
    }

    fn without_lease(settings: Arc<Settings>, floor_tick: u64, is_closed: bool) -> Self {
        // Jitter needs no secrecy, and a runtime may forbid randomness while it loads modules.
        let seed = system::monotonic().as_nanos() as u64;
        let renewal = Renewal::new(Arc::clone(&settings.terms), floor_tick, seed);
        Self {
            sequencer: Sequencer::new(settings.terms.layout, settings.random_sequence_start),
            is_on_system_clock: settings.clock.is_system(),
            has_plain_fast_path: settings.clock.is_system()
                && settings.terms.layout.shard_bits() == 0,
            settings,
            floor_tick,
            is_child: false,
            clock_policy: ClockPolicy::default(),
            sequence_waits: AtomicU64::new(0),
            lease: Monitor::new(LeaseState { renewal, missed_since: None }, is_closed),
        }
    }

    #[inline(always)]
    pub(super) fn check_usable(&self) -> Result<()> {
        if self.lease.is_closed() {
            bail!(Closed, "the generator is closed; open another");
        }
        match self.settings.fork_hazard {
            Some(hazard) if self.is_child => {
                bail!(Forked, "this generator cannot mint in a forked child: {hazard}")
            }
            _ => Ok(()),
        }
    }
}
