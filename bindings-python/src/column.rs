//! `timestamps_ms`: the times of a whole column of IDs, through the buffer protocol.

use std::mem::MaybeUninit;
use std::{ptr, slice};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyMemoryView};
use snowmint::binding;

use crate::buffer::Column;
use crate::error::boundary;
use crate::layout::read_layout;

/// The Unix milliseconds of each ID in a buffer of 64-bit integers, such as a NumPy array.
///
/// The result is a new buffer of signed ones, which `numpy.asarray` takes without a copy.
#[pyfunction]
#[pyo3(signature = (ids, layout = None))]
pub fn timestamps_ms<'py>(
    ids: &Bound<'py, PyAny>,
    layout: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = ids.py();
    boundary(py, || {
        let (layout, column) = (read_layout(layout)?, Column::of(ids)?);
        let bytes = unwritten(py, column.len())?;
        if column.len() > 0 {
            let start = bytes.data().cast::<MaybeUninit<u64>>();
            assert!(start.is_aligned());
            // SAFETY: the array has room for this many items, and nobody else has it yet.
            let items = unsafe { slice::from_raw_parts_mut(start, column.len()) };
            ask_for_huge_pages(items);
            binding::timestamps_ms(&layout, column.copy_to(items), column.is_signed())?;
        }
        Ok(PyMemoryView::from(&bytes)?.call_method1("cast", ("q",))?)
    })
}

/// Room for `count` items. Clearing it would touch each page before `ask_for_huge_pages` can.
fn unwritten(py: Python<'_>, count: usize) -> PyResult<Bound<'_, PyByteArray>> {
    let size = count.saturating_mul(size_of::<u64>()).try_into().unwrap_or(ffi::PY_SSIZE_T_MAX);
    // SAFETY: without a source, this gives a new bytearray that is not yet written, or NULL.
    unsafe {
        let bytes = ffi::PyByteArray_FromStringAndSize(ptr::null(), size);
        Ok(Bound::from_owned_ptr_or_err(py, bytes)?.cast_into_unchecked())
    }
}

/// As NumPy does. A fault for each small page would take most of the call's time.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(items: &mut [MaybeUninit<u64>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = items.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let size = size_of_val(items).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if size > 0 {
        // SAFETY: the range lies in `items`, and this advice changes no byte. It may be refused.
        unsafe { libc::madvise(start.add(skipped).cast(), size, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_items: &mut [MaybeUninit<u64>]) {}
