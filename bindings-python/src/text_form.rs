//! IDs as text: TypeID, base32 and the `Codec` class.

use pyo3::prelude::*;
use pyo3::types::PyType;
use snowmint::binding::{self, TypeIdText};
use snowmint::{Code, Error};

use crate::arguments::{check, check_id, key_bytes};
use crate::error::{Outcome, boundary};
use crate::objects;

/// The TypeID of `uuid`, or of a new UUIDv7, such as "user_01h455vb4pex5vsknk084sn02q".
#[pyfunction]
#[pyo3(signature = (prefix, uuid = Given::NOTHING), text_signature = "(prefix, uuid=...)")]
pub fn typeid<'py>(prefix: &Bound<'py, PyAny>, uuid: Given<'py>) -> PyResult<Bound<'py, PyAny>> {
    let py = prefix.py();
    boundary(py, || {
        let bits = match uuid.0 {
            Some(uuid) => check_id(&uuid, binding::uuid)?.as_u128(),
            None => binding::uuid7_bits()?,
        };
        let text = check(prefix, |prefix| TypeIdText::new(binding::prefix(prefix)?, bits))?;
        Ok(objects::typeid_text(py, &text)?)
    })
}

/// An argument for which `None` is a value. A row's missing UUID must not become a new one.
pub struct Given<'py>(Option<Bound<'py, PyAny>>);

impl Given<'_> {
    const NOTHING: Self = Self(None);
}

impl<'py> FromPyObject<'_, 'py> for Given<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(Self(Some(object.to_owned())))
    }
}

/// The UUID of a TypeID. With `prefix`, a TypeID that has another one is refused.
#[pyfunction]
#[pyo3(signature = (text, prefix = None))]
pub fn parse_typeid<'py>(
    text: &Bound<'py, PyAny>,
    prefix: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = text.py();
    boundary(py, || {
        let prefix = prefix.map(read_prefix).transpose()?;
        let uuid = read_text(text, |text| snowmint::parse_typeid(text, prefix.as_deref()))?;
        Ok(objects::uuid(py, uuid.as_u128())?)
    })
}

/// A Snowflake ID as a TSID's 13 characters, or a UUID as a ULID's 26.
#[pyfunction]
pub fn to_base32(id: &Bound<'_, PyAny>) -> PyResult<String> {
    boundary(id.py(), || Ok(snowmint::to_base32(check_id(id, binding::id)?)))
}

/// The Snowflake ID of a TSID, or the UUID of a ULID.
#[pyfunction]
pub fn from_base32<'py>(text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    boundary(text.py(), || objects::id(text.py(), read_text(text, snowmint::from_base32)?))
}

/// Writes Snowflake IDs as `prefix`, an underscore and 13 characters, and reads them back.
///
/// With a `key` of 32 secret bytes, the text hides the ID. Without one, it sorts as the ID does.
#[pyclass(frozen, module = "snowmint")]
pub struct Codec {
    core: snowmint::Codec,
    has_key: bool,
}

#[pymethods]
impl Codec {
    #[new]
    #[pyo3(signature = (prefix, *, key = None))]
    fn new(prefix: &Bound<'_, PyAny>, key: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        boundary(prefix.py(), || {
            let prefix = read_prefix(prefix)?;
            let core = match key {
                Some(key) => snowmint::Codec::with_key(&prefix, &key_bytes(key)?),
                None => snowmint::Codec::new(&prefix),
            };
            Ok(Self { core: core?, has_key: key.is_some() })
        })
    }

    /// The prefix, without the underscore that follows it.
    #[getter]
    fn prefix(&self) -> &str {
        self.core.prefix()
    }

    /// The text of `id`, which is an int, decimal text or 8 big-endian bytes.
    fn encode(&self, id: &Bound<'_, PyAny>) -> PyResult<String> {
        boundary(id.py(), || Ok(self.core.encode(check_id(id, binding::snowflake_id)?)?))
    }

    /// The ID of `text`. Text that was made up gives some ID too, so this proves nothing.
    fn decode(&self, text: &Bound<'_, PyAny>) -> PyResult<u64> {
        boundary(text.py(), || Ok(read_text(text, |text| self.core.decode(text))?.into()))
    }

    fn __copy__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: Bound<'py, PyAny>) -> Bound<'py, Self> {
        this
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (&str,))> {
        let message = "a Codec with a key cannot be pickled, because that would write the key \
                       down; make one in each process";
        boundary(py, || match self.has_key {
            true => Err(Error::new(Code::Unsupported, message).into()),
            false => Ok((py.get_type::<Self>(), (self.core.prefix(),))),
        })
    }
}

fn read_prefix(prefix: &Bound<'_, PyAny>) -> Outcome<String> {
    check(prefix, |prefix| binding::prefix(prefix).map(str::to_owned))
}

fn read_text<T>(
    text: &Bound<'_, PyAny>,
    parse: impl FnOnce(&str) -> snowmint::Result<T>,
) -> Outcome<T> {
    check(text, |text| parse(binding::id_text(text)?))
}
