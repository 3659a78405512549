//! A `str`, without decoding where Python's full interface is there.

use pyo3::prelude::*;
use snowmint::binding::{self, TypeIdText};

#[inline(always)]
pub fn uuid_text(py: Python<'_>, bits: u128) -> PyResult<Bound<'_, PyAny>> {
    ascii(py, &binding::hyphenated(bits))
}

#[inline]
pub fn decimal_text(py: Python<'_>, id: u64) -> PyResult<Bound<'_, PyAny>> {
    ascii(py, itoa::Buffer::new().format(id).as_bytes())
}

#[inline]
pub fn typeid_text<'py>(py: Python<'py>, text: &TypeIdText) -> PyResult<Bound<'py, PyAny>> {
    ascii(py, text.as_bytes())
}

/// `text` must be ASCII.
#[cfg(not(feature = "abi3"))]
#[inline(always)]
fn ascii<'py>(py: Python<'py>, text: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    use pyo3::ffi;

    debug_assert!(text.is_ascii());
    // SAFETY: a new string of at most code point 127 has one byte for each character, and
    // may be written until it is shared.
    unsafe {
        let pointer = ffi::PyUnicode_New(text.len() as ffi::Py_ssize_t, 127);
        let string = Bound::from_owned_ptr_or_err(py, pointer)?;
        ffi::PyUnicode_1BYTE_DATA(pointer).copy_from_nonoverlapping(text.as_ptr(), text.len());
        Ok(string)
    }
}

#[cfg(feature = "abi3")]
#[inline]
fn ascii<'py>(py: Python<'py>, text: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    pyo3::types::PyString::from_bytes(py, text).map(Bound::into_any)
}
