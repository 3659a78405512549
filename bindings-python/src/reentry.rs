//! Runs Python code from native code, in a way that survives the interpreter's end.
//!
//! Before 3.14, Python ends a thread that wants the GIL during finalization with `pthread_exit`,
//! whose unwinding aborts the process when it meets a Rust frame. Any bytecode can give up the
//! GIL, so it is entered only from here, where such a thread is parked, as 3.14 does itself.

use std::ffi::{CStr, c_char};
use std::hint::black_box;
use std::mem::{forget, transmute};
use std::ptr::null_mut;
use std::sync::OnceLock;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

type Object = *mut ffi::PyObject;

pub fn call<'py>(
    function: &Bound<'py, PyAny>,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>>,
) -> PyResult<Bound<'py, PyAny>> {
    call_with(function, &arguments.into_pyobject(function.py()).map_err(Into::into)?, None)
}

pub fn call_with<'py>(
    function: &Bound<'py, PyAny>,
    arguments: &Bound<'py, PyTuple>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    type Declared = unsafe extern "C" fn(Object, Object, Object) -> Object;
    type Unwinding = unsafe extern "C-unwind" fn(Object, Object, Object) -> Object;
    let keywords = keywords.map_or(null_mut(), Bound::as_ptr);
    // SAFETY: the two ABIs differ only in allowing to unwind. The objects are live, and the call
    // returns a new reference, or NULL with an exception set.
    unsafe {
        let call = transmute::<Declared, Unwinding>(ffi::PyObject_Call);
        let result = or_park(call, |call| call(function.as_ptr(), arguments.as_ptr(), keywords));
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

pub fn import<'py>(py: Python<'py>, module: &CStr) -> PyResult<Bound<'py, PyAny>> {
    type Declared = unsafe extern "C" fn(*const c_char) -> Object;
    type Unwinding = unsafe extern "C-unwind" fn(*const c_char) -> Object;
    // SAFETY: as in `call_with`, and the name ends in NUL.
    unsafe {
        let import = transmute::<Declared, Unwinding>(ffi::PyImport_ImportModule);
        Bound::from_owned_ptr_or_err(py, or_park(import, |import| import(module.as_ptr())))
    }
}

/// What `cell` holds, or else what `make` gives.
///
/// `make` runs under no lock: it imports, and another thread may fork meanwhile.
#[inline]
pub fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> PyResult<T>) -> PyResult<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

fn or_park<F>(function: F, enter: impl FnOnce(F) -> Object) -> Object {
    struct Park;
    impl Drop for Park {
        fn drop(&mut self) {
            loop {
                std::thread::park();
            }
        }
    }

    let on_unwind = Park;
    // Hidden from the optimizer, which would trust the declaration and remove the guard.
    let result = enter(black_box(function));
    forget(on_unwind);
    result
}
