//! The real generator under loom, which tries the orders of their threads, and the stale
//! values that each load may see. `cargo xtask chaos threads` runs this.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use loom::thread::{self, JoinHandle};

use super::Snowflake;
use super::state::ProcessState;
use crate::generator::Waiter;
use crate::lease::{Call, Lease, Step};
use crate::system::simulated;
use crate::{Code, Fields, binding};

const T: u64 = 1_718_150_400_000;
const PREEMPTIONS: usize = 3;

/// A generator that has minted one ID at T, on worker 1 with a span to T + 1. A tick has 4 IDs.
#[derive(Clone)]
struct Rig {
    /// Leaked, because a close while a failure unwinds would abort the run.
    ids: &'static Snowflake,
    clock: Arc<AtomicU64>,
}

fn check(model: impl Fn(Rig) + Send + Sync + 'static) {
    check_running_ahead(0, model);
}

/// The span is longer by twice `ahead_ms`.
fn check_running_ahead(ahead_ms: u64, model: impl Fn(Rig) + Send + Sync + 'static) {
    let mut checker = loom::model::Builder::new();
    checker.preemption_bound = Some(PREEMPTIONS);
    checker.check(move || {
        // Loom needs each run of one order to be the same, and so real time must stand still.
        let _still = simulated::begin(0);
        let clock = Arc::new(AtomicU64::new(T));
        let read = Arc::clone(&clock);
        let builder = Snowflake::builder().layout("worker=2,sequence=2".parse().unwrap());
        let builder = builder.max_ahead_ms(ahead_ms);
        let ids =
            binding::start_with_external_leaser(builder.clock(move || read.load(SeqCst))).unwrap();
        let rig = Rig { ids: Box::leak(Box::new(ids)), clock };
        assert!(rig.mint(1).is_empty());
        rig.answer(Some(Lease::new(1, T, T + 1 + 2 * ahead_ms)));
        assert_eq!(rig.mint(1).len(), 1);
        model(rig);
    });
}

impl Rig {
    fn state(&self) -> &Arc<ProcessState> {
        self.ids.state()
    }

    /// One try, as a call makes it: the fast path if the clock allows, and else the slow one.
    fn mint(&self, want: usize) -> Vec<u64> {
        let sequencer = &self.state().sequencer;
        let is_same_ms = sequencer.highest_ms() == self.clock.load(SeqCst);
        if let Some(run) = is_same_ms.then(|| sequencer.continue_tick(want)).flatten() {
            return run.collect();
        }
        // The test makes the leaser's calls, so this waiter has none left.
        let mut waiter = Waiter::new();
        while waiter.begin_leaser_call() {}
        match self.state().poll(want, &mut waiter) {
            Ok(polled) => polled.ready().into_iter().flatten().collect(),
            Err(error) if error.code() == Code::Closed => Vec::new(),
            Err(error) => panic!("a race looked like {error}"),
        }
    }

    /// A thread that makes one try at each of the times, for `want` IDs.
    fn minter(&self, want: usize, times: &'static [u64]) -> JoinHandle<Vec<u64>> {
        let rig = self.clone();
        let mint_at = move |ms: &u64| {
            rig.clock.fetch_max(*ms, SeqCst);
            rig.mint(want)
        };
        thread::spawn(move || times.iter().flat_map(mint_at).collect())
    }

    fn call(&self) -> Call {
        match self.state().step() {
            Step::Call(call) => call,
            Step::Sleep(rest) if rest.is_zero() => self.call(),
            other => panic!("no call is due, but {other:?}"),
        }
    }

    fn answer(&self, lease: Option<Lease>) -> Call {
        let call = self.call();
        self.state().reply(Ok(lease));
        call
    }

    /// Checks that each thread's IDs increase, and that none repeats. Gives them all, in order.
    fn harvest<const N: usize>(&self, minters: [JoinHandle<Vec<u64>>; N]) -> Vec<Fields> {
        let layout = self.ids.layout();
        let mut all = vec![layout.compose(T, 1, 0).unwrap().into()];
        for ids in minters.map(|minter| minter.join().unwrap()) {
            assert!(ids.is_sorted(), "a thread's IDs fell: {ids:?}");
            all.extend(ids);
        }
        all.sort_unstable();
        assert!(all.is_sorted_by(|a, b| a < b), "an ID repeated: {all:?}");
        assert_eq!(self.state().sequencer.count(), all.len() as u64);
        all.into_iter().map(|id| layout.decode(id).unwrap()).collect()
    }
}

