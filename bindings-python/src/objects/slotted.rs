//! Instances of a class with `__slots__`, made by filling the slots and not by its constructor.

use std::ffi::CStr;

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyType;

pub struct Slotted<const N: usize> {
    class: Py<PyType>,
    offsets: [isize; N],
    /// How many pointers follow an instance's header.
    pointers: usize,
}

impl<const N: usize> Slotted<N> {
    /// `names` must differ from each other.
    pub fn new(class: &Bound<'_, PyAny>, names: [&CStr; N]) -> PyResult<Self> {
        let class = class.cast::<PyType>()?;
        let mut offsets = [0; N];
        for (offset, name) in offsets.iter_mut().zip(names) {
            *offset = slot_offset(class, name).ok_or_else(|| {
                PyTypeError::new_err(format!("{class} has no slot {name:?}; has it been replaced?"))
            })?;
        }
        let body = class.getattr("__basicsize__")?.extract::<usize>()? - size_of::<ffi::PyObject>();
        Ok(Self { class: class.clone().unbind(), offsets, pointers: body / size_of::<usize>() })
    }

    pub fn get<'py>(&self, py: Python<'py>) -> &Bound<'py, PyType> {
        self.class.bind(py)
    }

    /// The collector is not told of it, so no value may lead back to it.
    #[inline(always)]
    pub fn instance<'py>(
        &self,
        py: Python<'py>,
        values: [Bound<'py, PyAny>; N],
    ) -> PyResult<Bound<'py, PyAny>> {
        // SAFETY: the class is live, and has the collector's flag as every class with a slot has.
        // The result is a new reference or NULL. Its body is cleared before anything reads it, and
        // each offset is that of another slot in the body, which takes over a reference.
        unsafe {
            let object = ffi::PyObject_GC_New::<ffi::PyObject>(self.class.as_ptr().cast());
            if object.is_null() {
                return Err(PyErr::fetch(py));
            }
            let body = object.add(1).cast::<usize>();
            // A call of `memset` would cost more than these few stores.
            (0..self.pointers).for_each(|index| body.add(index).write_volatile(0));
            for (offset, value) in self.offsets.into_iter().zip(values) {
                object.byte_offset(offset).cast::<*mut ffi::PyObject>().write(value.into_ptr());
            }
            Ok(Bound::from_owned_ptr(py, object))
        }
    }
}

/// Where an instance of `class` keeps the entry `name` of its `__slots__`.
fn slot_offset(class: &Bound<'_, PyType>, name: &CStr) -> Option<isize> {
    // SAFETY: a live type's members are NULL, or an array that ends with one without a name.
    unsafe {
        if ffi::PyType_IS_GC(class.as_type_ptr()) == 0 {
            return None;
        }
        let mut next: *const ffi::PyMemberDef =
            ffi::PyType_GetSlot(class.as_type_ptr(), ffi::Py_tp_members).cast();
        while let Some(member) = next.as_ref().filter(|member| !member.name.is_null()) {
            if CStr::from_ptr(member.name) == name && member.type_code == ffi::Py_T_OBJECT_EX {
                return Some(member.offset);
            }
            next = next.add(1);
        }
    }
    None
}
