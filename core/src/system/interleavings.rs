//! The fork gate and a child's first call under loom, which tries the stale
//! values that a processor such as ARM may load. `cargo xtask chaos threads` runs this.
//!
//! Loom takes `SeqCst` for `AcqRel`, and never moves a store ahead of an earlier load. Neither
//! matters here: nothing needs `SeqCst`, and each load that guards something is an acquire.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use loom::cell::Cell;
use loom::sync::atomic::AtomicU64;
use loom::thread;

use super::fork::PerProcess;
use super::fork_gate::ForkGate;
use super::fork_gate::unix::{before_fork, in_parent};
use super::simulated;

/// Runs each write and each fork on a thread of its own. Loom fails a use of a `Cell` that is not
/// ordered with its last change, which here is a fork that copies a lock while it changes hands.
fn check_fork_gate(writes: usize, forks: usize) {
    let mut checker = loom::model::Builder::new();
    checker.preemption_bound = Some(3);
    checker.check(move || {
        // Time stands still, so that neither side loses patience.
        let _still = simulated::begin(0);
        // Loom orders the threads that make a static, so it must exist before they do.
        drop(ForkGate::shut());
        let is_locked = std::rc::Rc::new(Vec::from_iter((0..writes).map(|_| Cell::new(false))));
        let write = |file: usize| {
            let is_locked = is_locked.clone();
            thread::spawn(move || {
                let _gate = ForkGate::shut();
                is_locked[file].set(true);
                thread::yield_now();
                is_locked[file].set(false);
            })
        };
        let fork = |_| {
            let is_locked = is_locked.clone();
            thread::spawn(move || {
                before_fork();
                assert!(!is_locked.iter().any(Cell::get), "the child inherited a lock");
                in_parent();
            })
        };
        let threads = Vec::from_iter((0..writes).map(write).chain((0..forks).map(fork)));
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_fork_against_a_write() {
    check_fork_gate(1, 1);
}

#[test]
fn a_fork_against_two_writes() {
    check_fork_gate(2, 1);
}

#[test]
fn two_forks_against_a_write() {
    check_fork_gate(1, 2);
}

/// Loom fails a use of an atomic that is not ordered after its making.
#[test]
fn the_threads_of_a_child_share_one_new_state_and_see_all_of_it() {
    loom::model(|| {
        let state = Arc::new(PerProcess::inherited(AtomicU64::new(100)));
        let count_call = || {
            let state = Arc::clone(&state);
            thread::spawn(move || {
                let calls = state.current().unwrap_or_else(|| state.get(|_| AtomicU64::new(0)));
                calls.fetch_add(1, Relaxed)
            })
        };
        let mut numbers = [count_call(), count_call()].map(|thread| thread.join().unwrap());
        numbers.sort_unstable();
        assert_eq!(numbers, [0, 1]);
    });
}
