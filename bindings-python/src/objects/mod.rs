//! Builds the objects that minting and decoding return. Most of a call's time is spent here.

mod int;
mod list;
mod slotted;
mod text;
mod uuid;

use std::sync::OnceLock;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use snowmint::{Code, Decoded, Error, Id};

pub use self::int::int;
pub use self::list::Filling;
use self::slotted::Slotted;
pub use self::text::{decimal_text, typeid_text, uuid_text};
#[cfg(not(feature = "abi3"))]
pub use self::uuid::known_uuid;
pub use self::uuid::{is_uuid, uuid};
use crate::error::Outcome;
use crate::imports::DECODED;

static DECODED_CLASS: OnceLock<Slotted<7>> = OnceLock::new();

pub fn load(py: Python<'_>) -> PyResult<()> {
    int::check_digits(py)?;
    let fields =
        [c"id", c"timestamp_ms", c"worker", c"sequence", c"datacenter", c"machine", c"shard"];
    let decoded = Slotted::new(DECODED.get(py), fields)?;
    DECODED_CLASS.get_or_init(|| decoded);
    uuid::load(py)
}

/// An `int` or a `uuid.UUID`.
#[inline]
pub fn id(py: Python<'_>, id: Id) -> Outcome<Bound<'_, PyAny>> {
    match id {
        Id::Snowflake(id) => Ok(int(py, u64::from(id).into())?),
        Id::Uuid(id) => Ok(uuid(py, id.as_u128())?),
        id => Err(Error::new(Code::Unsupported, format!("{id} has no type")).into()),
    }
}

pub fn decoded<'py>(py: Python<'py>, fields: &Decoded) -> Outcome<Bound<'py, PyAny>> {
    let values = [
        id(py, fields.id)?,
        fields.timestamp_ms.into_bound_py_any(py)?,
        fields.worker.into_bound_py_any(py)?,
        fields.sequence.into_bound_py_any(py)?,
        fields.datacenter.into_bound_py_any(py)?,
        fields.machine.into_bound_py_any(py)?,
        fields.shard.into_bound_py_any(py)?,
    ];
    Ok(DECODED_CLASS.get().expect("it is loaded with the module").instance(py, values)?)
}
