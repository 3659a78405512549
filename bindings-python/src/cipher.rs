//! Public IDs: the `Cipher` class, and `scatter`.

use pyo3::prelude::*;
use snowmint::{Code, Error, SnowflakeId, binding};

use crate::arguments::{check_id, key_bytes};
use crate::error::boundary;

/// Maps an ID to a public one that hides its time, and back. `key` is 32 secret bytes.
///
/// Another `tweak`, such as a table's name, gives an unrelated mapping under the same key.
#[pyclass(frozen, module = "snowmint")]
pub struct Cipher(snowmint::Cipher);

#[pymethods]
impl Cipher {
    #[new]
    #[pyo3(signature = (key, *, tweak = None))]
    fn new(key: &Bound<'_, PyAny>, tweak: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        boundary(key.py(), || {
            let (key, tweak) =
                (key_bytes(key)?, tweak.map(key_bytes).transpose()?.unwrap_or_default());
            Ok(Self(snowmint::Cipher::with_tweak(&key, &tweak)?))
        })
    }

    /// The public ID of `id`, which is an int, decimal text or 8 big-endian bytes.
    fn encrypt(&self, id: &Bound<'_, PyAny>) -> PyResult<u64> {
        map(id, |id| self.0.encrypt(id))
    }

    /// The ID behind a public one. Any public ID gives some ID, so this proves nothing.
    fn decrypt(&self, id: &Bound<'_, PyAny>) -> PyResult<u64> {
        map(id, |id| self.0.decrypt(id))
    }

    fn __copy__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: Bound<'py, PyAny>) -> Bound<'py, Self> {
        this
    }

    fn __reduce__(&self, py: Python<'_>) -> PyResult<()> {
        let message = "a Cipher cannot be pickled, because that would write its key down; make \
                       one in each process";
        boundary(py, || Err(Error::new(Code::Unsupported, message).into()))
    }
}

/// Reverses the 63 low bits of `id`, so that neighbours land far apart. It is its own inverse.
#[pyfunction]
pub fn scatter(id: &Bound<'_, PyAny>) -> PyResult<u64> {
    map(id, snowmint::scatter)
}

fn map(
    id: &Bound<'_, PyAny>,
    mapping: impl FnOnce(SnowflakeId) -> snowmint::Result<SnowflakeId>,
) -> PyResult<u64> {
    boundary(id.py(), || Ok(mapping(check_id(id, binding::snowflake_id)?)?.into()))
}
