//! Tasks on virtual time. Each has a stack of its own, so the real, blocking code can be stopped at
//! any message or clock reading. One thread runs them all, in an order that only the seed decides.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;
use std::ops::RangeBounds;
use std::ptr;
use std::time::Duration;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::system::simulated;

/// A task yields the microseconds that it sleeps. One that a panic left asleep is never unwound.
type Task = ManuallyDrop<Coroutine<(), u64, ()>>;

thread_local! {
    /// By the time to wake, and then by the order of falling asleep.
    static SLEEPERS: RefCell<BTreeMap<(u64, u64), Task>> = const { RefCell::new(BTreeMap::new()) };
    static TURNS: Cell<u64> = const { Cell::new(0) };
    static RUNNING: Cell<*const Yielder<(), u64>> = const { Cell::new(ptr::null()) };
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Runs `first`, and all that it spawns, to their ends.
pub(super) fn run(seed: u64, first: impl FnOnce() + 'static) {
    let _simulated = simulated::begin(seed);
    SLEEPERS.take();
    spawn(first);
    while let Some(((at, _), mut task)) = SLEEPERS.with_borrow_mut(BTreeMap::pop_first) {
        simulated::set_monotonic(Duration::from_micros(at));
        let outcome = task.resume(());
        RUNNING.set(ptr::null());
        match outcome {
            CoroutineResult::Yield(micros) => schedule(micros, task),
            CoroutineResult::Return(()) => {
                let stack = ManuallyDrop::into_inner(task).into_stack();
                SPARE_STACKS.with_borrow_mut(|spare| spare.push(stack));
            }
        }
    }
}

pub(super) fn spawn(body: impl FnOnce() + 'static) {
    let stack = SPARE_STACKS.with_borrow_mut(Vec::pop).unwrap_or_default();
    let task = Coroutine::with_stack(stack, |yielder: &Yielder<(), u64>, ()| {
        RUNNING.set(yielder);
        body();
    });
    schedule(0, ManuallyDrop::new(task));
}

fn schedule(micros: u64, task: Task) {
    let turn = TURNS.replace(TURNS.get() + 1);
    SLEEPERS.with_borrow_mut(|sleepers| sleepers.insert((now() + micros, turn), task));
}

pub(super) fn sleep(micros: u64) {
    let yielder = RUNNING.get();
    // SAFETY: it is null outside a task, and else the running task's, which lives until that ends.
    unsafe { yielder.as_ref() }.expect("only a task sleeps").suspend(micros);
    RUNNING.set(yielder);
}

/// Microseconds since the run began.
pub(super) fn now() -> u64 {
    crate::system::monotonic().as_micros() as u64
}

pub(super) fn roll(range: impl RangeBounds<u64>) -> u64 {
    simulated::with_dice(|dice| dice.u64(range)).expect("only a simulation rolls")
}

pub(super) fn pick<T: Copy>(choices: &[T]) -> T {
    choices[roll(..choices.len() as u64) as usize]
}

/// True `percent` times in a hundred.
pub(super) fn chance(percent: u64) -> bool {
    percent > 0 && roll(..100) < percent
}
