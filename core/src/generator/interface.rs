//! What every generator can do without blocking, and the blocking calls that are made of that.

use super::wait::{Pause, Poll, Waiter};
use crate::error::Result;
use crate::sequencer::Run;

/// A [`Snowflake`](crate::Snowflake) or [`Blocks`](crate::Blocks), as a binding drives it.
pub trait Generator: Send + Sync {
    /// One try to finish opening.
    fn poll_open(&self, waiter: &mut Waiter) -> Result<Poll<()>>;

    /// One try for 1 to `want` IDs.
    fn poll(&self, want: usize, waiter: &mut Waiter) -> Result<Poll<Run>>;

    /// Blocks for `pause`, or for less if the store answers.
    fn wait(&self, pause: Pause);

    /// Ends minting, and starts to give back what is held, without waiting for the store.
    fn begin_close(&self);

    /// Whether a close would have nothing to wait for.
    fn is_finished(&self) -> bool;
}

/// Polls until there is an answer, and blocks in between.
#[inline]
pub(super) fn block_on<T>(
    generator: &dyn Generator,
    poll: impl Fn(&mut Waiter) -> Result<Poll<T>>,
) -> Result<T> {
    let mut waiter = Waiter::new();
    loop {
        match poll(&mut waiter)? {
            Poll::Ready(value) => return Ok(value),
            Poll::Wait(pause) => generator.wait(pause),
        }
    }
}

/// 1 to `want` IDs.
pub(super) fn next_run(generator: &impl Generator, want: usize) -> Result<Run> {
    block_on(generator, |waiter| generator.poll(want, waiter))
}

#[inline]
pub(super) fn poll_one(generator: &impl Generator, waiter: &mut Waiter) -> Result<Poll<u64>> {
    Ok(generator.poll(1, waiter)?.map(|run| run.first()))
}

#[inline]
pub(super) fn fill(generator: &impl Generator, mut ids: &mut [u64]) -> Result<()> {
    let mut waiter = Waiter::new();
    while !ids.is_empty() {
        match generator.poll(ids.len(), &mut waiter)? {
            Poll::Ready(run) => ids = run.write(ids),
            Poll::Wait(pause) => generator.wait(pause),
        }
    }
    Ok(())
}
