//! Runs Python code from native code, in a way that survives the interpreter's end.
//!
//! Before 3.14, Python ends a thread that wants the GIL during finalization with `pthread_exit`,
//! whose unwinding aborts the process when it meets a Rust frame. Any bytecode can give up the
//! GIL, so it is entered only from here, where such a thread is parked, as 3.14 does itself.

use std::hint::black_box;
use std::mem::{forget, transmute};
use std::ptr::null_mut;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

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
    type Object = *mut ffi::PyObject;
    type Declared = unsafe extern "C" fn(Object, Object, Object) -> Object;
    type Unwinding = unsafe extern "C-unwind" fn(Object, Object, Object) -> Object;

    // Hidden from the optimizer, which would trust the declaration and remove the guard.
    let declared: Declared = black_box(ffi::PyObject_Call);
    let keywords = keywords.map_or(null_mut(), Bound::as_ptr);
    let on_unwind = Park;
    // SAFETY: the two ABIs differ only in allowing to unwind, and the objects are live.
    let result = unsafe {
        transmute::<Declared, Unwinding>(declared)(function.as_ptr(), arguments.as_ptr(), keywords)
    };
    forget(on_unwind);
    // SAFETY: the call returns a new reference, or NULL with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(function.py(), result) }
}

struct Park;

impl Drop for Park {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}
