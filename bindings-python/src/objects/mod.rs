//! Builds the objects that minting and decoding return. Most of a call's time is spent here.

mod int;
mod list;
mod slotted;
mod text;

use std::sync::OnceLock;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use snowmint::Decoded;

pub use self::int::int;
pub use self::list::Filling;
use self::slotted::Slotted;
pub use self::text::{decimal_text, uuid_text};
use crate::imports::{DECODED, IMPORT_UUID};

struct UuidClass {
    class: Slotted<2>,
    unknown_safety: Py<PyAny>,
}

impl UuidClass {
    #[inline(always)]
    fn instance<'py>(&self, py: Python<'py>, bits: u128) -> PyResult<Bound<'py, PyAny>> {
        self.class.instance(py, [int(py, bits)?, self.unknown_safety.bind(py).clone()])
    }
}

static UUID_CLASS: OnceLock<UuidClass> = OnceLock::new();
static DECODED_CLASS: OnceLock<Slotted<6>> = OnceLock::new();

pub fn load(py: Python<'_>) -> PyResult<()> {
    int::check_digits(py)?;
    let fields = [c"id", c"timestamp_ms", c"worker", c"sequence", c"datacenter", c"machine"];
    let decoded = Slotted::new(DECODED.get(py), fields)?;
    DECODED_CLASS.get_or_init(|| decoded);
    // Then it costs nothing now, and can be used even while the interpreter ends.
    let modules = py.import("sys")?.getattr("modules")?;
    if modules.contains("uuid")? {
        remember_uuid_class(py.import("uuid")?.as_any())?;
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
    Some(UUID_CLASS.get()?.instance(py, bits))
}

pub fn is_uuid(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    object.is_instance(uuid_class(object.py())?.class.get(object.py()))
}

pub fn decoded<'py>(id: Bound<'py, PyAny>, fields: &Decoded) -> PyResult<Bound<'py, PyAny>> {
    let py = id.py();
    let values = [
        id,
        fields.timestamp_ms.into_bound_py_any(py)?,
        fields.worker.into_bound_py_any(py)?,
        fields.sequence.into_bound_py_any(py)?,
        fields.datacenter.into_bound_py_any(py)?,
        fields.machine.into_bound_py_any(py)?,
    ];
    DECODED_CLASS.get().expect("it is loaded with the module").instance(py, values)
}

#[inline(always)]
fn uuid_class(py: Python<'_>) -> PyResult<&'static UuidClass> {
    #[cold]
    fn import(py: Python<'_>) -> PyResult<&'static UuidClass> {
        remember_uuid_class(&IMPORT_UUID.call(py, ())?)
    }
    UUID_CLASS.get().map_or_else(|| import(py), Ok)
}

fn remember_uuid_class(module: &Bound<'_, PyAny>) -> PyResult<&'static UuidClass> {
    let loaded = UuidClass {
        class: Slotted::new(&module.getattr("UUID")?, [c"int", c"is_safe"])?,
        unknown_safety: module.getattr("SafeUUID")?.getattr("unknown")?.unbind(),
    };
    Ok(UUID_CLASS.get_or_init(|| loaded))
}
