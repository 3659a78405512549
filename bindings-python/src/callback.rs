//! How the core calls a user's Python object, from any thread.
//!
//! The generator's Python object is the only owner of a callback, so the garbage collector can
//! see a cycle through it. The core gets a weak handle.

use std::sync::{Arc, Weak};

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use snowmint::{BoxError, Clock, Code, Error};

use crate::error::{Outcome, invalid_argument};
use crate::reentry::call;
use crate::{arguments, lifecycle};

const ENDED: &str = "the interpreter is shutting down, so Python callbacks have ended; mint before \
                     the `atexit` handlers run";

pub struct Callback(Arc<Py<PyAny>>);

impl Callback {
    pub fn new(target: &Bound<'_, PyAny>) -> Self {
        Self(Arc::new(target.clone().unbind()))
    }

    pub fn handle(&self) -> Handle {
        Handle(Arc::downgrade(&self.0))
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&*self.0)
    }
}

pub struct Handle(Weak<Py<PyAny>>);

impl Handle {
    /// Runs `action` on the user's object, unless it or the interpreter is gone.
    pub fn attach<T>(
        &self,
        action: impl FnOnce(&Bound<'_, PyAny>) -> Result<T, BoxError>,
    ) -> Result<T, BoxError> {
        let run = |py: Python<'_>| {
            let shared = self.0.upgrade()?;
            // A reference of our own, so that the collector sees that the object is in use.
            let target = shared.bind(py).clone();
            drop(shared);
            Some(action(&target))
        };
        lifecycle::attach(run)
            .flatten()
            .unwrap_or_else(|| Err(Error::new(Code::Closed, ENDED).into()))
    }
}

/// The option `clock`.
pub struct PythonClock(Handle);

impl PythonClock {
    /// Returns the clock for the core, and the callback for its owner to keep.
    pub fn new(function: &Bound<'_, PyAny>) -> Outcome<(Self, Callback)> {
        if !function.is_callable() {
            return Err(invalid_argument(format!(
                "`clock` must be a function that returns Unix milliseconds, not {}",
                arguments::type_name(function)
            )));
        }
        let callback = Callback::new(function);
        Ok((Self(callback.handle()), callback))
    }
}

impl Clock for PythonClock {
    fn now_ms(&self) -> Result<u64, BoxError> {
        self.0.attach(|clock| {
            let py = clock.py();
            let read = || arguments::timestamp(&call(clock, ())?);
            read().map(|now| now.as_ms()).map_err(|failure| failure.of_clock(py))
        })
    }
}
