//! The parts of the package that are written in Python, imported at first use.

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyTuple};

use crate::reentry::{cached, call, call_with, import};

/// One of the dataclasses of `snowmint._records`.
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

/// Calls `name` of `snowmint._support`.
pub fn support<'py>(
    py: Python<'py>,
    name: &str,
    arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>>,
) -> PyResult<Bound<'py, PyAny>> {
    static MODULE: OnceLock<Py<PyAny>> = OnceLock::new();
    let module = cached(&MODULE, || import(py, c"snowmint._support").map(Bound::unbind))?;
    call(&module.bind(py).getattr(name)?, arguments)
}
