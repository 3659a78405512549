//! The `Layout` class, and the functions that take IDs apart and put them together.

use pyo3::prelude::*;
use pyo3::types::PyType;
use snowmint::{Code, Error, Id, binding};

use crate::arguments::{check, check_id, timestamp};
use crate::error::{Outcome, boundary};
use crate::objects;

/// How a Snowflake ID's bits are divided, from a preset's name or a spec string.
///
/// `str(layout)` is the canonical spec.
#[pyclass(frozen, eq, hash, module = "snowmint")]
#[derive(PartialEq, Hash)]
pub struct Layout(pub snowmint::Layout);

#[pymethods]
impl Layout {
    #[new]
    #[pyo3(signature = (spec = None))]
    fn new(py: Python<'_>, spec: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        boundary(py, || read_layout(spec).map(Self))
    }

    #[getter]
    fn epoch_ms(&self) -> u64 {
        self.0.epoch_ms()
    }

    #[getter]
    fn tick_ms(&self) -> u64 {
        self.0.tick_ms()
    }

    #[getter]
    fn time_bits(&self) -> u32 {
        self.0.time_bits()
    }

    #[getter]
    fn worker_bits(&self) -> u32 {
        self.0.worker_bits()
    }

    #[getter]
    fn sequence_bits(&self) -> u32 {
        self.0.sequence_bits()
    }

    /// How many of the worker's top bits name a datacenter; 0 without that split.
    #[getter]
    fn datacenter_bits(&self) -> u32 {
        self.0.datacenter_bits()
    }

    /// "worker-sequence" or "sequence-worker", from high bits to low.
    #[getter]
    fn order(&self) -> String {
        self.0.order().to_string()
    }

    #[getter]
    fn max_worker(&self) -> u64 {
        self.0.max_worker()
    }

    #[getter]
    fn max_sequence(&self) -> u64 {
        self.0.max_sequence()
    }

    /// The last Unix millisecond in which an ID can be minted.
    #[getter]
    fn end_ms(&self) -> u64 {
        self.0.end_ms()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("Layout('{}')", self.0)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (String,)) {
        (py.get_type::<Self>(), (self.0.to_string(),))
    }
}

fn read_layout(layout: Option<&Bound<'_, PyAny>>) -> Outcome<snowmint::Layout> {
    let Some(layout) = layout else { return Ok(snowmint::Layout::default()) };
    layout.cast::<Layout>().map_or_else(|_| check(layout, binding::layout), |ours| Ok(ours.get().0))
}

/// Takes a Snowflake ID or a UUIDv7 apart. `id` is an int, text, bytes or a `uuid.UUID`.
#[pyfunction]
#[pyo3(signature = (id, layout = None))]
pub fn decode<'py>(
    id: &Bound<'py, PyAny>,
    layout: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = id.py();
    boundary(py, || {
        let layout = read_layout(layout)?;
        let decoded = check_id(id, |id| binding::decode(id, &layout))?;
        let id = match decoded.id {
            Id::Snowflake(id) => objects::int(py, u64::from(id).into())?,
            Id::Uuid(id) => objects::uuid(py, id.as_u128())?,
            id => return Err(Error::new(Code::Unsupported, format!("{id} has no type")).into()),
        };
        Ok(objects::decoded(id, &decoded)?)
    })
}

/// The Snowflake ID with these fields. Nothing makes it unique.
#[pyfunction]
#[pyo3(signature = (time, worker, sequence, layout = None))]
pub fn compose(
    time: &Bound<'_, PyAny>,
    worker: &Bound<'_, PyAny>,
    sequence: &Bound<'_, PyAny>,
    layout: Option<&Bound<'_, PyAny>>,
) -> PyResult<u64> {
    boundary(time.py(), || {
        let worker = check(worker, |value| binding::whole("worker", value))?;
        let sequence = check(sequence, |value| binding::whole("sequence", value))?;
        Ok(read_layout(layout)?.compose(timestamp(time)?, worker, sequence)?.into())
    })
}

/// The least and the greatest Snowflake ID of an instant, for range scans.
#[pyfunction]
#[pyo3(signature = (time, layout = None))]
pub fn bounds(time: &Bound<'_, PyAny>, layout: Option<&Bound<'_, PyAny>>) -> PyResult<(u64, u64)> {
    boundary(time.py(), || {
        let (least, greatest) = read_layout(layout)?.bounds(timestamp(time)?)?;
        Ok((least.into(), greatest.into()))
    })
}
