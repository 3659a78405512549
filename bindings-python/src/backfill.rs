//! The `Backfill` class.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use snowmint::binding::{self, backfill};
use snowmint::{BackfillBuilder, Code, Error, Poll, Waiter};

use crate::arguments::check;
use crate::buffer::IdBuffer;
use crate::error::{Outcome, boundary};
use crate::layout::Layout;
use crate::lifecycle;
use crate::times::{self, Times};

/// Gives existing rows IDs that hold their own times, in any order.
///
/// It claims a worker that the pool in `leaser` has never leased, and with it that worker's whole
/// past. No other backfill can claim that worker again, so use one for many rows. Threads may share
/// it, and a forked child claims a worker of its own.
#[pyclass(frozen, weakref, module = "snowmint")]
pub struct Backfill(snowmint::Backfill);

#[pymethods]
impl Backfill {
    #[new]
    #[pyo3(signature = (leaser = None, **options), text_signature = "(leaser, **options)")]
    fn new(
        py: Python<'_>,
        leaser: Option<Bound<'_, PyAny>>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        boundary(py, || {
            let builder = read_options(options)?;
            lifecycle::prepare(py)?;
            let leaser = leaser.unwrap_or_else(|| py.None().into_bound(py));
            let this = Self(check(&leaser, |leaser| backfill::start(builder, leaser))?);
            this.block_on(py, backfill::poll_open)?;
            Ok(this)
        })
    }

    /// A new ID for `time`. If that tick is full, the ID has the next tick with room.
    fn at(&self, time: &Bound<'_, PyAny>) -> PyResult<u64> {
        boundary(time.py(), || self.mint(None, time))
    }

    /// As `at`, for a layout that has a shard.
    fn at_in_shard(&self, shard: &Bound<'_, PyAny>, time: &Bound<'_, PyAny>) -> PyResult<u64> {
        boundary(time.py(), || self.mint(Some(read_shard(shard)?), time))
    }

    /// Writes a new ID for each time to `out`, a buffer of as many 64-bit integers.
    ///
    /// `times_ms` is a buffer of Unix milliseconds, a list of times, or a NumPy or pandas column.
    /// A `datetime64` counts as UTC. All the times are checked before any ID is written.
    fn fill(&self, times_ms: &Bound<'_, PyAny>, out: &Bound<'_, PyAny>) -> PyResult<()> {
        boundary(out.py(), || self.mint_into(None, times_ms, out))
    }

    /// As `fill`, with every ID in `shard`.
    fn fill_in_shard(
        &self,
        shard: &Bound<'_, PyAny>,
        times_ms: &Bound<'_, PyAny>,
        out: &Bound<'_, PyAny>,
    ) -> PyResult<()> {
        boundary(out.py(), || self.mint_into(Some(read_shard(shard)?), times_ms, out))
    }

    /// The layout of this backfill's IDs.
    #[getter]
    fn layout(&self) -> Layout {
        Layout(self.0.layout())
    }

    /// The worker that this process has claimed, or None.
    #[getter]
    fn worker(&self) -> Option<u64> {
        self.0.worker()
    }

    /// Stops minting and frees the memory. Closing again does nothing.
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

    fn __reduce__(&self, py: Python<'_>) -> PyResult<()> {
        let message = "a Backfill cannot be pickled or copied, because a copy would repeat its \
                       IDs; open one in each process";
        boundary(py, || Err(Error::new(Code::Unsupported, message).into()))
    }
}

impl Backfill {
    fn mint(&self, shard: Option<u64>, time: &Bound<'_, PyAny>) -> Outcome<u64> {
        let (py, time) = (time.py(), times::time(time)?);
        self.block_on(py, backfill::poll_claim)?;
        Ok(backfill::at(&self.0, shard, time)?.into())
    }

    fn mint_into(
        &self,
        shard: Option<u64>,
        times: &Bound<'_, PyAny>,
        out: &Bound<'_, PyAny>,
    ) -> Outcome<()> {
        let (py, times, mut out) = (out.py(), Times::of(times)?, IdBuffer::of(out)?);
        backfill::check_column(&self.0, shard, times.length, out.capacity())?;
        self.block_on(py, backfill::poll_claim)?;
        times.each_part(|start, times| Ok(backfill::check_part(&self.0, start, times)?))?;
        times.each_part(|start, times| {
            let ids = py.detach(|| backfill::fill_part(&self.0, shard, start, times))?;
            out.extend(ids.into_iter());
            Ok(())
        })
    }

    /// Waits for the claim without the GIL, and so that Ctrl-C can end the wait.
    fn block_on(
        &self,
        py: Python<'_>,
        poll: fn(&snowmint::Backfill, &mut Waiter) -> snowmint::Result<Poll<()>>,
    ) -> Outcome<()> {
        let mut waiter = Waiter::new();
        while let Poll::Wait(pause) = poll(&self.0, &mut waiter)? {
            py.detach(|| backfill::wait(&self.0, pause));
            py.check_signals()?;
        }
        Ok(())
    }
}

fn read_shard(shard: &Bound<'_, PyAny>) -> Outcome<u64> {
    check(shard, |shard| binding::whole("the shard", shard))
}

fn read_options(options: Option<&Bound<'_, PyDict>>) -> Outcome<BackfillBuilder> {
    let mut builder = BackfillBuilder::default();
    for (name, value) in options.into_iter().flatten() {
        let name = name.str()?;
        match (&*name.to_string_lossy(), value.cast::<Layout>()) {
            (name, _) if value.is_none() && backfill::OPTIONS.contains(&name) => {}
            ("layout", Ok(layout)) => builder = builder.layout(layout.get().0),
            (name, _) => check(&value, |value| backfill::set_option(&mut builder, name, value))?,
        }
    }
    Ok(builder)
}
