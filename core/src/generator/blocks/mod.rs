//! Small dense numbers from a named counter, fetched a block at a time.

mod builder;
mod source;
mod state;
mod stock;
#[cfg(not(target_family = "wasm"))]
mod stores;

use std::fmt;
use std::sync::Arc;

pub use self::builder::BlocksBuilder;
use self::state::ProcessState;
use super::interface::{self, Generator};
use super::wait::{Pause, Poll, Waiter};
use crate::error::Result;
#[cfg(feature = "http")]
use crate::id::block::Block;
#[cfg(all(feature = "http", not(target_family = "wasm")))]
use crate::node::blocks::CounterTerms;
use crate::sequencer::Run;
use crate::system::fork::PerProcess;

/// Small dense numbers from a named counter in a store. There may be gaps, but never a repeat, and
/// the numbers of one holder increase. Share one between threads; a forked child drops the blocks
/// that it inherited, and fetches its own.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let store = &format!("file://{}", folder.path().display());
/// let tickets = snowmint::Blocks::builder().start(100).open(store, "tickets")?;
/// assert_eq!((tickets.next_id()?, tickets.next_id()?), (100, 101));
/// # Ok::<(), snowmint::Error>(())
/// ```
pub struct Blocks {
    state: PerProcess<Arc<ProcessState>>,
}

impl Blocks {
    /// The next number. With none in hand it waits for one attempt to fetch a block, and while
    /// attempts keep failing it fails at once.
    pub fn next_id(&self) -> Result<u64> {
        Ok(interface::next_run(self, 1)?.first())
    }

    /// The next number, or `None` where [`Self::next_id`] would wait. It then starts the fetch.
    pub fn try_next_id(&self) -> Result<Option<u64>> {
        Ok(self.poll_next_id(&mut Waiter::new())?.ready())
    }

    /// The next number, or how long to sleep before the next poll, as for
    /// [`Snowflake`](crate::Snowflake::poll_next_id). The waiter keeps the call's place in the queue.
    pub fn poll_next_id(&self, waiter: &mut Waiter) -> Result<Poll<u64>> {
        interface::poll_one(self, waiter)
    }

    /// Fills `numbers` in increasing order, with one write for all the blocks that it takes. After
    /// an error, discard them all.
    pub fn fill(&self, numbers: &mut [u64]) -> Result<()> {
        interface::fill(self, numbers)
    }

    /// Gives up the numbers in hand, which become a gap, and waits up to 5 s for a fetch that is
    /// under way. Dropping does the same without waiting. Closing again does nothing.
    pub fn close(&self) {
        self.begin_close();
        self.state().blocks.finish(|_| false, |_| ());
    }

    fn state(&self) -> &Arc<ProcessState> {
        self.state.get(|inherited| inherited.for_child())
    }
}

/// For a binding that makes the fetches itself, and for a node that passes blocks on.
#[cfg(feature = "http")]
impl Blocks {
    pub(crate) fn take_due_fetch(&self) -> Option<u64> {
        let blocks = &self.state().blocks;
        blocks.lock().take_due_fetch().filter(|_| !blocks.is_closed())
    }

    pub(crate) fn end_fetch(&self, fetched: Result<Block>) {
        self.state().end_fetch(fetched);
    }

    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn terms(&self) -> &CounterTerms {
        &self.state().settings.terms
    }

    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn drop_spare(&self) {
        self.state().blocks.lock().stock.drop_spare();
    }
}

impl Generator for Blocks {
    fn poll_open(&self, waiter: &mut Waiter) -> Result<Poll<()>> {
        let polled = self.state().poll_open(waiter);
        waiter.note(polled)
    }

    fn poll(&self, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>> {
        let polled = self.state().poll(want, waiter);
        waiter.note(polled)
    }

    fn wait(&self, pause: Pause) {
        self.state().blocks.wait(pause);
    }

    fn begin_close(&self) {
        let blocks = &self.state().blocks;
        blocks.close(&mut blocks.lock());
    }

    fn is_finished(&self) -> bool {
        !self.state().blocks.lock().has_thread()
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        self.begin_close();
    }
}

impl fmt::Debug for Blocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blocks({})", self.state().settings.source.describe())
    }
}
