//! The `Snowflake` class.

use std::ops::Deref;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use snowmint::binding::{self, Generator, InShard, Naming};
use snowmint::{Builder, Code, Error};

use crate::arguments::{check, check_id, whole};
use crate::callback::{Callback, PythonClock};
use crate::error::{Outcome, boundary};
use crate::imports::{STATS, record};
use crate::layout::{Layout, decode_with};
use crate::leaser::{LeaserOwner, PythonLeaser};
use crate::minting::{self, Minting};
use crate::{lifecycle, objects};

/// A generator of strictly increasing 64-bit IDs, on a worker number from `leaser`.
///
/// `leaser` is a string such as "local", or an object that implements `Leaser`. Threads may
/// share one generator, and a forked child leases a worker of its own.
#[pyclass(frozen, weakref, module = "snowmint")]
pub struct Snowflake {
    core: Arc<snowmint::Snowflake>,
    leaser: Option<LeaserOwner>,
    clock: Option<Callback>,
    finalizer: Option<Py<PyAny>>,
}

#[pymethods]
impl Snowflake {
    #[new]
    #[pyo3(signature = (leaser = None, **options), text_signature = "(leaser, **options)")]
    fn new(
        py: Python<'_>,
        leaser: Option<Bound<'_, PyAny>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        boundary(py, || {
            let (builder, clock) = read_options(options)?;
            lifecycle::prepare(py)?;
            let (core, leaser) =
                start(builder, &leaser.unwrap_or_else(|| py.None().into_bound(py)))?;
            // From here on, an error drops the generator, which closes it.
            let mut ids = Self { core: Arc::new(core), leaser, clock, finalizer: None };
            lifecycle::close_at_exit(py, &ids.core);
            if ids.leaser.is_some() || ids.clock.is_some() {
                ids.finalizer = Some(lifecycle::finalizer(py, &ids.core)?);
            }
            // A boundary of its own, because a leaser's exception goes with the generator.
            boundary(py, || ids.core.block_on(py, |waiter| ids.core.poll_open(waiter)))?;
            Ok(ids)
        })
    }

    /// Mints one ID. Waits, without the GIL, for the next tick or for a lease.
    #[inline(always)]
    fn next<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        boundary(py, || Ok(objects::int(py, self.next_id(py)?.into())?))
    }

    /// Mints one ID as decimal text, which survives JSON.
    fn next_str<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        boundary(py, || Ok(objects::decimal_text(py, self.next_id(py)?)?))
    }

    /// Mints one ID, or returns None where `next` would wait.
    fn try_next(&self, py: Python<'_>) -> PyResult<Option<u64>> {
        boundary(py, || Ok(self.core.try_next_id()?.map(u64::from)))
    }

    /// Returns a coroutine that mints one ID, and waits without blocking the loop.
    fn next_async(this: Bound<'_, Self>) -> PyResult<Bound<'_, PyAny>> {
        let core = Arc::clone(&this.get().core);
        minting::coroutine(this.into_any(), core)
    }

    /// Mints `count` IDs, at most 10,000,000.
    fn batch<'py>(&self, count: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        boundary(count.py(), || self.core.mint_list(count))
    }

    /// Overwrites a buffer of 64-bit integers, such as `array.array("q")`, with new IDs.
    fn fill(&self, buffer: &Bound<'_, PyAny>) -> PyResult<()> {
        boundary(buffer.py(), || self.core.mint_into(buffer))
    }

    /// As `next`, with `shard` in the ID's lowest bits. The layout must have a shard.
    fn next_in_shard<'py>(&self, shard: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = shard.py();
        boundary(py, || Ok(objects::int(py, in_shard(&*self.core, shard)?.mint(py)?.into())?))
    }

    /// As `try_next`, in `shard`.
    fn try_next_in_shard(&self, shard: &Bound<'_, PyAny>) -> PyResult<Option<u64>> {
        boundary(shard.py(), || {
            Ok(self.core.try_next_in_shard(whole("shard", shard)?)?.map(u64::from))
        })
    }

    /// As `next_async`, in `shard`.
    fn next_in_shard_async<'py>(
        this: Bound<'py, Self>,
        shard: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let core = boundary(shard.py(), || in_shard(Arc::clone(&this.get().core), shard))?;
        minting::coroutine(this.into_any(), Arc::new(core))
    }

    /// As `batch`, with every ID in `shard`.
    fn batch_in_shard<'py>(
        &self,
        shard: &Bound<'py, PyAny>,
        count: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyList>> {
        boundary(shard.py(), || in_shard(&*self.core, shard)?.mint_list(count))
    }

    /// As `fill`, with every ID in `shard`.
    fn fill_in_shard(&self, shard: &Bound<'_, PyAny>, buffer: &Bound<'_, PyAny>) -> PyResult<()> {
        boundary(shard.py(), || in_shard(&*self.core, shard)?.mint_into(buffer))
    }

    /// As `snowmint.decode`, with this generator's layout.
    fn decode<'py>(&self, id: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        boundary(id.py(), || decode_with(id, &self.core.layout()))
    }

    /// The layout of this generator's IDs.
    #[getter]
    fn layout(&self) -> Layout {
        Layout(self.core.layout())
    }

    /// A snapshot of the generator's health and counters.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        boundary(py, || {
            let stats = self.core.stats();
            Ok(record!(STATS, py, {
                leaser: stats.leaser,
                worker: stats.worker,
                healthy: stats.healthy,
                ids: stats.ids,
                sequence_waits: stats.sequence_waits,
                clock_steps: stats.clock_steps,
                clock_errors: stats.clock_errors,
                renewals: stats.renewals,
                renewal_failures: stats.renewal_failures,
                lease_remaining_ms: stats.lease_remaining_ms,
                layout_remaining_ms: stats.layout_remaining_ms,
                ahead_ms: stats.ahead_ms,
            })?)
        })
    }

    /// Stops minting and releases the lease. Closing again does nothing.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        lifecycle::close_and_flush(py, || self.core.close())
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

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.next(py)
    }

    fn __reduce__(&self, py: Python<'_>) -> PyResult<()> {
        let message = "a Snowflake cannot be pickled or copied, because a copy would repeat its \
                       IDs; open one in each process";
        boundary(py, || Err(Error::new(Code::Unsupported, message).into()))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.leaser.iter().try_for_each(|leaser| leaser.traverse(&visit))?;
        self.clock.iter().try_for_each(|clock| clock.traverse(&visit))?;
        visit.call(&self.finalizer)
    }
}

