//! A fork copies one thread. Whatever the others were doing, the child must not wait for them.

use std::fs::File;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Barrier};
use std::thread;

use snowmint::{Blocks, Snowflake};

use crate::alone::alone;
use crate::process::spawn;
use crate::support::*;

const FORKS: usize = 200;

/// It only turns a hang into a failure.
const PATIENCE_SECONDS: u32 = 60;

fn in_child(body: impl FnOnce() -> Vec<u64>) -> Vec<u128> {
    let numbers = spawn(|| {
        // SAFETY: it takes no pointer, and the signal ends only this child.
        unsafe { libc::alarm(PATIENCE_SECONDS) };
        body().into_iter().map(u128::from).collect()
    });
    numbers.join()
}

/// Runs `body` while each of `chores` is repeated on a thread of its own.
fn beside(chores: &[&(dyn Fn() + Sync)], body: impl FnOnce()) {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
        }
    }
    let (is_over, started) = (&AtomicBool::new(false), &Barrier::new(chores.len() + 1));
    thread::scope(|scope| {
        for chore in chores {
            scope.spawn(move || {
                started.wait();
                while !is_over.load(SeqCst) {
                    chore();
                }
            });
        }
        let _stop = Stop(is_over);
        started.wait();
        body();
    });
}

fn next(ids: &Snowflake) -> u64 {
    // On a busy machine, a short span may end before it arrives.
    eventually(|| ids.next_id().ok()).into()
}

#[test]
fn the_child_of_a_parent_that_is_ahead_goes_on_above_it() {
    alone(|| {
        let (clock, folder) = (ManualClock::at(T), Folder::new());
        let ids = clock.builder().max_ahead_ms(1000).open(folder.url()).unwrap();
        let mut burst = vec![0; 100 * 4096];
        ids.fill(&mut burst).unwrap();
        let child = in_child(|| vec![ids.next_id().unwrap().into()])[0] as u64;
        assert_eq!(time_of(child), T + 100);
        assert_ne!(worker_of(child), worker_of(burst[0]));
    });
}

#[test]
fn a_child_mints_while_its_parents_threads_mint_renew_and_hold_the_lock() {
    alone(|| {
        let folder = Folder::new();
        let ids = Snowflake::builder().lease_ttl_ms(200).open(folder.url()).unwrap();
        let mint = || drop((ids.try_next_id(), snowmint::uuid7(), snowmint::uuid4()));
        // Nothing else is under the generator's lock for so much of its time.
        let lock = || drop(ids.stats());
        let mut minted = Vec::new();
        beside(&[&mint, &lock], || {
            while minted.len() < FORKS || ids.stats().renewals < 10 {
                minted.extend(in_child(|| {
                    mint();
                    let id = next(&ids);
                    ids.close();
                    vec![id]
                }));
            }
        });
        assert_distinct(minted);
    });
}

#[test]
fn a_child_counts_while_its_parents_threads_fetch_blocks_and_hold_the_lock() {
    alone(|| {
        let folder = Folder::new();
        let open = |name, size| Blocks::builder().block_size(size).open(&folder.url(), name);
        let (busy, fetching) = (open("busy", 1 << 40).unwrap(), open("fetching", 1).unwrap());
        let count = |blocks: &Blocks| blocks.next_id().unwrap();
        beside(&[&|| _ = count(&busy), &|| _ = count(&fetching)], || {
            let numbers = (0..FORKS / 3).map(|_| in_child(|| vec![count(&busy), count(&fetching)]));
            let (a, b): (Vec<_>, Vec<_>) = numbers.map(|pair| (pair[0], pair[1])).unzip();
            assert_increasing(&a);
            assert_increasing(&b);
        });
    });
}

#[test]
fn a_child_leases_while_its_parents_threads_start_and_end() {
    alone(|| {
        let folder = Folder::new();
        let ids = Snowflake::builder().lazy(true).open(folder.url()).unwrap();
        let churn = || thread::spawn(|| ()).join().unwrap();
        beside(&[&churn, &churn], || {
            let mint = || {
                let id = next(&ids);
                ids.close();
                vec![id]
            };
            assert_distinct((0..FORKS).flat_map(|_| in_child(mint)).collect());
        });
    });
}

#[test]
fn a_child_mints_while_its_parents_renewal_is_stuck_on_a_file_lock() {
    alone(|| {
        let folder = Folder::new();
        let ids = Snowflake::builder().lease_ttl_ms(3000).open(folder.url()).unwrap();
        let worker = worker_of(next(&ids));
        let lock = File::open(folder.file(&format!("worker-{worker}.lock"))).unwrap();
        lock.lock().unwrap();
        while ids.stats().renewal_failures == 0 {
            assert_ne!(worker_of(in_child(|| vec![next(&ids)])[0] as u64), worker);
        }
        lock.unlock().unwrap();
    });
}

#[test]
fn a_child_mints_while_its_parents_renewal_is_stuck_in_a_callback() {
    alone(|| {
        let (folder, parent) = (Folder::new(), std::process::id());
        let [must_stick, is_stuck] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
        let clock = {
            let (must_stick, is_stuck) = (must_stick.clone(), is_stuck.clone());
            move || {
                if must_stick.load(SeqCst) && std::process::id() == parent {
                    is_stuck.store(true, SeqCst);
                    until(|| !must_stick.load(SeqCst));
                }
                now_ms()
            }
        };
        let ids = Snowflake::builder().clock(clock).open(folder.url()).unwrap();
        next(&ids);
        must_stick.store(true, SeqCst);
        until(|| is_stuck.load(SeqCst));
        let minted_in_child = in_child(|| vec![next(&ids), ids.stats().ids])[1];
        assert_eq!(minted_in_child, 1);
        must_stick.store(false, SeqCst);
    });
}
