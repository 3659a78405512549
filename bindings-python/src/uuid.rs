//! The UUID functions, and the generator on an injected clock.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};
use pyo3::{PyTraverseError, PyVisit};
use snowmint::{Uuid, binding};

use crate::arguments::{check, check_id, timestamp};
use crate::callback::{Callback, PythonClock};
use crate::error::boundary;
use crate::objects::{self, Filling};

/// How many UUIDs a batch claims at a time: few enough to stay in the processor's cache.
const CHUNK: usize = 256;

/// A UUIDv7, greater than every earlier one of this process.
#[pyfunction]
pub fn uuid7(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    boundary(py, || Ok(objects::uuid(py, binding::uuid7_bits()?)?))
}

/// A UUIDv7 as lower-case text with hyphens.
#[pyfunction]
pub fn uuid7_str(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    boundary(py, || Ok(objects::uuid_text(py, binding::uuid7_bits()?)?))
}

/// A UUIDv7 as its 16 bytes.
#[pyfunction]
pub fn uuid7_bytes(py: Python<'_>) -> PyResult<Bound<'_, PyBytes>> {
    boundary(py, || Ok(PyBytes::new(py, &binding::uuid7_bits()?.to_be_bytes())))
}

/// `count` increasing UUIDv7, at most 10,000,000.
#[pyfunction]
pub fn uuid7_batch<'py>(count: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
    batch(count, objects::uuid)
}

/// `count` increasing UUIDv7 as text, at most 10,000,000.
#[pyfunction]
pub fn uuid7_str_batch<'py>(count: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
    batch(count, objects::uuid_text)
}

fn batch<'py>(
    count: &Bound<'py, PyAny>,
    convert: impl Fn(Python<'py>, u128) -> PyResult<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyList>> {
    let py = count.py();
    boundary(py, || {
        let count = check(count, binding::count)?;
        let mut list = Filling::new(py, count)?;
        let mut chunk = [Uuid::nil(); CHUNK];
        for done in (0..count).step_by(CHUNK) {
            let ids = &mut chunk[..CHUNK.min(count - done)];
            snowmint::uuid7_fill(ids)?;
            list.extend(ids.iter().map(|id| convert(py, id.as_u128())))?;
            py.check_signals()?;
        }
        Ok(list.finish())
    })
}

/// A random UUIDv7 that carries `time`, for backfills. It does not affect `uuid7`.
#[pyfunction]
pub fn uuid7_at<'py>(time: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = time.py();
    boundary(py, || Ok(objects::uuid(py, snowmint::uuid7_at(timestamp(time)?)?.as_u128())?))
}

/// The Unix milliseconds that a UUIDv7 carries.
#[pyfunction]
pub fn uuid7_timestamp_ms(id: &Bound<'_, PyAny>) -> PyResult<u64> {
    boundary(id.py(), || Ok(snowmint::uuid7_timestamp_ms(check_id(id, binding::uuid)?)?))
}

/// The Unix milliseconds of a UUID of version 1, 6 or 7, of its 16 bytes, of a TypeID or of a ULID.
#[pyfunction]
pub fn uuid_timestamp_ms(id: &Bound<'_, PyAny>) -> PyResult<u64> {
    boundary(id.py(), || check_id(id, binding::uuid_timestamp_ms))
}

/// Reads a UUID in any case, with or without hyphens, in braces, as a URN or as its 16 bytes.
#[pyfunction]
pub fn parse_uuid<'py>(text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = text.py();
    boundary(py, || Ok(objects::uuid(py, check_id(text, binding::uuid)?.as_u128())?))
}

/// The least and the greatest UUIDv7 of an instant, for range scans.
#[pyfunction]
pub fn uuid7_bounds<'py>(
    time: &Bound<'py, PyAny>,
) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
    let py = time.py();
    boundary(py, || {
        let (least, greatest) = snowmint::uuid7_bounds(timestamp(time)?)?;
        Ok((objects::uuid(py, least.as_u128())?, objects::uuid(py, greatest.as_u128())?))
    })
}

/// A random UUID, which reveals neither time nor order.
#[pyfunction]
pub fn uuid4(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    boundary(py, || Ok(objects::uuid(py, binding::uuid4_bits()?)?))
}

/// A UUIDv7 sequence of its own. `clock` returns Unix milliseconds, for tests.
#[pyclass(frozen, weakref, module = "snowmint")]
pub struct Uuid7Generator {
    core: snowmint::Uuid7Generator,
    clock: Option<Callback>,
}

#[pymethods]
impl Uuid7Generator {
    #[new]
    #[pyo3(signature = (*, clock = None))]
    fn new(py: Python<'_>, clock: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        boundary(py, || {
            let (clock, owner) = clock.map(PythonClock::new).transpose()?.unzip();
            let core = clock
                .map_or_else(snowmint::Uuid7Generator::new, snowmint::Uuid7Generator::with_clock);
            Ok(Self { core, clock: owner })
        })
    }

    /// The next UUIDv7 of this sequence.
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        boundary(py, || Ok(objects::uuid(py, self.core.next_uuid()?.as_u128())?))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.clock.iter().try_for_each(|clock| clock.traverse(&visit))
    }
}
