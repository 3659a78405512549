//! Small dense numbers from a named counter, fetched a block at a time.

mod builder;
mod stock;
mod supply;
mod waiter;

use std::fmt;
use std::sync::Arc;

pub use self::builder::BlocksBuilder;
pub(crate) use self::supply::Supply;
pub use self::waiter::Waiter;
use crate::error::Result;
use crate::generator::Poll;
use crate::platform::fork::PerProcess;
use crate::sequencer::Run;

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
    supply: PerProcess<Arc<Supply>>,
}

impl Blocks {
    /// The counter `name` of `store`, with the default options. The store is `"local"`,
    /// `"file:///dir"`, or the URL of one whose cargo feature is on.
    pub fn open(store: &str, name: &str) -> Result<Self> {
        Self::builder().open(store, name)
    }

    /// The options, to be set before [`BlocksBuilder::open`].
    pub fn builder() -> BlocksBuilder {
        BlocksBuilder::default()
    }

    /// The next number. With none in hand it waits for one attempt to fetch a block, and while
    /// attempts keep failing it fails at once.
    pub fn next_id(&self) -> Result<u64> {
        Ok(self.claim(1)?.first())
    }

    /// The next number, or `None` where [`Self::next_id`] would wait. It then starts the fetch.
    pub fn try_next_id(&self) -> Result<Option<u64>> {
        Ok(match Waiter::patient().poll(self.supply(), 1)? {
            Poll::Ready(run) => Some(run.first()),
            Poll::Wait(_) | Poll::Drive => None,
        })
    }

    /// Fills `numbers` in increasing order, with one write for all the blocks that it takes. After
    /// an error, discard them all.
    pub fn fill(&self, mut numbers: &mut [u64]) -> Result<()> {
        while !numbers.is_empty() {
            numbers = self.claim(numbers.len())?.write(numbers);
        }
        Ok(())
    }

    /// Gives up the numbers in hand, which become a gap, and waits up to 5 s for a fetch that is
    /// under way. Dropping does the same without waiting. Closing again does nothing.
    pub fn close(&self) {
        self.supply().close();
    }

    pub(crate) fn supply(&self) -> &Arc<Supply> {
        self.supply.get(|inherited| inherited.for_child())
    }

    fn claim(&self, want: usize) -> Result<Run> {
        self.block_on(|waiter| waiter.poll(self.supply(), want))
    }

    fn block_on<T>(&self, poll: impl Fn(&mut Waiter) -> Result<Poll<T>>) -> Result<T> {
        let mut waiter = Waiter::patient();
        loop {
            match poll(&mut waiter)? {
                Poll::Ready(value) => return Ok(value),
                Poll::Wait(pause) => self.supply().wait(pause),
                Poll::Drive => unreachable!("no host runs a counter's store"),
            }
        }
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        self.supply().begin_close();
    }
}

impl fmt::Debug for Blocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blocks({})", self.supply().settings.counter.describe())
    }
}
