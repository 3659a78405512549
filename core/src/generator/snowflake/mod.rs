//! The Snowflake generator: a sequencer, the lease that permits it, and the waiting for both.

mod builder;
mod clock_policy;
#[cfg(all(test, loom))]
mod interleavings;
mod mint;
mod renew;
mod settings;
mod shard;
#[cfg(test)]
mod simulation;
mod state;
mod stats;

use std::fmt;
use std::sync::Arc;

pub use self::builder::Builder;
pub use self::shard::InShard;
use self::state::ProcessState;
pub use self::stats::Stats;
use super::interface::{self, Generator, block_on};
use super::wait::{Pause, Poll, Waiter};
use crate::error::{BoxError, Result};
use crate::lease::{Lease, Step};
use crate::sequencer::Run;
use crate::system::clock;
use crate::system::fork::PerProcess;
use crate::{Fields, Layout, SnowflakeId};

/// A generator of strictly increasing 64-bit IDs. Share one between threads; a forked child
/// leases a worker of its own on first use. Dropping it releases the lease.
///
/// ```
/// let ids = snowmint::Snowflake::builder().layout("twitter".parse()?).open("fixed:7")?;
/// let (first, second) = (ids.next_id()?, ids.next_id()?);
/// assert!(first < second);
/// assert_eq!(ids.layout().decode(first)?.worker, 7);
/// # Ok::<(), snowmint::Error>(())
/// ```
pub struct Snowflake {
    state: PerProcess<Arc<ProcessState>>,
}

impl Snowflake {
    /// Mints one ID. Waits if the tick is full, or for one attempt to lease if there is no span.
    /// A layout that has a shard needs [`Self::next_in_shard`].
    #[inline]
    pub fn next_id(&self) -> Result<SnowflakeId> {
        Ok(self.next_in_tick().map_or_else(|| self.next_slowly(), Ok)?.into())
    }

    /// Mints one ID, or gives `None` where [`Self::next_id`] would wait.
    #[inline]
    pub fn try_next_id(&self) -> Result<Option<SnowflakeId>> {
        match self.next_in_tick() {
            Some(id) => Ok(Some(id.into())),
            None => Ok(self.poll_next_id(&mut Waiter::new())?.ready()),
        }
    }

    /// Mints one ID, or says how long to sleep before the next poll. It never blocks, so it suits
    /// any async runtime, and it fails where [`Self::next_id`] would.
    ///
    /// ```
    /// use snowmint::{Poll, Snowflake, Waiter};
    ///
    /// let (ids, mut waiter) = (Snowflake::builder().lazy(true).open("fixed:8")?, Waiter::new());
    /// let id = loop {
    ///     match ids.poll_next_id(&mut waiter)? {
    ///         Poll::Ready(id) => break id,
    ///         // Under Tokio, write `tokio::time::sleep(pause.duration()).await`.
    ///         Poll::Wait(pause) => std::thread::sleep(pause.duration()),
    ///     }
    /// };
    /// assert_eq!(ids.layout().decode(id)?.worker, 8);
    /// # Ok::<(), snowmint::Error>(())
    /// ```
    #[inline]
    pub fn poll_next_id(&self, waiter: &mut Waiter) -> Result<Poll<SnowflakeId>> {
        Ok(interface::poll_one(self, waiter)?.map(SnowflakeId::from))
    }

    /// Fills `ids` with increasing IDs, a whole tick at a step. After an error, discard them all.
    pub fn fill(&self, ids: &mut [u64]) -> Result<()> {
        interface::fill(self, ids)
    }

    /// The layout of this generator's IDs.
    pub fn layout(&self) -> Layout {
        self.state().settings.terms.layout
    }

    /// Takes `id` apart with this generator's layout.
    pub fn decode(&self, id: impl Into<SnowflakeId>) -> Result<Fields> {
        self.layout().decode(id)
    }

    /// The generator's health and counters. A forked child counts from zero.
    pub fn stats(&self) -> Stats {
        Stats::of(self.state())
    }

    /// Ends minting at once, in every thread, and releases the lease. If the leaser fails or
    /// takes over 5 s, or itself makes this call, the worker stays leased until its span ends.
    /// Closing again does nothing.
    pub fn close(&self) {
        self.state().close();
    }

    /// The fast path alone. It makes no call, not even to ask the system for the time.
    #[inline(always)]
    pub(crate) fn next_in_tick(&self) -> Option<u64> {
        Some(self.state.current()?.continue_tick(clock::quick_ms, 1)?.first())
    }

    /// The fast path for 1 to `want` IDs, which may ask the system for the time.
    #[inline]
    pub(crate) fn run_in_tick(&self, want: usize) -> Option<Run> {
        self.state.current()?.continue_tick(|| Some(clock::system_ms()), want)
    }

    /// What a binding that calls the leaser itself is to do next.
    pub(crate) fn step(&self) -> Step {
        self.state().step()
    }

    /// The outcome of the last [`Step::Call`].
    pub(crate) fn reply(&self, reply: Result<Option<Lease>, BoxError>) {
        self.state().reply(reply);
    }

    /// Only before the first lease, whose ticks then come after that of `id`.
    pub(crate) fn continue_after(&self, id: u64) {
        self.state().sequencer.continue_after(id);
    }

    /// Only before the first lease, when a poll mints nothing and makes the generator ask for one.
    pub(crate) fn ask_for_lease(&self) {
        let _ = self.state().poll(1, &mut Waiter::for_clock_only());
    }

    pub(crate) fn is_lazy(&self) -> bool {
        self.state().settings.lazy
    }

    pub(crate) fn leaser_name(&self) -> &str {
        &self.state().settings.leaser_name
    }

    /// As long as a caller waits for a lease, so no answer that a caller could use is cut off.
    #[cfg(feature = "http")]
    pub(crate) fn leaser_timeout(&self) -> std::time::Duration {
        self.state().settings.terms.acquire_timeout + super::wait::GRACE
    }

    #[cold]
    #[inline(never)]
    fn next_slowly(&self) -> Result<u64> {
        let past_fast_path = || block_on(self, |waiter| self.state().poll_plain(1, waiter));
        Ok(self.run_in_tick(1).map_or_else(past_fast_path, Ok)?.first())
    }

    #[inline]
    fn state(&self) -> &Arc<ProcessState> {
        self.state.get(|inherited| inherited.for_child())
    }
}

impl Generator for Snowflake {
    fn poll_open(&self, waiter: &mut Waiter) -> Result<Poll<()>> {
        let polled = self.state().poll_open(waiter);
        waiter.note(polled)
    }

    #[inline]
    fn poll(&self, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        let polled = match self.run_in_tick(want) {
            Some(run) => Ok(Poll::Ready(run)),
            None => self.state().poll_plain(want, waiter),
        };
        waiter.note(polled)
    }

    fn wait(&self, pause: Pause) {
        self.state().lease.wait(pause);
    }

    fn begin_close(&self) {
        self.state().begin_close();
    }

    fn is_finished(&self) -> bool {
        self.state().is_released()
    }
}

impl Drop for Snowflake {
    fn drop(&mut self) {
        self.close();
    }
}

impl fmt::Debug for Snowflake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snowflake")
            .field("leaser", &self.leaser_name())
            .field("layout", &self.layout())
            .finish_non_exhaustive()
    }
}
