//! Minting on a layout that has a shard. The sequencer leaves the shard's bits clear, and they are
//! set afterwards, so they play no part in uniqueness or in order.

use std::ops::Deref;

use super::Snowflake;
use crate::SnowflakeId;
use crate::error::Result;
use crate::generator::interface::{self, Generator, block_on};
use crate::generator::wait::{Pause, Poll, Waiter};
use crate::sequencer::Run;

impl Snowflake {
    /// As [`Self::next_id`], with `shard` in the ID's lowest bits. The layout must have a shard.
    /// IDs increase across all shards, which share one sequence.
    ///
    /// ```
    /// let layout = "worker=8,sequence=8,shard=6".parse()?;
    /// let ids = snowmint::Snowflake::builder().layout(layout).open("fixed:9")?;
    /// let id = ids.next_in_shard(5)?;
    /// assert_eq!(u64::from(id) % 64, 5);
    /// assert_eq!(ids.decode(id)?.shard, Some(5));
    /// # Ok::<(), snowmint::Error>(())
    /// ```
    #[inline]
    pub fn next_in_shard(&self, shard: u64) -> Result<SnowflakeId> {
        let ids = InShard::new(self, shard)?;
        let past_fast_path = || block_on(self, |waiter| ids.poll_slowly(1, waiter));
        Ok(ids.run_in_tick(1).map_or_else(past_fast_path, Ok)?.first().into())
    }

    /// As [`Self::try_next_id`], in `shard`.
    pub fn try_next_in_shard(&self, shard: u64) -> Result<Option<SnowflakeId>> {
        Ok(self.poll_next_in_shard(shard, &mut Waiter::new())?.ready())
    }

    /// As [`Self::poll_next_id`], in `shard`.
    pub fn poll_next_in_shard(&self, shard: u64, waiter: &mut Waiter) -> Result<Poll<SnowflakeId>> {
        Ok(interface::poll_one(&InShard::new(self, shard)?, waiter)?.map(SnowflakeId::from))
    }

    /// As [`Self::fill`], with every ID in `shard`.
    pub fn fill_in_shard(&self, shard: u64, ids: &mut [u64]) -> Result<()> {
        interface::fill(&InShard::new(self, shard)?, ids)
    }
}

/// A generator whose every ID is in one shard. `Ids` is a reference or an `Arc`.
pub struct InShard<Ids> {
    ids: Ids,
    shard: u64,
}

impl<Ids: Deref<Target = Snowflake>> InShard<Ids> {
    /// Refuses a shard that does not fit the layout, and any shard if the layout has none.
    #[inline]
    pub fn new(ids: Ids, shard: u64) -> Result<Self> {
        ids.state().settings.terms.layout.check_shard(Some(shard))?;
        Ok(Self { ids, shard })
    }

    /// The fast path for 1 to `want` IDs. It takes no lock, and runs no user's code.
    #[inline]
    pub fn run_in_tick(&self, want: usize) -> Option<Run> {
        Some(self.ids.state.current()?.continue_tick_for_shard(want)?.in_shard(self.shard))
    }

    /// Everything that the fast path leaves.
    fn poll_slowly(&self, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        Ok(self.ids.state().poll(want, waiter)?.map(|run| run.in_shard(self.shard)))
    }
}

impl<Ids: Deref<Target = Snowflake> + Send + Sync> Generator for InShard<Ids> {
    fn poll_open(&self, waiter: &mut Waiter) -> Result<Poll<()>> {
        self.ids.poll_open(waiter)
    }

    #[inline]
    fn poll(&self, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        let polled = match self.run_in_tick(want) {
            Some(run) => Ok(Poll::Ready(run)),
            None => self.poll_slowly(want, waiter),
        };
        waiter.note(polled)
    }

    fn wait(&self, pause: Pause) {
        self.ids.wait(pause);
    }

    fn begin_close(&self) {
        self.ids.begin_close();
    }

    fn is_finished(&self) -> bool {
        self.ids.is_finished()
    }
}
