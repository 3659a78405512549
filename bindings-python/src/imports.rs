//! What the native module uses of Python's side.
//!
//! All of it is imported with the module. An import at first use could fail during shutdown, or
//! be under way when another thread forks, and the child would wait for its lock for ever. Only
//! `uuid` is too slow for that, and `import_uuid` guards against both.
//!
//! A test runner may clear `sys.modules` and import again. What the first import loaded stays, and
//! each later one exports the same classes, so that either's `SnowmintError` catches every error.

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyTuple, PyType};

use crate::reentry::{call, call_with};

macro_rules! imports {
    ($($item:ident = $module:literal, $name:literal;)+) => {
        $(pub static $item: Import = Import(OnceLock::new());)+

        fn load_all(py: Python<'_>) -> PyResult<()> {
            $(let value = py.import($module)?.getattr($name)?.unbind();
            $item.0.get_or_init(|| value);)+
            Ok(())
        }
    };
}

imports! {
    REGISTER_AT_EXIT = "atexit", "register";
    SNOWMINT_ERROR = "snowmint._errors", "SnowmintError";
    LOG = "snowmint._log", "log";
    LOGS_DEBUG = "snowmint._log", "logs_debug";
    DECODED = "snowmint._records", "Decoded";
    LEASE = "snowmint._records", "Lease";
    LEASER = "snowmint._records", "Leaser";
    LEASE_REQUEST = "snowmint._records", "LeaseRequest";
    STATS = "snowmint._records", "Stats";
    FINALIZER = "snowmint._support", "Finalizer";
    FROM_DATE = "snowmint._support", "from_date";
    IMPORT_UUID = "snowmint._support", "import_uuid";
    NEXT_ASYNC = "snowmint._support", "next_async";
    COLUMN_OF_TIMES = "snowmint._times", "column_of_times";
    FROM_NUMPY_OR_PANDAS = "snowmint._times", "from_numpy_or_pandas";
}

/// Loads everything, and adds the public classes among it to `module`.
pub fn load(module: &Bound<'_, PyModule>) -> PyResult<()> {
    load_all(module.py())?;
    for class in [&DECODED, &LEASE, &LEASER, &LEASE_REQUEST, &SNOWMINT_ERROR, &STATS] {
        let class = class.get(module.py());
        module.add(class.cast::<PyType>()?.name()?, class)?;
    }
    Ok(())
}

/// A function or a class.
pub struct Import(OnceLock<Py<PyAny>>);

impl Import {
    pub fn get<'py>(&self, py: Python<'py>) -> &Bound<'py, PyAny> {
        self.0.get().expect("it is loaded with the module").bind(py)
    }

    pub fn call<'py>(
        &self,
        py: Python<'py>,
        arguments: impl IntoPyObject<'py, Output = Bound<'py, PyTuple>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        call(self.get(py), arguments)
    }

    pub fn call_by_name<'py, const N: usize>(
        &self,
        py: Python<'py>,
        keywords: [(&str, Bound<'py, PyAny>); N],
    ) -> PyResult<Bound<'py, PyAny>> {
        call_with(self.get(py), &PyTuple::empty(py), Some(&keywords.into_py_dict(py)?))
    }
}

/// Builds a record from `name: value` pairs.
macro_rules! record {
    ($class:expr, $py:expr, { $($name:ident: $value:expr),+ $(,)? }) => {
        $class.call_by_name($py, [
            $((stringify!($name), pyo3::IntoPyObjectExt::into_bound_py_any($value, $py)?)),+
        ])
    };
}
pub(crate) use record;
