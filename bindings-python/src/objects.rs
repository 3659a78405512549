//! Builds the UUIDs and strings that minting returns. Most of a call's time is spent here.

use std::ffi::CStr;
use std::sync::OnceLock;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyType;
use pyo3::{IntoPyObjectExt, ffi};
use snowmint::{Uuid, host};

/// A `uuid.UUID`, without its constructor, which takes ten times as long.
#[inline]
pub fn uuid(py: Python<'_>, id: Uuid) -> PyResult<Bound<'_, PyAny>> {
    let class = uuid_class();
    let int = id.as_u128().into_bound_py_any(py)?;
    // SAFETY: the type is live, and the result is a new reference or NULL. Each offset is that of
    // a slot of this type, which is empty and not yet shared, and takes over a reference.
    unsafe {
        let pointer = ffi::PyType_GenericAlloc(class.class.as_ptr().cast(), 0);
        let object = Bound::from_owned_ptr_or_err(py, pointer)?;
        let slot = |offset| pointer.byte_offset(offset).cast::<*mut ffi::PyObject>();
        slot(class.int_offset).write(int.into_ptr());
        slot(class.is_safe_offset).write(class.unknown_safety.clone_ref(py).into_ptr());
        // It can be in no cycle, and the collector would visit a long list of them many times.
        if ffi::PyObject_GC_IsTracked(pointer) != 0 {
            ffi::PyObject_GC_UnTrack(pointer.cast());
        }
        Ok(object)
    }
}

pub fn is_uuid(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    object.is_instance(uuid_class().class.bind(object.py()))
}

#[inline]
pub fn uuid_text(py: Python<'_>, id: Uuid) -> PyResult<Bound<'_, PyAny>> {
    ascii(py, &host::hyphenated(id))
}

#[inline]
pub fn decimal_text(py: Python<'_>, id: u64) -> PyResult<Bound<'_, PyAny>> {
    ascii(py, itoa::Buffer::new().format(id).as_bytes())
}

/// A `str`, without decoding. `text` must be ASCII.
#[cfg(not(feature = "abi3"))]
#[inline]
fn ascii<'py>(py: Python<'py>, text: &[u8]) -> PyResult<Bound<'py, PyAny>> {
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

struct UuidClass {
    class: Py<PyAny>,
    int_offset: isize,
    is_safe_offset: isize,
    unknown_safety: Py<PyAny>,
}

static UUID_CLASS: OnceLock<UuidClass> = OnceLock::new();

pub fn load_uuid_class(py: Python<'_>) -> PyResult<()> {
    let module = py.import("uuid")?;
    let class = module.getattr("UUID")?.cast_into::<PyType>()?;
    let loaded = UuidClass {
        int_offset: slot_offset(&class, c"int")?,
        is_safe_offset: slot_offset(&class, c"is_safe")?,
        unknown_safety: module.getattr("SafeUUID")?.getattr("unknown")?.unbind(),
        class: class.into_any().unbind(),
    };
    UUID_CLASS.get_or_init(|| loaded);
    Ok(())
}

#[inline]
fn uuid_class() -> &'static UuidClass {
    UUID_CLASS.get().expect("it is loaded with the module")
}

/// Where an instance of `class` keeps the entry `name` of its `__slots__`.
fn slot_offset(class: &Bound<'_, PyType>, name: &CStr) -> PyResult<isize> {
    // SAFETY: a live type's members are NULL, or an array that ends with one without a name.
    unsafe {
        let mut next: *const ffi::PyMemberDef =
            ffi::PyType_GetSlot(class.as_type_ptr(), ffi::Py_tp_members).cast();
        while let Some(member) = next.as_ref().filter(|member| !member.name.is_null()) {
            if CStr::from_ptr(member.name) == name && member.type_code == ffi::Py_T_OBJECT_EX {
                return Ok(member.offset);
            }
            next = next.add(1);
        }
    }
    Err(PyTypeError::new_err(format!("uuid.UUID has no slot {name:?}; has it been replaced?")))
}