impl Snowflake {
    #[inline(always)]
    fn next_id(&self, py: Python<'_>) -> Outcome<u64> {
        binding::next_in_tick(&self.core).map_or_else(|| self.core.mint(py), Ok)
    }
}

impl Drop for Snowflake {
    fn drop(&mut self) {
        // SAFETY: only `new` and Python's deallocator drop this, and both are attached.
        // `Python::attach` would refuse once the interpreter is finalizing.
        lifecycle::close(unsafe { Python::assume_attached() }, &self.core);
    }
}

fn in_shard<Ids: Deref<Target = snowmint::Snowflake>>(
    ids: Ids,
    shard: &Bound<'_, PyAny>,
) -> Outcome<InShard<Ids>> {
    Ok(InShard::new(ids, whole("shard", shard)?)?)
}

fn read_options(options: Option<&Bound<'_, PyDict>>) -> Outcome<(Builder, Option<Callback>)> {
    let mut builder = Builder::default();
    let mut callback = None;
    for (name, value) in options.into_iter().flatten() {
        let name = name.str()?;
        match (&*name.to_string_lossy(), value.cast::<Layout>()) {
            (name, _) if value.is_none() && binding::OPTIONS.contains(&name) => {}
            ("layout", Ok(layout)) => builder = builder.layout(layout.get().0),
            ("after_id", _) => builder = builder.after_id(check_id(&value, binding::snowflake_id)?),
            ("clock", _) => {
                let (clock, owner) = PythonClock::new(&value)?;
                (builder, callback) = (builder.clock(clock), Some(owner));
            }
            (name, _) => {
                check(&value, |value| {
                    binding::set_option(&mut builder, name, value, Naming::Snake)
                })?;
            }
        }
    }
    Ok((builder, callback))
}

fn start(
    builder: Builder,
    leaser: &Bound<'_, PyAny>,
) -> Outcome<(snowmint::Snowflake, Option<LeaserOwner>)> {
    if let Ok(text) = leaser.cast::<PyString>() {
        return Ok((binding::start(builder, &*text.to_string_lossy())?, None));
    }
    let (leaser, owner) = PythonLeaser::new(leaser)?;
    Ok((binding::start(builder, leaser)?, Some(owner)))
}
