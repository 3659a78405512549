//! Snowflake IDs for times in the past, from the claim of a worker that was never leased.

mod builder;
mod past;
mod state;

use std::fmt;
use std::sync::Arc;

pub use self::builder::BackfillBuilder;
pub(super) use self::past::Past;
use self::past::check_epoch;
use self::state::ProcessState;
use super::wait::{Pause, Poll, Waiter};
use crate::error::{Error, Result, bail};
use crate::system::fork::PerProcess;
use crate::{IntoTimestamp, Layout, SnowflakeId, Timestamp};

/// Gives existing rows IDs that hold their own times, in any order. No ID repeats one of another
/// backfill or of a generator on the same pool.
///
/// It claims a worker that the pool has never leased, and with it that worker's whole past.
/// Generators can lease the worker afterwards, but no backfill can claim it again, so use one
/// backfill for many rows. Threads may share it; a forked child claims a worker of its own.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = &format!("file://{}", folder.path().display());
/// let backfill = snowmint::Backfill::open(store)?;
/// let (first, second) = (backfill.at("2024-06-12")?, backfill.at("2024-06-12")?);
/// assert!(first < second);
/// assert_eq!(backfill.layout().decode(second)?.timestamp_ms, 1718150400000);
/// # Ok::<(), snowmint::Error>(())
/// ```
pub struct Backfill {
    state: PerProcess<Arc<ProcessState>>,
    pub(crate) is_lazy: bool,
}

impl Backfill {
    /// A new ID for `time`, which lies between the layout's epoch and the moment of the claim. If
    /// that tick is full, the ID has the next tick with room. Times in rising order get rising IDs.
    pub fn at(&self, time: impl IntoTimestamp) -> Result<SnowflakeId> {
        self.mint(None, time.into_timestamp()?)
    }

    /// As [`Self::at`], for a layout that has a shard.
    pub fn at_in_shard(&self, shard: u64, time: impl IntoTimestamp) -> Result<SnowflakeId> {
        self.mint(Some(shard), time.into_timestamp()?)
    }

    /// Writes a new ID for each of `times` to the same place of `ids`. All the times are checked
    /// first, and an error names the index of the one at fault. After an error, discard all the IDs.
    pub fn fill(&self, times: &[impl IntoTimestamp + Copy], ids: &mut [u64]) -> Result<()> {
        self.fill_column(None, times, ids)
    }

    /// As [`Self::fill`], with every ID in `shard`.
    pub fn fill_in_shard(
        &self,
        shard: u64,
        times: &[impl IntoTimestamp + Copy],
        ids: &mut [u64],
    ) -> Result<()> {
        self.fill_column(Some(shard), times, ids)
    }

    /// The layout of this backfill's IDs.
    pub fn layout(&self) -> Layout {
        self.state().settings.terms.layout
    }

    /// The worker that this process has claimed, if it has one.
    pub fn worker(&self) -> Option<u64> {
        self.state().with_past(|past| Ok(past.worker())).ok()
    }

    /// Ends minting and frees the memory. There is no lease to give back. It waits up to 5 s for a
    /// claim that is under way, which dropping does not. Closing again does nothing.
    pub fn close(&self) {
        self.state().begin_close();
        self.state().claim.finish(|_| false, |_| ());
    }

    pub(crate) fn mint(&self, shard: Option<u64>, time: Timestamp) -> Result<SnowflakeId> {
        // Before a lazy claim, which would use up a worker and tie a new pool to this layout.
        let shard = self.layout().check_shard(shard)?;
        check_epoch(&self.layout(), time)?;
        self.wait_for_claim()?;
        Ok((self.state().with_past(|past| past.mint(time))? | shard).into())
    }

    fn fill_column(
        &self,
        shard: Option<u64>,
        times: &[impl IntoTimestamp + Copy],
        ids: &mut [u64],
    ) -> Result<()> {
        self.check_column(shard, times.len(), ids.len())?;
        self.check_part(0, times)?;
        self.fill_part(shard, 0, times, ids)
    }

    /// What can be checked of a fill without its times.
    pub(crate) fn check_column(&self, shard: Option<u64>, times: usize, ids: usize) -> Result<()> {
        if times != ids {
            bail!(
                InvalidArgument,
                "the column of times has the length {times}, and that for the IDs has {ids}; give \
                 both the same length"
            );
        }
        self.layout().check_shard(shard).map(drop)
    }

    /// Checks the times of a column from the index `start` on, and mints nothing.
    pub(crate) fn check_part(
        &self,
        start: usize,
        times: &[impl IntoTimestamp + Copy],
    ) -> Result<()> {
        self.wait_for_claim()?;
        self.state().with_past(|past| ticks(past, start, times).try_for_each(|tick| tick.map(drop)))
    }

    /// Mints for times that [`Self::check_part`] has passed.
    pub(crate) fn fill_part(
        &self,
        shard: Option<u64>,
        start: usize,
        times: &[impl IntoTimestamp + Copy],
        ids: &mut [u64],
    ) -> Result<()> {
        let shard = self.layout().check_shard(shard)?;
        self.state().with_past(|past| {
            for (id, tick) in ids.iter_mut().zip(ticks(past, start, times)) {
                *id = tick?;
            }
            // A loop of its own is short enough for the processor to overlap its cache misses.
            for (index, id) in (start..).zip(ids) {
                *id = past.mint_from(*id).map_err(|error| at_index(index, &error))? | shard;
            }
            Ok(())
        })
    }

    /// One try to have a claim, which never blocks.
    pub(crate) fn poll_claim(&self, waiter: &mut Waiter) -> Result<Poll<()>> {
        let polled = self.state().poll_claim(waiter);
        waiter.note(polled)
    }

    /// Blocks for `pause`, or for less if the store answers.
    pub(crate) fn wait(&self, pause: Pause) {
        self.state().claim.wait(pause);
    }

    fn wait_for_claim(&self) -> Result<()> {
        let mut waiter = Waiter::new();
        while let Poll::Wait(pause) = self.poll_claim(&mut waiter)? {
            self.wait(pause);
        }
        Ok(())
    }

    fn state(&self) -> &Arc<ProcessState> {
        self.state.get(|inherited| inherited.for_child())
    }
}

/// The tick of each time of a column, from the index `start` on.
fn ticks(
    past: &Past,
    start: usize,
    times: &[impl IntoTimestamp + Copy],
) -> impl Iterator<Item = Result<u64>> {
    (start..).zip(times).map(move |(index, time)| {
        let tick = time.into_timestamp().and_then(|time| past.tick_of(time));
        tick.map_err(|error| at_index(index, &error))
    })
}

/// `error`, as that of the time at `index` of a column.
#[cold]
pub fn at_index(index: usize, error: &Error) -> Error {
    Error::new(error.code(), format!("at index {index}: {}", error.message()))
}

impl Drop for Backfill {
    fn drop(&mut self) {
        self.state().begin_close();
    }
}

impl fmt::Debug for Backfill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backfill")
            .field("layout", &self.layout())
            .field("worker", &self.worker())
            .finish_non_exhaustive()
    }
}
