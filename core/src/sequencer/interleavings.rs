//! The sequencer alone under loom, with changes of permit that a generator meets too seldom for
//! its own models to reach. `cargo xtask chaos threads` runs this.

use std::sync::Arc;

use loom::thread;

use super::{Attempt, Permit, Sequencer};

fn permit(worker: u64, first_tick: u64, last_tick: u64) -> Permit {
    Permit { worker, first_tick, last_tick, review_tick: last_tick, ahead_ms: 0 }
}

/// The worker and the tick of one ID, if there is one. A tick is a millisecond from the time 0.
fn mint(sequencer: &Sequencer, now_ms: u64, permit: Option<&Permit>) -> Option<(u64, u64)> {
    let Attempt::Minted(run) = sequencer.mint(now_ms, 1, permit).unwrap() else { return None };
    Some((sequencer.layout.worker_of(run.first()), sequencer.layout.tick_of(run.first())))
}

/// Replaces `old` with `new` while another thread, which has no permit, mints at `now_ms`.
fn check_change(old: Permit, new: Permit, now_ms: u64) {
    loom::model(move || {
        let sequencer = Arc::new(Sequencer::new("epoch=0".parse().unwrap(), false));
        mint(&sequencer, old.first_tick, Some(&old)).unwrap();
        let minter = thread::spawn({
            let sequencer = Arc::clone(&sequencer);
            move || mint(&sequencer, now_ms, None)
        });
        let last_used = sequencer.seal().unwrap();
        if last_used < new.first_tick {
            mint(&sequencer, new.first_tick, Some(&new)).unwrap();
        }
        if let Some((worker, tick)) = minter.join().unwrap() {
            let last_tick = match worker == old.worker {
                true => old.last_tick.min(last_used),
                false => new.last_tick,
            };
            assert!(tick <= last_tick, "worker {worker} stamped tick {tick}, after {last_tick}");
        }
    });
}

/// A thread that saw the new worker, but still the old span's end, would stamp past the new span.
#[test]
fn minting_against_a_shorter_span() {
    check_change(permit(1, 1, 9), permit(2, 2, 3), 5);
}

/// A thread that saw the old worker, but already the new span's end, would stamp past the old span.
#[test]
fn minting_against_a_longer_span() {
    check_change(permit(1, 1, 3), permit(2, 2, 9), 5);
}
