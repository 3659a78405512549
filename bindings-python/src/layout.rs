//! The `Layout` class, and the functions that take IDs apart and put them together.

use pyo3::prelude::*;
use pyo3::types::PyType;
use snowmint::binding;

use crate::arguments::{check, check_id, timestamp, whole};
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

    /// How many of an ID's lowest bits name its shard; 0 without one.
    #[getter]
    fn shard_bits(&self) -> u32 {
        self.0.shard_bits()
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

    #[getter]
    fn max_shard(&self) -> u64 {
        self.0.max_shard()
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

pub fn read_layout(layout: Option<&Bound<'_, PyAny>>) -> Outcome<snowmint::Layout> {
    let Some(layout) = layout else { return Ok(snowmint::Layout::default()) };
    layout.cast::<Layout>().map_or_else(|_| check(layout, binding::layout), |ours| Ok(ours.get().0))
}

/// Takes a Snowflake ID apart, or gives the time of a UUID, a TypeID or a ULID.
///
/// `id` is an int, text, bytes or a `uuid.UUID`.
#[pyfunction]
#[pyo3(signature = (id, layout = None))]
pub fn decode<'py>(
    id: &Bound<'py, PyAny>,
    layout: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    boundary(id.py(), || decode_with(id, &read_layout(layout)?))
}

#[inline]
pub fn decode_with<'py>(
    id: &Bound<'py, PyAny>,
    layout: &snowmint::Layout,
) -> Outcome<Bound<'py, PyAny>> {
    objects::decoded(id.py(), &check_id(id, |id| binding::decode(id, layout))?)
}

/// The Snowflake ID with these fields. Nothing makes it unique.
///
/// A layout that has a shard needs `shard`, and any other refuses it.
#[pyfunction]
#[pyo3(signature = (time, worker, sequence, layout = None, *, shard = None))]
pub fn compose(
    time: &Bound<'_, PyAny>,
    worker: &Bound<'_, PyAny>,
    sequence: &Bound<'_, PyAny>,
    layout: Option<&Bound<'_, PyAny>>,
    shard: Option<&Bound<'_, PyAny>>,
) -> PyResult<u64> {
    boundary(time.py(), || {
        let (worker, sequence) = (whole("worker", worker)?, whole("sequence", sequence)?);
        let shard = shard.map(|shard| whole("shard", shard)).transpose()?;
        let layout = read_layout(layout)?;
        Ok(binding::compose(&layout, timestamp(time)?, worker, sequence, shard)?.into())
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
