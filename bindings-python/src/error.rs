//! How errors cross between the core and Python, in both directions.

use std::error::Error as _;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::{PyBaseException, PyException};
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use snowmint::{BoxError, Code, Error, binding};

use crate::imports::SNOWMINT_ERROR;

pub type Outcome<T> = Result<T, Failure>;

/// Either side's error. Boxed, so that a success stays small.
pub enum Failure {
    Core(Box<Error>),
    Python(Box<PyErr>),
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        Self::Core(Box::new(error))
    }
}

impl From<binding::UuidError> for Failure {
    #[cold]
    fn from(fault: binding::UuidError) -> Self {
        Error::from(fault).into()
    }
}

impl From<PyErr> for Failure {
    #[cold]
    fn from(error: PyErr) -> Self {
        Self::Python(Box::new(error))
    }
}

pub fn invalid_argument(message: impl Into<String>) -> Failure {
    Error::new(Code::InvalidArgument, message).into()
}

/// Runs the body of a native call: the core's errors, and panics, become `SnowmintError`.
#[inline(always)]
pub fn boundary<T>(py: Python<'_>, body: impl FnOnce() -> Outcome<T>) -> PyResult<T> {
    match binding::guard(|| Ok(body())) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(Failure::Python(error))) => Err(*error),
        Ok(Err(Failure::Core(error))) => Err(to_python(py, &error)),
        Err(panic) => Err(to_python(py, &panic)),
    }
}

#[cold]
fn to_python(py: Python<'_>, error: &Error) -> PyErr {
    let raised = std::iter::successors(error.source(), |&source| source.source())
        .find_map(|source| source.downcast_ref::<Raised>());
    let cause = match raised.and_then(|raised| Some((raised.cause.get(py)?, raised.interrupts))) {
        Some((interrupt, true)) => return interrupt,
        other => other.map(|(cause, _)| cause),
    };
    let arguments = (error.code().as_str(), error.message());
    let exception = match SNOWMINT_ERROR.call(py, arguments) {
        Ok(exception) => PyErr::from_value(exception),
        Err(failure) => return failure,
    };
    // Setting none would hide the exception that the caller was handling.
    if cause.is_some() {
        exception.set_cause(py, cause);
    }
    exception
}

/// Holds the exception that a callback raised last.
///
/// Its traceback may lead back to the generator. So the core's errors only share this cell, and
/// the generator can show the exception to the garbage collector.
#[derive(Clone, Default)]
pub struct Cause(Arc<Mutex<Option<Py<PyBaseException>>>>);

impl Cause {
    fn get(&self, py: Python<'_>) -> Option<PyErr> {
        let exception = self.with(|held| held.as_ref().map(|held| held.bind(py).clone()))?;
        Some(PyErr::from_value(exception.into_any()))
    }

    pub fn clear(&self) {
        // Dropping an exception can run any Python code, so it happens outside the lock.
        drop(self.with(Option::take));
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.with(|held| visit.call(held.as_ref()))
    }

    fn with<T>(&self, action: impl FnOnce(&mut Option<Py<PyBaseException>>) -> T) -> T {
        action(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A Python exception as the core keeps it. Its text is never shown, as it may hold a password.
struct Raised {
    cause: Cause,
    /// Whether it is raised again as it is, as Ctrl-C must be.
    interrupts: bool,
}

impl fmt::Display for Raised {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a Python exception")
    }
}

impl fmt::Debug for Raised {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Raised {}

impl Failure {
    /// Hands a leaser's failure to the core, and leaves its exception in `cause`.
    pub fn of_leaser(self, py: Python<'_>, cause: &Cause) -> BoxError {
        self.to_core(py, cause.clone(), false)
    }

    /// Hands a clock's failure to the core. A clock runs on the caller's thread, where a signal
    /// handler may raise inside it.
    pub fn of_clock(self, py: Python<'_>) -> BoxError {
        let interrupts =
            matches!(&self, Self::Python(error) if !error.is_instance_of::<PyException>(py));
        self.to_core(py, Cause::default(), interrupts)
    }

    fn to_core(&self, py: Python<'_>, cause: Cause, interrupts: bool) -> BoxError {
        let exception = match self {
            Self::Core(error) => return error.clone(),
            Self::Python(error) => error.clone_ref(py).into_value(py).into_bound(py),
        };
        let coded = coded_error(&exception);
        drop(cause.with(|held| held.replace(exception.unbind())));
        let raised = Raised { cause, interrupts };
        match coded {
            Some(error) => Box::new(error.with_source(raised)),
            None => Box::new(raised),
        }
    }
}

/// The core's form of a `SnowmintError` whose code is a known one.
fn coded_error(exception: &Bound<'_, PyAny>) -> Option<Error> {
    exception.is_instance(SNOWMINT_ERROR.get(exception.py())).ok().filter(|&ours| ours)?;
    let text = |name| exception.getattr(name).ok()?.extract::<String>().ok();
    Some(Error::new(text("code")?.parse().ok()?, text("message")?))
}
