//! The `Blocks` class.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use snowmint::binding::{Generator, Naming, blocks};
use snowmint::{BlocksBuilder, Code, Error};

use crate::arguments::check;
use crate::error::{Outcome, boundary};
use crate::lifecycle;
use crate::minting::{self, Minting};

/// Small dense numbers from the counter `name` in `store`, fetched a block at a time.
///
/// `store` may also be the URL of nodes, or a list of stores that take turns.
///
/// The numbers may have gaps, and never repeat. Threads may share one, and a forked child fetches
/// blocks of its own.
#[pyclass(frozen, weakref, module = "snowmint")]
pub struct Blocks(Arc<snowmint::Blocks>);

#[pymethods]
impl Blocks {
    #[new]
    #[pyo3(
        signature = (store = None, name = None, **options),
        text_signature = "(store, name, **options)"
    )]
    fn new<'py>(
        py: Python<'py>,
        store: Option<Bound<'py, PyAny>>,
        name: Option<Bound<'py, PyAny>>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        boundary(py, || {
            let builder = read_options(options)?;
            let [store, name] = [store, name].map(|it| it.unwrap_or(py.None().into_bound(py)));
            lifecycle::prepare(py)?;
            let (stores, name) = (read_stores(&store)?, check(&name, blocks::name)?);
            let this = Self(Arc::new(blocks::start(builder, &stores, &name)?));
            this.0.block_on(py, |waiter| this.0.poll_open(waiter))?;
            Ok(this)
        })
    }

    /// The next number. Waits, without the GIL, if no block is in hand.
    fn next(&self, py: Python<'_>) -> PyResult<u64> {
        boundary(py, || self.0.mint(py))
    }

    /// The next number, or None where `next` would wait.
    fn try_next(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        boundary(py, || Ok(self.0.try_next_id()?))
    }

    /// Returns a coroutine that gives the next number, and waits without blocking the loop.
    fn next_async(this: Bound<'_, Self>) -> PyResult<Bound<'_, PyAny>> {
        let core = Arc::clone(&this.get().0);
        minting::coroutine(this.into_any(), core)
    }

    /// The next `count` numbers, at most 10,000,000.
    fn batch<'py>(&self, count: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        boundary(count.py(), || self.0.mint_list(count))
    }

    /// Overwrites a buffer of 64-bit integers, such as `array.array("q")`, with new numbers.
    fn fill(&self, buffer: &Bound<'_, PyAny>) -> PyResult<()> {
        boundary(buffer.py(), || self.0.mint_into(buffer))
    }

    /// Gives up the numbers in hand, which become a gap. Closing again does nothing.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        lifecycle::close_and_flush(py, || self.0.close())
    }

    fn __enter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) -> PyResult<()> {
        self.close(_exception.py())
    }

    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<u64> {
        self.next(py)
    }

    fn __reduce__(&self, py: Python<'_>) -> PyResult<()> {
        let message = "Blocks cannot be pickled or copied, because a copy would repeat its \
                       numbers; open the counter in each process";
        boundary(py, || Err(Error::new(Code::Unsupported, message).into()))
    }
}

fn read_stores(store: &Bound<'_, PyAny>) -> Outcome<Vec<String>> {
    // Not a set, whose order differs between processes.
    if store.is_instance_of::<PyList>() || store.is_instance_of::<PyTuple>() {
        return store.try_iter()?.map(|store| check(&store?, blocks::store)).collect();
    }
    Ok(vec![check(store, blocks::store)?])
}

fn read_options(options: Option<&Bound<'_, PyDict>>) -> Outcome<BlocksBuilder> {
    let mut builder = BlocksBuilder::default();
    for (name, value) in options.into_iter().flatten() {
        let name = name.str()?;
        let name = &*name.to_string_lossy();
        if !(value.is_none() && blocks::OPTIONS.contains(&name)) {
            check(&value, |value| blocks::set_option(&mut builder, name, value, Naming::Snake))?;
        }
    }
    Ok(builder)
}
