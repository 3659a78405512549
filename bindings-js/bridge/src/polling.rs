//! Polls a generator of either kind. After a poll that gives nothing, JavaScript asks for [`wait`],
//! reads its clock, calls its leaser or yields, and then polls again with the same waiter.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use snowmint::binding::{self, Run, Value};
use snowmint::{Poll, Result, Waiter};

use crate::clock::in_ms;
use crate::objects::{self, Object, Objects, unknown_handle};
use crate::{argument, failure};

// How JavaScript names a waiter, as in `protocol.ts`.
const NEW_WAITER: u32 = 0;
const NEW_CLOCK_ONLY_WAITER: u32 = 1;
const FIRST_SAVED_WAITER: u32 = 2;

/// How a call takes a pause.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Wait {
    Block,
    /// JavaScript sets a timer. The call has polled this many times.
    Timer(u32),
    GiveUp,
}

/// Polls for one ID.
#[inline(always)]
pub fn next(handle: u32, waiter: u32) -> Option<u64> {
    let in_tick = objects::with(|objects| match objects.by_handle.get(handle as usize) {
        // A saved waiter must be taken out, so its call goes the long way.
        Some(Object::Snowflake(it)) if waiter < FIRST_SAVED_WAITER => {
            binding::next_in_tick(&it.ids)
        }
        _ => None,
    });
    in_tick.or_else(|| next_slowly(handle, waiter))
}

#[inline(never)]
fn next_slowly(handle: u32, waiter: u32) -> Option<u64> {
    poll(handle, waiter, |object, waiter| poll_run(object, None, 1, waiter)).map(|run| run.first())
}

/// Polls for one ID in `shard`.
pub fn next_in_shard(handle: u32, waiter: u32, shard: f64) -> Option<u64> {
    let run = poll(handle, waiter, |object, waiter| poll_run(object, Some(shard), 1, waiter));
    run.map(|run| run.first())
}

/// Fills as much of `out` as needs no waiting, and returns how many IDs that was.
pub fn fill(handle: u32, waiter: u32, out: &mut [u64], shard: Option<f64>) -> u32 {
    let mut filled = 0;
    poll(handle, waiter, |object, waiter| {
        failure::test_hook();
        while filled < out.len() {
            match poll_run(object, shard, out.len() - filled, waiter)? {
                Poll::Ready(run) => filled = out.len() - run.write(&mut out[filled..]).len(),
                Poll::Wait(pause) => return Ok(Poll::Wait(pause)),
            }
        }
        Ok(Poll::Ready(()))
    });
    filled as u32
}

/// Whether the generator is open.
pub fn open(handle: u32, waiter: u32) -> bool {
    poll(handle, waiter, |object, waiter| object.generator()?.poll_open(waiter)).is_some()
}

/// Gives the error of the last poll, or else saves its waiter and takes its pause.
pub fn wait(objects: &mut Objects, handle: u32, how: Wait) -> Result<Json> {
    let (waiter, pause) = objects.last_poll.take().ok_or_else(unknown_handle)??;
    let object = objects.get(handle)?;
    let timer = match how {
        // JavaScript makes that call, and polls again at once.
        _ if binding::is_for_leaser_call(pause) => None,
        Wait::GiveUp => return Ok(Json::Null),
        Wait::Block => {
            object.generator()?.wait(pause);
            None
        }
        Wait::Timer(polls) => Some(match object {
            Object::Snowflake(it) if !it.has_thread => pause.duration(),
            _ => binding::timers::shorten(pause, polls),
        }),
    };
    let waiter = FIRST_SAVED_WAITER as usize + objects.waiters.insert(waiter);
    Ok(json!({ "waiter": waiter, "timerMs": timer.map(in_ms) }))
}

#[inline]
fn poll_run(
    object: &Object,
    shard: Option<f64>,
    want: usize,
    waiter: &mut Waiter,
) -> Result<Poll<Run>> {
    let polled = match (object, shard) {
        (Object::Snowflake(it), Some(shard)) => {
            binding::poll(&it.ids, Some(argument::shard(Value::Number(shard))?), want, waiter)?
        }
        _ => object.generator()?.poll(want, waiter)?,
    };
    if let (Object::Snowflake(it), Poll::Ready(run)) = (object, &polled) {
        it.checkpoint.record_id(run.first());
    }
    Ok(polled)
}

/// Where this gives nothing, it leaves the reason for [`wait`].
#[inline]
fn poll<T>(
    handle: u32,
    waiter: u32,
    action: impl FnOnce(&Object, &mut Waiter) -> Result<Poll<T>>,
) -> Option<T> {
    objects::with(|objects| {
        let mut waiter = match waiter {
            NEW_WAITER => Waiter::new(),
            NEW_CLOCK_ONLY_WAITER => binding::waiter_for_clock_only(),
            saved => {
                let waiter = objects.waiters.try_remove((saved - FIRST_SAVED_WAITER) as usize);
                // `wait` then finds no poll, and reports the bug.
                objects.last_poll = None;
                waiter?
            }
        };
        objects.last_poll = match binding::guard(|| action(objects.get(handle)?, &mut waiter)) {
            Ok(Poll::Ready(value)) => return Some(value),
            Ok(Poll::Wait(pause)) => Some(Ok((waiter, pause))),
            Err(error) => Some(Err(error)),
        };
        None
    })
}
