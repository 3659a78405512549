//! Builds a `uuid.UUID`, and finds its class even while a test has put a mock in its place.

use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use pyo3::prelude::*;
use snowmint::{Code, Error};

use super::int;
use super::slotted::Slotted;
use crate::error::boundary;
use crate::imports::IMPORT_UUID;

struct UuidClass {
    class: Slotted<2>,
    unknown_safety: Py<PyAny>,
}

impl UuidClass {
    /// From one of the module's own instances, since the name `UUID` may be patched.
    fn of(module: &Bound<'_, PyAny>) -> PyResult<Self> {
        let sample = module.getattr("NAMESPACE_DNS")?;
        let class = Slotted::new(&sample.get_type(), [c"int", c"is_safe"])?;
        Ok(Self { class, unknown_safety: sample.getattr("is_safe")?.unbind() })
    }

    fn remember(self) -> &'static Self {
        let kept: &'static Self = Box::leak(Box::new(self));
        UUID_CLASS.store(std::ptr::from_ref(kept).cast_mut(), Release);
        kept
    }

    #[inline(always)]
    fn remembered() -> Option<&'static Self> {
        // SAFETY: the pointer is null, or to a value that is never changed or freed.
        unsafe { UUID_CLASS.load(Acquire).as_ref() }
    }

    #[inline(always)]
    fn instance<'py>(&self, py: Python<'py>, bits: u128) -> PyResult<Bound<'py, PyAny>> {
        self.class.instance(py, [int(py, bits)?, self.unknown_safety.bind(py).clone()])
    }
}

static UUID_CLASS: AtomicPtr<UuidClass> = AtomicPtr::new(null_mut());

pub(super) fn load(py: Python<'_>) -> PyResult<()> {
    // Whoever imports us a second time may import `uuid` again too, which makes another class.
    UUID_CLASS.store(null_mut(), Release);
    // Then it costs nothing now, and can be used even while the interpreter ends.
    let is_imported = py.import("sys")?.getattr("modules")?.contains("uuid")?;
    if is_imported && let Ok(class) = py.import("uuid").and_then(|module| UuidClass::of(&module)) {
        class.remember();
    }
    Ok(())
}

/// A `uuid.UUID`, without its constructor, which takes ten times as long.
#[inline(always)]
pub fn uuid(py: Python<'_>, bits: u128) -> PyResult<Bound<'_, PyAny>> {
    uuid_class(py)?.instance(py, bits)
}

/// As [`uuid`], unless that would have to import its class.
#[cfg(not(feature = "abi3"))]
#[inline(always)]
pub fn known_uuid(py: Python<'_>, bits: u128) -> Option<PyResult<Bound<'_, PyAny>>> {
    Some(UuidClass::remembered()?.instance(py, bits))
}

pub fn is_uuid(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    object.is_instance(uuid_class(object.py())?.class.get(object.py()))
}

#[inline(always)]
fn uuid_class(py: Python<'_>) -> PyResult<&'static UuidClass> {
    UuidClass::remembered().map_or_else(|| import(py), Ok)
}

#[cold]
fn import(py: Python<'_>) -> PyResult<&'static UuidClass> {
    const REPLACED: &str = "the module `uuid` has been replaced, so there is no `uuid.UUID` to \
                            make; restore the module, or call `uuid7_str`";
    boundary(py, || {
        let class = UuidClass::of(&IMPORT_UUID.call(py, ())?);
        Ok(class.map_err(|_| Error::new(Code::Unsupported, REPLACED))?.remember())
    })
}
