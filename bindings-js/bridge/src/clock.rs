//! An injected clock. The renewal thread cannot call JavaScript, so the core is shown the last
//! reading that JavaScript handed in.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use snowmint::{BoxError, Clock};

use crate::argument::Argument;
use crate::failure::Thrown;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reading {
    Returned(Argument),
    Threw(Thrown),
}

#[derive(Clone)]
pub struct LastReading(Arc<Mutex<Reading>>);

impl LastReading {
    pub fn new(reading: Reading) -> Self {
        Self(Arc::new(Mutex::new(reading)))
    }

    pub fn set(&self, reading: Reading) {
        *self.lock() = reading;
    }

    fn lock(&self) -> MutexGuard<'_, Reading> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clock for LastReading {
    fn now_ms(&self) -> Result<u64, BoxError> {
        match &*self.lock() {
            Reading::Returned(time) => Ok(time.timestamp()?.as_ms()),
            Reading::Threw(thrown) => Err(thrown.clone().into_error()),
        }
    }
}

/// A duration as JavaScript's timers take it.
pub fn in_ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}