fn assert_all(ids: &[Fields], is_allowed: impl Fn(u64, u64) -> bool) {
    assert!(ids.iter().all(|id| is_allowed(id.worker, id.timestamp_ms)), "out of span: {ids:?}");
}

#[test]
fn minting_against_minting() {
    check(|rig| {
        let ids = rig.harvest([rig.minter(1, &[T, T + 1]), rig.minter(1, &[T, T + 2])]);
        assert_all(&ids, |worker, ms| worker == 1 && ms <= T + 1);
    });
}

#[test]
fn minting_against_a_batch() {
    check(|rig| {
        let ids = rig.harvest([rig.minter(1, &[T, T + 1]), rig.minter(9, &[T, T + 1])]);
        assert!(ids.len() >= 5, "a batch takes what is left of its tick");
        assert_all(&ids, |worker, ms| worker == 1 && ms <= T + 1);
    });
}

#[test]
fn minting_against_a_renewal_that_leaves_a_gap() {
    check(|rig| {
        rig.clock.store(T + 1, SeqCst);
        assert!(matches!(rig.call(), Call::Renew(..)));
        let minter = rig.minter(1, &[T + 1, T + 2, T + 3, T + 5]);
        rig.state().reply(Ok(Some(Lease::new(1, T + 3, T + 4))));
        assert_all(&rig.harvest([minter]), |worker, ms| worker == 1 && ms != T + 2 && ms <= T + 4);
    });
}

#[test]
fn minting_against_a_change_of_worker() {
    check(|rig| {
        rig.clock.store(T + 1, SeqCst);
        let minters = [rig.minter(1, &[T + 1, T + 2]), rig.minter(1, &[T + 1])];
        assert!(matches!(rig.answer(None), Call::Renew(..)));
        assert!(rig.mint(1).is_empty(), "a lost lease mints nothing");
        // A lower worker, whose IDs in a shared tick would fall.
        assert!(matches!(rig.answer(Some(Lease::new(0, T, T + 9))), Call::Acquire(_)));
        let ids = rig.harvest(minters);
        let (old, new): (Vec<Fields>, _) = ids.into_iter().partition(|id| id.worker == 1);
        assert_all(&old, |_, ms| ms <= T + 1);
        assert_all(&new, |_, ms| old.iter().all(|id| id.timestamp_ms < ms));
    });
}

#[test]
fn minting_against_a_close() {
    check(|rig| {
        let minters = [rig.minter(1, &[T, T + 1]), rig.minter(2, &[T + 1])];
        rig.state().begin_close();
        let Call::Release(_, last_used_ms) = rig.answer(None) else { panic!("no release") };
        assert_all(&rig.harvest(minters), |_, ms| ms <= last_used_ms);
    });
}

#[test]
fn running_ahead_against_a_close() {
    check_running_ahead(1, |rig| {
        let minters = [rig.minter(9, &[T, T, T]), rig.minter(4, &[T])];
        rig.state().begin_close();
        let Call::Release(_, last_used_ms) = rig.answer(None) else { panic!("no release") };
        assert_all(&rig.harvest(minters), |_, ms| ms <= last_used_ms.min(T + 1));
    });
}

#[test]
fn a_late_renewal_against_a_close() {
    check(|rig| {
        rig.clock.store(T + 1, SeqCst);
        assert!(matches!(rig.call(), Call::Renew(..)));
        let (minter, state) = (rig.minter(1, &[T + 1, T + 2]), Arc::clone(rig.state()));
        let reply = thread::spawn(move || state.reply(Ok(Some(Lease::new(1, T, T + 9)))));
        rig.state().begin_close();
        reply.join().unwrap();
        let Call::Release(_, last_used_ms) = rig.answer(None) else { panic!("no release") };
        assert_all(&rig.harvest([minter]), |_, ms| ms <= last_used_ms);
    });
}
