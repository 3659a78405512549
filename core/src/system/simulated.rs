//! Real time and chance, as a simulation on this thread decides them. Only tests have it.

use std::cell::RefCell;
use std::time::Duration;

thread_local! {
    static STATE: RefCell<Option<(Duration, fastrand::Rng)>> = const { RefCell::new(None) };
}

/// The simulation ends when this is dropped.
pub(crate) struct Simulated(());

pub(crate) fn begin(seed: u64) -> Simulated {
    STATE.set(Some((Duration::ZERO, fastrand::Rng::with_seed(seed))));
    Simulated(())
}

impl Drop for Simulated {
    fn drop(&mut self) {
        STATE.set(None);
    }
}

pub(crate) fn set_monotonic(now: Duration) {
    STATE.with_borrow_mut(|state| state.as_mut().expect("a simulation has begun").0 = now);
}

pub(crate) fn monotonic() -> Duration {
    STATE.with_borrow(|state| state.as_ref().map_or_else(super::native::monotonic, |(now, _)| *now))
}

pub(crate) fn with_dice<T>(roll: impl FnOnce(&mut fastrand::Rng) -> T) -> Option<T> {
    STATE.with_borrow_mut(|state| state.as_mut().map(|(_, dice)| roll(dice)))
}
