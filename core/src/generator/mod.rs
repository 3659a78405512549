//! The Snowflake generator: a sequencer, the lease that permits it, and the waiting for both.

mod builder;
mod driver;
mod hosted;
#[cfg(all(test, loom))]
mod interleavings;
mod keeper;
#[cfg(test)]
mod simulation;
mod source;
mod stats;
mod waiter;
mod watch;

use std::fmt;
use std::sync::Arc;

pub use self::builder::Builder;
pub(crate) use self::keeper::Keeper;
pub use self::source::IntoLeaser;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::source::open_store;
#[cfg(feature = "http")]
pub(crate) use self::source::split;
pub(crate) use self::source::{LEASER_FORMS, Source};
pub use self::stats::Stats;
pub use self::waiter::{Pause, Poll, Waiter};
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::{driver::CLOSE_TIMEOUT, waiter::GRACE};
use crate::error::Result;
use crate::platform::fork::PerProcess;
use crate::sequencer::Run;
use crate::{Layout, SnowflakeId, clock};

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
    keeper: PerProcess<Arc<Keeper>>,
}

impl Snowflake {
    /// A generator with the default options, on a worker from `leaser`: `"local"`,
    /// `"file:///dir"`, `"fixed:7"`, the URL of a store whose cargo feature is on (`etcd`,
    /// `postgres`, `redis`, `zookeeper`), that of a `snowmint serve` node (`http`), or your own
    /// [`Leaser`](crate::Leaser).
    pub fn open(leaser: impl IntoLeaser) -> Result<Self> {
        Self::builder().open(leaser)
    }

    /// The options, to be set before [`Builder::open`].
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Mints one ID. Waits if the tick is full, or for one attempt to lease if there is no span.
    #[inline]
    pub fn next_id(&self) -> Result<SnowflakeId> {
        Ok(self.next_in_tick().map_or_else(|| self.next_slowly(), Ok)?.into())
    }

    /// Mints one ID, or gives `None` where [`Self::next_id`] would wait.
    #[inline]
    pub fn try_next_id(&self) -> Result<Option<SnowflakeId>> {
        Ok(match self.poll(1, &mut Waiter::patient())? {
            Poll::Ready(run) => Some(run.first().into()),
            Poll::Wait(_) | Poll::Drive => None,
        })
    }

    /// Fills `ids` with increasing IDs, a whole tick at a step. After an error, discard them all.
    pub fn fill(&self, mut ids: &mut [u64]) -> Result<()> {
        while !ids.is_empty() {
            ids = self.claim(ids.len())?.write(ids);
        }
        Ok(())
    }

    /// The layout of this generator's IDs.
    pub fn layout(&self) -> Layout {
        self.keeper().settings.terms.layout
    }

    /// The generator's health and counters. A forked child counts from zero.
    pub fn stats(&self) -> Stats {
        Stats::of(self.keeper())
    }

    /// Ends minting at once, in every thread, and releases the lease. If the leaser fails or
    /// takes over 5 s, or itself makes this call, the lease is left to expire. Closing again does
    /// nothing.
    pub fn close(&self) {
        self.keeper().close();
    }

    #[inline]
    pub(crate) fn keeper(&self) -> &Arc<Keeper> {
        self.keeper.get(|inherited| inherited.for_child())
    }

    #[inline]
    pub(crate) fn poll(&self, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        waiter.poll(self.keeper(), want)
    }

    #[inline(always)]
    pub(crate) fn next_in_tick(&self) -> Option<u64> {
        Some(self.keeper.current()?.continue_tick_by(clock::quick_ms, 1)?.first())
    }

    #[inline]
    pub(crate) fn run_in_tick(&self, want: usize) -> Option<Run> {
        self.keeper.current()?.continue_tick(want)
    }

    #[cold]
    #[inline(never)]
    fn next_slowly(&self) -> Result<u64> {
        Ok(self.claim(1)?.first())
    }

    #[inline]
    fn claim(&self, want: usize) -> Result<Run> {
        match self.keeper().continue_tick(want) {
            Some(run) => Ok(run),
            None => self.block_on(|waiter| waiter.poll_slowly(self.keeper(), want)),
        }
    }

    #[cold]
    fn block_on<T>(&self, poll: impl Fn(&mut Waiter) -> Result<Poll<T>>) -> Result<T> {
        let mut waiter = Waiter::patient();
        loop {
            match poll(&mut waiter)? {
                Poll::Ready(value) => return Ok(value),
                Poll::Wait(pause) => self.keeper().wait(pause),
                Poll::Drive => unreachable!("a host that runs the leaser also does the waiting"),
            }
        }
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
            .field("leaser", &self.keeper().settings.leaser_name)
            .field("layout", &self.layout())
            .finish_non_exhaustive()
    }
}
