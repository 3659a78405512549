//! `snowmint._native`: converts between Python and the core, and waits without the GIL.
//! The classes that hold only data are written in Python, in `python/snowmint`.

mod arguments;
mod backfill;
#[cfg(not(feature = "abi3"))]
mod bare;
mod blocks;
mod buffer;
mod callback;
mod cipher;
mod column;
mod error;
mod imports;
mod layout;
mod leaser;
mod lifecycle;
mod logging;
mod minting;
mod objects;
mod reentry;
mod snowflake;
mod text_form;
mod times;
mod uuid;

use pyo3::prelude::*;

#[pymodule(gil_used = false)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        backfill::Backfill,
        blocks::Blocks,
        cipher::{Cipher, scatter},
        column::timestamps_ms,
        layout::{Layout, bounds, compose, decode},
        snowflake::Snowflake,
        text_form::{Codec, from_base32, parse_typeid, to_base32, typeid},
        uuid::{
            Uuid7Generator, parse_uuid, uuid_timestamp_ms, uuid4, uuid7, uuid7_at, uuid7_batch,
            uuid7_bounds, uuid7_bytes, uuid7_str, uuid7_str_batch, uuid7_timestamp_ms,
        },
    };

    /// Panics inside the boundary, so that a test can see what arrives.
    #[cfg(feature = "test-hooks")]
    #[pyfunction]
    fn force_panic(py: Python<'_>) -> PyResult<()> {
        crate::error::boundary(py, || panic!("forced by a test"))
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::lifecycle::check_interpreter(module.py())?;
        crate::imports::load(module)?;
        crate::objects::load(module.py())?;
        #[cfg(not(feature = "abi3"))]
        crate::bare::install(module)?;
        // Django's migrations and pickle write this name down, so it must be the public one.
        for (_, member) in module.dict() {
            if member.is_instance_of::<pyo3::types::PyCFunction>() {
                member.setattr("__module__", "snowmint")?;
            }
        }
        Ok(())
    }
}
