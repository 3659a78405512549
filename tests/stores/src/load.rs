//! A thread that keeps taking IDs while a test does something to their store.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(90);

/// It also ends when it is dropped.
pub struct Load {
    taken: Arc<Mutex<Vec<u64>>>,
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Load {
    /// Calls `take` over and over, with `pause` between the calls.
    pub fn start(pause: Duration, mut take: impl FnMut() -> Vec<u64> + Send + 'static) -> Self {
        let (taken, is_over) = (Arc::<Mutex<Vec<_>>>::default(), Arc::<AtomicBool>::default());
        let shared = (taken.clone(), is_over.clone());
        let thread = thread::spawn(move || {
            while !shared.1.load(SeqCst) {
                let more = take();
                shared.0.lock().unwrap().extend(more);
                thread::sleep(pause);
            }
        });
        Self { taken, is_over, thread: Some(thread) }
    }

    pub fn taken(&self) -> Vec<u64> {
        self.taken.lock().unwrap().clone()
    }

    /// Waits until it has taken `count` more.
    #[track_caller]
    pub fn take_more(&self, count: usize) {
        let (started, goal) = (Instant::now(), self.taken.lock().unwrap().len() + count);
        while self.taken.lock().unwrap().len() < goal {
            let is_alive = self.thread.as_ref().is_some_and(|thread| !thread.is_finished());
            assert!(is_alive && started.elapsed() < PATIENCE, "the load has stopped");
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// Ends the loads, and checks that no two of them, and no one twice, took the same ID.
    #[track_caller]
    pub fn assert_no_repeat(loads: impl IntoIterator<Item = Self>) {
        let finish = |mut load: Self| {
            load.is_over.store(true, SeqCst);
            load.thread.take().unwrap().join().expect("the load failed");
            load.taken()
        };
        let mut all: Vec<_> = loads.into_iter().flat_map(finish).collect();
        all.sort_unstable();
        let repeats = all.windows(2).filter(|pair| pair[0] == pair[1]).count();
        assert!(repeats == 0 && !all.is_empty(), "{repeats} repeats in {} IDs", all.len());
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.is_over.store(true, SeqCst);
    }
}
