//! Attempts to open and to mint. An attempt that cannot finish leaves a [`Stall`], so that
//! JavaScript can read its clock, run its leaser or yield, and then resume the same call.

use serde_json::{Value as Json, json};
use snowmint::{Pause, Poll, Result, Waiter, binding};

use crate::objects::{self, Objects, unknown_handle};
use crate::source::Source;

/// How a call waits. A ticket starts a call in the manner of that number, as `bindings-js/src/engine.ts`
/// lists them. Any greater ticket resumes a parked call.
#[derive(Clone, Copy)]
enum Manner {
    Brief,
    Blocking,
    Async,
    Try,
}

const MANNERS: [Manner; 4] = [Manner::Brief, Manner::Blocking, Manner::Async, Manner::Try];

/// The state of one call, kept between its attempts.
pub struct Waiting {
    waiter: Waiter,
    manner: Manner,
}

pub struct Stall {
    waiting: Waiting,
    /// None if JavaScript has only to run the leaser, or to claim a `fixed:` worker.
    pause: Option<Pause>,
}

/// One ID, unless the attempt stalls.
#[inline(always)]
pub fn next(handle: u32, ticket: u32) -> Option<u64> {
    let in_tick = objects::with(|objects| match objects.sources.get(handle as usize) {
        // A call that is resumed has a parked state to give up.
        Some(Source::Generator(it)) if (ticket as usize) < MANNERS.len() => {
            binding::next_in_tick(&it.ids)
        }
        _ => None,
    });
    in_tick.or_else(|| next_by_attempt(handle, ticket))
}

#[inline(never)]
fn next_by_attempt(handle: u32, ticket: u32) -> Option<u64> {
    let mut id = None;
    attempt(handle, ticket, |source, waiter| {
        Ok(match source.poll(1, waiter)? {
            Poll::Ready(run) => {
                id = Some(run.first());
                Poll::Ready(())
            }
            Poll::Wait(pause) => Poll::Wait(pause),
        })
    });
    id
}

/// Fills as much of `out` as needs no waiting, and returns how many IDs that was.
pub fn fill(handle: u32, ticket: u32, out: &mut [u64]) -> u32 {
    let mut filled = 0;
    attempt(handle, ticket, |source, waiter| {
        crate::test_hook();
        while filled < out.len() {
            match source.poll(out.len() - filled, waiter)? {
                Poll::Ready(run) => {
                    let start = filled;
                    filled += run.len();
                    run.write(&mut out[start..]);
                }
                Poll::Wait(pause) => return Ok(Poll::Wait(pause)),
            }
        }
        Ok(Poll::Ready(()))
    });
    filled as u32
}

/// Whether the source is open.
pub fn open(handle: u32, ticket: u32) -> bool {
    attempt(handle, ticket, Source::poll_open)
}

/// Gives the error of the last attempt, or else parks its call. A synchronous call pauses here,
/// an asynchronous one is told for how long to pause, and a try that would pause ends in null.
pub fn park(objects: &mut Objects, handle: u32) -> Result<Json> {
    let Stall { waiting, pause } = objects.stall.take().ok_or_else(unknown_handle)??;
    let pause_ms = match (pause, waiting.manner) {
        (None, _) => None,
        (Some(_), Manner::Try) => return Ok(Json::Null),
        (Some(pause), Manner::Async) => Some(pause.duration().as_secs_f64() * 1e3),
        (Some(pause), Manner::Brief | Manner::Blocking) => {
            objects.source(handle)?.wait(pause);
            None
        }
    };
    let needs_claim = objects.generator(handle).is_ok_and(|it| it.needs_claim());
    // A claim may be refused, and then nobody resumes the call. It has not waited yet.
    let ticket = match needs_claim {
        true => waiting.manner as usize,
        false => MANNERS.len() + objects.parked.insert(waiting),
    };
    Ok(json!({ "ticket": ticket, "pauseMs": pause_ms, "needsClaim": needs_claim }))
}

#[inline]
fn attempt(
    handle: u32,
    ticket: u32,
    poll: impl FnOnce(&Source, &mut Waiter) -> Result<Poll<()>>,
) -> bool {
    objects::with(|objects| {
        let outcome = binding::guard(|| {
            let mut waiting = start_or_resume(objects, ticket)?;
            Ok(match poll(objects.source(handle)?, &mut waiting.waiter)? {
                Poll::Ready(()) => None,
                Poll::Wait(pause) if binding::is_for_leaser_call(pause) => {
                    Some(Stall { waiting, pause: None })
                }
                Poll::Wait(pause) => Some(Stall { waiting, pause: Some(pause) }),
            })
        });
        let Some(stall) = outcome.transpose() else { return true };
        objects.stall = Some(stall);
        false
    })
}

#[inline]
fn start_or_resume(objects: &mut Objects, ticket: u32) -> Result<Waiting> {
    match MANNERS.get(ticket as usize) {
        Some(&manner @ Manner::Brief) => {
            Ok(Waiting { waiter: binding::waiter_for_clock_only(), manner })
        }
        Some(&manner) => Ok(Waiting { waiter: Waiter::new(), manner }),
        None => {
            objects.parked.try_remove(ticket as usize - MANNERS.len()).ok_or_else(unknown_handle)
        }
    }
}
