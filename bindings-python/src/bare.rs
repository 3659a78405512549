//! The two hottest functions as bare C callbacks, in the calling convention that the interpreter
//! has a short cut for. Each hands anything unusual to the plain function that it replaces.

use std::ptr::null_mut;
use std::sync::OnceLock;

use pyo3::ffi;
use pyo3::prelude::*;
use snowmint::binding;

use crate::objects;

type Object = *mut ffi::PyObject;

const NAMES: [&str; 2] = ["uuid7", "uuid7_str"];

static PLAIN: [OnceLock<Py<PyAny>>; 2] = [const { OnceLock::new() }; 2];

pub fn install(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let callbacks: [ffi::PyCFunctionFast; 2] = [callback::<0>, callback::<1>];
    for ((name, callback), kept) in NAMES.into_iter().zip(callbacks).zip(&PLAIN) {
        let plain = module.getattr(name)?.cast_into::<pyo3::types::PyCFunction>()?;
        // SAFETY: `plain` is a C function, whose name and text PyO3 keeps for ever. The new
        // definition is never freed, and its flag names the type of its callback.
        let bare = unsafe {
            let definition = Box::leak(Box::new(ffi::PyMethodDef {
                ml_meth: ffi::PyMethodDefPointer { PyCFunctionFast: callback },
                ml_flags: ffi::METH_FASTCALL,
                ..*(*plain.as_ptr().cast::<ffi::PyCFunctionObject>()).m_ml
            }));
            Bound::from_owned_ptr_or_err(
                module.py(),
                ffi::PyCFunction_New(definition, module.as_ptr()),
            )?
        };
        plain.setattr("__module__", "snowmint")?;
        kept.get_or_init(|| plain.into_any().unbind());
        module.setattr(name, bare)?;
    }
    Ok(())
}

/// # Safety
///
/// Only Python may call this, attached, with `count` live arguments.
unsafe extern "C" fn callback<const WHICH: usize>(
    _module: Object,
    arguments: *mut Object,
    count: ffi::Py_ssize_t,
) -> Object {
    // SAFETY: the caller's promise.
    let py = unsafe { Python::assume_attached() };
    let mint = || {
        let bits = binding::uuid7_bits().ok()?;
        let made =
            if WHICH == 0 { objects::known_uuid(py, bits)? } else { objects::uuid_text(py, bits) };
        Some(made.map_or_else(|error| raise(py, error), Bound::into_ptr))
    };
    if count == 0
        && let Ok(Some(made)) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(mint))
    {
        return made;
    }
    let plain = PLAIN[WHICH].get().map_or(null_mut(), Py::as_ptr);
    // SAFETY: `plain` was kept before this function could be called, and the arguments are live.
    unsafe { ffi::PyObject_Vectorcall(plain, arguments, count as usize, null_mut()) }
}

#[cold]
fn raise(py: Python<'_>, error: PyErr) -> Object {
    error.restore(py);
    null_mut()
}
