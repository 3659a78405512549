//! For a binding that waits on timers, which our thread cannot wake when the store answers.
//!
//! The nth pause lasts n ms, so a quick answer is seen soon and a slow one costs few polls. The
//! polls are counted and no clock is read, because a test's fake timers may run ahead of every clock.

use std::time::Duration;

use super::Generator;
use crate::Pause;
use crate::generator::CLOSE_TIMEOUT;

/// How much of `pause` to sleep, when a call has polled `polls` times.
pub fn shorten(pause: Pause, polls: u32) -> Duration {
    pause.duration().min(Duration::from_millis(polls.into()))
}

/// Follows [`Generator::begin_close`], with `polls` from 1 up. It gives how long to sleep before the
/// next poll, or `None` once the close has finished or the store has taken too long.
pub fn poll_close(generator: &dyn Generator, polls: u32) -> Option<Duration> {
    let slept = Duration::from_millis((1..u64::from(polls)).sum());
    (slept < CLOSE_TIMEOUT && !generator.is_finished()).then(|| Duration::from_millis(polls.into()))
}
