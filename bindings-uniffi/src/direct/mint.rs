//! Polls a generator. The JVM takes each pause, so that a virtual thread can leave its carrier.
//!
//! A poll that is not done gives a `call`: a negative number that owns an [`Unfinished`]. The JVM
//! hands each back exactly once, to `poll`, `abandon` or `raise_failure`.

use std::ptr;

use jni_sys::{JNIEnv, jclass, jint, jlongArray};
use snowmint::binding::{self, Generator, Run};
use snowmint::{Blocks, Error, Pause, Poll, Result, Snowflake, Waiter};

use super::{Longs, at};
use crate::error::{SnowmintError, panic_if_hooked};
use crate::values::{self, signed};

// What an address is of, as in `Minter.kt`. Any other kind is a `Snowflake` without a shard.
const IN_SHARD: jint = 1;
const BLOCKS: jint = 2;

enum Unfinished {
    Waiting(Pause, Waiter),
    Failed(Error),
}

impl Unfinished {
    /// Alignment leaves the lowest bit to spare, so any address fits.
    #[cold]
    fn into_call(self) -> i64 {
        !((Box::into_raw(Box::new(self)).expose_provenance() >> 1) as i64)
    }

    fn of(call: i64) -> *mut Self {
        ptr::with_exposed_provenance_mut((!call as usize) << 1)
    }

    /// # Safety
    ///
    /// `call` came from `into_call`, and is not used again.
    unsafe fn take(call: i64) -> Self {
        // SAFETY: the caller's promise.
        *unsafe { Box::from_raw(Self::of(call)) }
    }
}

/// An ID of a millisecond that has begun, or -1.
pub unsafe extern "system" fn next_in_tick(_: *mut JNIEnv, _: jclass, ids: i64) -> i64 {
    // SAFETY: the module's contract.
    let ids = unsafe { at(ids) };
    binding::guard(|| Ok(binding::next_in_tick(ids))).ok().flatten().map_or(-1, u64::cast_signed)
}

/// One try, which continues `call` unless that is 0. If `out` is null it gives an ID. Otherwise it
/// writes IDs from index `filled` on, and gives the index after them.
pub unsafe extern "system" fn poll(
    env: *mut JNIEnv,
    _: jclass,
    kind: jint,
    generator: i64,
    shard: i64,
    out: jlongArray,
    filled: jint,
    call: i64,
) -> i64 {
    // SAFETY: the module's contract.
    let mut waiter = match (call != 0).then(|| unsafe { Unfinished::take(call) }) {
        Some(Unfinished::Waiting(_, waiter)) => waiter,
        _ => Waiter::new(),
    };
    // SAFETY: the module's contract.
    let out = (!out.is_null()).then(|| unsafe { Longs::new(env, out) });
    let filled = filled as usize;
    let polled = binding::guard(|| {
        let want = out.map_or(1, |out| out.len - filled);
        // SAFETY: the module's contract, and `kind` says what lies at the address.
        let polled = unsafe {
            match kind {
                BLOCKS => at::<Blocks>(generator).poll(want, &mut waiter),
                IN_SHARD => {
                    binding::poll(at(generator), Some(values::shard(shard)?), want, &mut waiter)
                }
                _ => binding::poll(at(generator), None, want, &mut waiter),
            }
        };
        Ok(match (polled?, out) {
            (Poll::Ready(run), None) => Poll::Ready(signed(run.first())),
            (Poll::Ready(run), Some(out)) => Poll::Ready(write(run, out, filled)?),
            (Poll::Wait(pause), _) => Poll::Wait(pause),
        })
    });
    match polled {
        Ok(Poll::Ready(number)) => number,
        Ok(Poll::Wait(pause)) => Unfinished::Waiting(pause, waiter).into_call(),
        Err(error) => Unfinished::Failed(error).into_call(),
    }
}

fn write(run: Run, out: Longs, filled: usize) -> Result<i64> {
    out.in_place(|ids| {
        panic_if_hooked();
        Ok((out.len - run.write(&mut ids[filled..]).len()) as i64)
    })
}

/// The longest that `call` is to pause, or -1 if it has failed.
pub unsafe extern "system" fn pause_nanos(_: *mut JNIEnv, _: jclass, call: i64) -> i64 {
    // SAFETY: the JVM still owns `call`.
    match unsafe { &*Unfinished::of(call) } {
        Unfinished::Waiting(pause, _) => pause.duration().as_nanos() as i64,
        Unfinished::Failed(_) => -1,
    }
}

/// Takes the pause of `call`, and wakes as soon as the store answers.
pub unsafe extern "system" fn block(
    _: *mut JNIEnv,
    _: jclass,
    kind: jint,
    generator: i64,
    call: i64,
) {
    // SAFETY: the JVM still owns `call`, and `kind` says what lies at the address.
    let (call, generator): (_, &dyn Generator) = unsafe {
        let call = &*Unfinished::of(call);
        if kind == BLOCKS {
            (call, at::<Blocks>(generator))
        } else {
            (call, at::<Snowflake>(generator))
        }
    };
    if let Unfinished::Waiting(pause, _) = call {
        // A panic only cuts the pause short, and the next poll still has its time limit.
        let _ = binding::guard(|| {
            generator.wait(*pause);
            Ok(())
        });
    }
}

pub unsafe extern "system" fn abandon(_: *mut JNIEnv, _: jclass, call: i64) {
    // SAFETY: the JVM hands `call` back once.
    drop(unsafe { Unfinished::take(call) });
}

/// For the JVM's direct calls, and for nothing else: only UniFFI can carry an error's cause.
#[uniffi::export]
fn raise_failure(call: i64) -> Result<(), SnowmintError> {
    // SAFETY: the JVM hands `call` back once, and Swift is not given this function.
    match unsafe { Unfinished::take(call) } {
        Unfinished::Failed(error) => Err(error.into()),
        Unfinished::Waiting(..) => Ok(()),
    }
}
