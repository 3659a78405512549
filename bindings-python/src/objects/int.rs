//! A large `int`. Before 3.14, Python's own functions build one byte by byte.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

pub use self::by_digits::check_digits;

#[inline(always)]
pub fn int(py: Python<'_>, value: u128) -> PyResult<Bound<'_, PyAny>> {
    by_digits::int(py, value).unwrap_or_else(|| plain(py, value))
}

#[inline]
fn plain(py: Python<'_>, value: u128) -> PyResult<Bound<'_, PyAny>> {
    match u64::try_from(value) {
        Ok(narrow) => narrow.into_bound_py_any(py),
        Err(_) => value.into_bound_py_any(py),
    }
}

/// On Windows, PyO3 links only the functions that it declares itself.
#[cfg(not(any(Py_LIMITED_API, Py_3_14, Py_GIL_DISABLED, PyPy, GraalPy, windows)))]
mod by_digits {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;

    use pyo3::ffi;
    use pyo3::prelude::*;

    const DIGIT_BITS: u32 = 30;

    /// A Python can be built with narrower digits.
    static HAS_USUAL_DIGITS: AtomicBool = AtomicBool::new(false);

    unsafe extern "C" {
        fn _PyLong_New(digits: ffi::Py_ssize_t) -> *mut ffi::PyObject;
    }

    pub fn check_digits(py: Python<'_>) -> PyResult<()> {
        let bits = py.import("sys")?.getattr("int_info")?.getattr("bits_per_digit")?;
        HAS_USUAL_DIGITS.store(bits.eq(DIGIT_BITS)?, Relaxed);
        Ok(())
    }

    /// Only for the lengths of IDs and UUIDs.
    #[inline(always)]
    pub fn int(py: Python<'_>, value: u128) -> Option<PyResult<Bound<'_, PyAny>>> {
        let has = |digits: u32| value >> ((digits - 1) * DIGIT_BITS) != 0;
        match HAS_USUAL_DIGITS.load(Relaxed) {
            true if has(5) => Some(of_length::<5>(py, value)),
            true if has(4) => Some(of_length::<4>(py, value)),
            true if has(3) => Some(of_length::<3>(py, value)),
            true if has(2) => Some(of_length::<2>(py, value)),
            _ => None,
        }
    }

    #[inline(always)]
    fn of_length<const N: usize>(py: Python<'_>, value: u128) -> PyResult<Bound<'_, PyAny>> {
        let digit = |index| (value >> (index as u32 * DIGIT_BITS)) as u32 & ((1 << DIGIT_BITS) - 1);
        // SAFETY: in Python 3.11 to 3.13 the result is NULL, or a new positive int whose N digits
        // follow a header of this size, least first. The caller has seen that the last is not 0.
        unsafe {
            let int = Bound::from_owned_ptr_or_err(py, _PyLong_New(N as ffi::Py_ssize_t))?;
            let digits = int.as_ptr().cast::<ffi::PyVarObject>().add(1).cast::<[u32; N]>();
            digits.write(std::array::from_fn(digit));
            Ok(int)
        }
    }
}

#[cfg(any(Py_LIMITED_API, Py_3_14, Py_GIL_DISABLED, PyPy, GraalPy, windows))]
mod by_digits {
    use pyo3::prelude::*;

    pub fn check_digits(_: Python<'_>) -> PyResult<()> {
        Ok(())
    }

    #[inline(always)]
    pub fn int(_: Python<'_>, _: u128) -> Option<PyResult<Bound<'_, PyAny>>> {
        None
    }
}
