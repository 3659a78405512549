//! A host's wall clock, which steps, drifts and freezes.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::executor::now;
use super::scenario::{MS, START_MS};

pub(super) struct HostClock {
    course: Mutex<Course>,
    highest: AtomicU64,
}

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
        let course = Mutex::new(Course { since: now(), wall: true_wall(), percent: 100 });
        Self { course, highest: 0.into() }
    }

    /// Unix microseconds.
    pub(super) fn read(&self) -> u64 {
        let course = self.course.lock().unwrap();
        let wall = course.wall + (now() - course.since) * course.percent / 100;
        self.highest.fetch_max(wall, Relaxed);
        wall
    }

    /// The highest reading so far.
    pub(super) fn highest(&self) -> u64 {
        self.highest.load(Relaxed)
    }

    pub(super) fn set(&self, wall: u64, percent: u64) {
        *self.course.lock().unwrap() = Course { since: now(), wall, percent };
    }
}
