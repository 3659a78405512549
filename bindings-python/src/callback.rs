//! How the core calls a user's Python object, from any thread.
//!
//! The generator's Python object is the only owner of a callback, so the garbage collector can
//! see a cycle through it. The core gets a weak handle.

use std::sync::{Arc, Weak};

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{PyTraverseError, PyVisit, ffi};
use snowmint::{BoxError, Clock, Code, Error};

use crate::error::{Outcome, invalid_argument};
use crate::{arguments, lifecycle};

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
            // The exit hook may have run while this thread waited for the GIL.
            let target =
                self.0.upgrade().filter(|_| lifecycle::allows_callbacks())?.bind(py).clone();
            Some(action(&target))
        };
        lifecycle::allows_callbacks()
            .then(|| Python::try_attach(run))
            .flatten()
            .flatten()
            .unwrap_or_else(|| {
                let message = "the interpreter is shutting down, so Python callbacks have ended; \
                           mint before the `atexit` handlers run";
                Err(Error::new(Code::Closed, message).into())
            })
    }
}

/// Calls user code, which may still be running when the interpreter ends.
///
/// Before 3.14, Python ends such a thread with `pthread_exit`. That unwinding would abort the
/// process on meeting `catch_unwind`, so the thread is parked here instead, as 3.14 does itself.
pub fn call<'py>(
    function: &Bound<'py, PyAny>,
    arguments: &Bound<'py, PyTuple>,
) -> PyResult<Bound<'py, PyAny>> {
    type Object = *mut ffi::PyObject;
    type Declared = unsafe extern "C" fn(Object, Object) -> Object;
    type Unwinding = unsafe extern "C-unwind" fn(Object, Object) -> Object;

    struct ParkOnUnwind;
    impl Drop for ParkOnUnwind {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }

    // Hidden from the optimizer, which would trust the declaration and remove the guard.
    let declared: Declared = std::hint::black_box(ffi::PyObject_CallObject);
    let guard = ParkOnUnwind;
    // SAFETY: the two ABIs differ only in allowing to unwind, and both objects are live.
    let result = unsafe {
        std::mem::transmute::<Declared, Unwinding>(declared)(function.as_ptr(), arguments.as_ptr())
    };
    std::mem::forget(guard);
    // SAFETY: the call returns a new reference, or NULL with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(function.py(), result) }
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
            let read = || arguments::timestamp(&call(clock, &PyTuple::empty(py))?);
            read().map(|now| now.as_ms()).map_err(|failure| failure.of_clock(py))
        })
    }
}
