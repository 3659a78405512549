//! A list that is given its length at once, which halves the cost of adding an item.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// Until it is full it has gaps, so it is hidden from the collector, through which any code could
/// reach it. That also spares a long list many visits.
pub struct Filling<'py> {
    list: Bound<'py, PyAny>,
    filled: usize,
    length: usize,
}

impl<'py> Filling<'py> {
    pub fn new(py: Python<'py>, length: usize) -> PyResult<Self> {
        // SAFETY: the result is NULL or a new, tracked list. It may be freed with gaps, and untracked.
        unsafe {
            let list = Bound::from_owned_ptr_or_err(py, ffi::PyList_New(length.try_into()?))?;
            ffi::PyObject_GC_UnTrack(list.as_ptr().cast());
            Ok(Self { list, filled: 0, length })
        }
    }

    /// Adds as many as fit.
    #[inline(always)]
    pub fn extend(
        &mut self,
        items: impl Iterator<Item = PyResult<Bound<'py, PyAny>>>,
    ) -> PyResult<()> {
        #[cfg(not(feature = "abi3"))]
        use ffi::PyList_SET_ITEM as set_item;
        #[cfg(feature = "abi3")]
        use ffi::PyList_SetItem as set_item;

        for (index, item) in (self.filled..self.length).zip(items) {
            // SAFETY: the list is ours alone, and has a gap at `index`, which takes the reference.
            unsafe { set_item(self.list.as_ptr(), index as ffi::Py_ssize_t, item?.into_ptr()) };
            self.filled = index + 1;
        }
        Ok(())
    }

    pub fn finish(self) -> Bound<'py, PyList> {
        assert_eq!(self.filled, self.length, "the list has gaps");
        // SAFETY: it is a list, it is whole, and it is not tracked.
        unsafe {
            ffi::PyObject_GC_Track(self.list.as_ptr().cast());
            self.list.cast_into_unchecked()
        }
    }
}
