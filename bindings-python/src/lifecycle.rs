//! Releases leases when a generator is collected, and when the interpreter exits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use pyo3::exceptions::PyImportError;
use pyo3::ffi;
use pyo3::prelude::*;
use snowmint::Snowflake;
use snowmint::binding::Generator;

use crate::error::boundary;
use crate::imports::{FINALIZER, REGISTER_AT_EXIT};
use crate::logging;

static GENERATORS: Mutex<Vec<Weak<Snowflake>>> = Mutex::new(Vec::new());
static HOOK_SET: AtomicBool = AtomicBool::new(false);
static EXITED: AtomicBool = AtomicBool::new(false);

/// Held only while attached and never across Python code, so `os.fork` cannot copy it locked.
fn generators(_attached: Python<'_>) -> MutexGuard<'static, Vec<Weak<Snowflake>>> {
    GENERATORS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Our threads can call back only into the main interpreter, and the exit hook of any other would
/// hang the process.
pub fn check_interpreter(_attached: Python<'_>) -> PyResult<()> {
    const MAIN: i64 = 0;
    // SAFETY: an attached thread has an interpreter.
    if unsafe { ffi::PyInterpreterState_GetID(ffi::PyInterpreterState_Get()) } == MAIN {
        return Ok(());
    }
    Err(PyImportError::new_err(
        "snowmint cannot run in a sub-interpreter; import it in the main interpreter (under \
         mod_wsgi, set `WSGIApplicationGroup %{GLOBAL}`)",
    ))
}

pub fn allows_callbacks() -> bool {
    !EXITED.load(Ordering::Acquire)
}

/// Runs `action` from any thread, unless the exit hook has run.
pub fn attach<T>(action: impl FnOnce(Python<'_>) -> T) -> Option<T> {
    // The hook may run while this thread waits for the GIL.
    let run = |py: Python<'_>| allows_callbacks().then(|| action(py));
    allows_callbacks().then(|| Python::try_attach(run))??
}

/// Closes without the GIL, which a Python leaser needs in order to release.
pub fn close(py: Python<'_>, generator: &Snowflake) {
    py.detach(|| generator.close());
}

/// The method `close` of every generator. The handlers have had its log lines when it returns.
pub fn close_and_flush(py: Python<'_>, close: impl FnOnce() + Send) -> PyResult<()> {
    boundary(py, || {
        py.detach(close);
        logging::flush(py);
        Ok(())
    })
}

/// Comes before the start of any generator that can log or call back.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    if !HOOK_SET.swap(true, Ordering::Relaxed) {
        REGISTER_AT_EXIT.call(py, (wrap_pyfunction!(exit_hook, py)?,))?;
    }
    logging::connect(py)
}

pub fn close_at_exit(py: Python<'_>, generator: &Arc<Snowflake>) {
    let mut generators = generators(py);
    generators.retain(|generator| generator.strong_count() > 0);
    generators.push(Arc::downgrade(generator));
}

#[pyfunction]
fn exit_hook(py: Python<'_>) -> PyResult<()> {
    boundary(py, || {
        let open: Vec<_> = generators(py).iter().filter_map(Weak::upgrade).collect();
        py.detach(move || {
            open.iter().for_each(|generator| generator.begin_close());
            open.iter().for_each(|generator| generator.close());
        });
        logging::flush(py);
        EXITED.store(true, Ordering::Release);
        Ok(())
    })
}

/// An object that closes `generator` as soon as its owner is found to be garbage.
///
/// In a cycle, `Drop` comes too late: the collector may have emptied the leaser by then.
/// `__del__` runs before that, and only a Python class can have one.
pub fn finalizer(py: Python<'_>, generator: &Arc<Snowflake>) -> PyResult<Py<PyAny>> {
    FINALIZER.call(py, (Closer(Arc::downgrade(generator)),)).map(Bound::unbind)
}

#[pyclass(frozen, module = "snowmint._native")]
struct Closer(Weak<Snowflake>);

#[pymethods]
impl Closer {
    fn __call__(&self, py: Python<'_>) -> PyResult<()> {
        boundary(py, || {
            if let Some(generator) = self.0.upgrade() {
                close(py, &generator);
            }
            Ok(())
        })
    }
}
