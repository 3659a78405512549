//! A host's wall clock, which steps, drifts and freezes.

use std::sync::Mutex;

use super::executor::now;
use super::scenario::{MS, START_MS};

pub(super) struct HostClock(Mutex<Course>);

/// It read `wall` at the true time `since`, and has run at `percent` of the true rate from then on.
struct Course {
    since: u64,
    wall: u64,
    percent: u64,
}

pub(super) fn true_wall() -> u64 {
    START_MS * MS + now()
}

impl HostClock {
    pub(super) fn right() -> Self {
        Self(Mutex::new(Course { since: now(), wall: true_wall(), percent: 100 }))
    }

    /// Unix microseconds.
    pub(super) fn read(&self) -> u64 {
        let course = self.0.lock().unwrap();
        course.wall + (now() - course.since) * course.percent / 100
    }

    pub(super) fn set(&self, wall: u64, percent: u64) {
        *self.0.lock().unwrap() = Course { since: now(), wall, percent };
    }
}
