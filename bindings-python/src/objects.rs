//! Builds the Python objects that calls return. Most of a call's time is spent here.

use std::mem::transmute;
use std::sync::OnceLock;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyTuple, PyType};
use pyo3::{IntoPyObjectExt, ffi};
use snowmint::{Uuid, host};

use crate::reentry::{cached, call, call_with, import};

/// A `uuid.UUID`, without its constructor, which takes ten times as long.
#[inline]
pub fn uuid(py: Python<'_>, id: Uuid) -> PyResult<Bound<'_, PyAny>> {
    let class = UuidClass::get(py)?;
    // SAFETY: the pointer is to a live type, and the result is a new reference or NULL.
    let object = unsafe {
        let pointer = ffi::PyType_GenericAlloc(class.class.as_ptr().cast(), 0);
        Bound::from_owned_ptr_or_err(py, pointer)?
    };
    class.int.set(&object, &id.as_u128().into_bound_py_any(py)?)?;
    class.is_safe.set(&object, class.unknown_safety.bind(py))?;
    Ok(object)
}

pub fn is_uuid(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    object.is_instance(UuidClass::get(object.py())?.class.bind(object.py()))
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

/// One of the dataclasses of `snowmint._records`, imported at first use.
pub struct Record {
    name: &'static str,
    class: OnceLock<Py<PyAny>>,
}

pub static DECODED: Record = Record::named("Decoded");
pub static LEASE: Record = Record::named("Lease");
pub static LEASE_REQUEST: Record = Record::named("LeaseRequest");
pub static STATS: Record = Record::named("Stats");

impl Record {
    const fn named(name: &'static str) -> Self {
        Self { name, class: OnceLock::new() }
    }

    pub fn class<'py>(&self, py: Python<'py>) -> PyResult<&Bound<'py, PyAny>> {
        let load = || Ok(import(py, c"snowmint._records")?.getattr(self.name)?.unbind());
        Ok(cached(&self.class, load)?.bind(py))
    }

    pub fn build<'py, const N: usize>(
        &self,
        py: Python<'py>,
        fields: [(&str, Bound<'py, PyAny>); N],
    ) -> PyResult<Bound<'py, PyAny>> {
        call_with(self.class(py)?, &PyTuple::empty(py), Some(&fields.into_py_dict(py)?))
    }
}

/// Builds a [`Record`] from `name: value` pairs.
macro_rules! record {
    ($record:expr, $py:expr, { $($name:ident: $value:expr),+ $(,)? }) => {
        $record.build($py, [
            $((stringify!($name), pyo3::IntoPyObjectExt::into_bound_py_any($value, $py)?)),+
        ])
    };
}
pub(crate) use record;

/// Calls `name` of `snowmint._support`, which holds what is better written in Python.
pub fn support<'py>(
    py: Python<'py>,
    name: &str,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>>,
) -> PyResult<Bound<'py, PyAny>> {
    static MODULE: OnceLock<Py<PyAny>> = OnceLock::new();
    let module = cached(&MODULE, || import(py, c"snowmint._support").map(Bound::unbind))?;
    call(&module.bind(py).getattr(name)?, arguments)
}

struct UuidClass {
    class: Py<PyAny>,
    int: Slot,
    is_safe: Slot,
    unknown_safety: Py<PyAny>,
}

impl UuidClass {
    #[inline]
    fn get(py: Python<'_>) -> PyResult<&'static Self> {
        static CLASS: OnceLock<UuidClass> = OnceLock::new();
        cached(&CLASS, || {
            let module = import(py, c"uuid")?;
            let class = module.getattr("UUID")?.cast_into::<PyType>()?;
            Ok(Self {
                int: Slot::of(&class, "int")?,
                is_safe: Slot::of(&class, "is_safe")?,
                unknown_safety: module.getattr("SafeUUID")?.getattr("unknown")?.unbind(),
                class: class.into_any().unbind(),
            })
        })
    }
}

/// An entry of a class's `__slots__`, set through its descriptor to save the lookup by name.
struct Slot {
    descriptor: Py<PyAny>,
    setter: ffi::descrsetfunc,
}

impl Slot {
    fn of(class: &Bound<'_, PyType>, name: &str) -> PyResult<Self> {
        let descriptor = class.getattr(name)?;
        // SAFETY: the type is live, and that slot of it holds a `descrsetfunc` or NULL.
        let setter: Option<ffi::descrsetfunc> = unsafe {
            transmute(ffi::PyType_GetSlot(descriptor.get_type_ptr(), ffi::Py_tp_descr_set))
        };
        let setter = setter.ok_or_else(|| PyTypeError::new_err(format!("{name} is no slot")))?;
        Ok(Self { descriptor: descriptor.unbind(), setter })
    }

    #[inline]
    fn set(&self, object: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        // SAFETY: the setter belongs to this descriptor, and all three objects are live.
        match unsafe { (self.setter)(self.descriptor.as_ptr(), object.as_ptr(), value.as_ptr()) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(object.py())),
        }
    }
}
