//! The calls that `Snowflake` and `Blocks` share, and how they wait.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyList;
use pyo3::{PyTraverseError, PyVisit};
use snowmint::binding::{self, Generator, Run};
use snowmint::{Pause, Poll, Waiter};

use crate::arguments::check;
use crate::buffer::IdBuffer;
use crate::error::{Outcome, boundary};
use crate::imports::NEXT_ASYNC;
use crate::objects::{self, Filling};

impl<G: Generator> Minting for G {}

pub trait Minting: Generator {
    #[inline(never)]
    fn mint(&self, py: Python<'_>) -> Outcome<u64> {
        self.block_on(py, |waiter| self.poll(1, waiter)).map(|run| run.first())
    }

    fn mint_list<'py>(&self, count: &Bound<'py, PyAny>) -> Outcome<Bound<'py, PyList>> {
        let (py, count) = (count.py(), check(count, binding::count)?);
        let mut list = Filling::new(py, count)?;
        self.mint_runs(py, count, |run| list.extend(run.map(|id| objects::int(py, id.into()))))?;
        Ok(list.finish())
    }

    fn mint_into(&self, buffer: &Bound<'_, PyAny>) -> Outcome<()> {
        let (py, mut buffer) = (buffer.py(), IdBuffer::of(buffer)?);
        self.mint_runs(py, buffer.capacity(), |run| {
            buffer.extend(run);
            Ok(())
        })
    }

    fn mint_runs(
        &self,
        py: Python<'_>,
        mut count: usize,
        mut take: impl FnMut(Run) -> PyResult<()>,
    ) -> Outcome<()> {
        let mut waiter = Waiter::new();
        while count > 0 {
            match self.poll(count, &mut waiter)? {
                Poll::Ready(run) => {
                    count -= run.len();
                    take(run)?;
                    py.check_signals()?;
                }
                Poll::Wait(pause) => self.wait_without_gil(py, pause)?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn block_on<T>(
        &self,
        py: Python<'_>,
        poll: impl Fn(&mut Waiter) -> snowmint::Result<Poll<T>>,
    ) -> Outcome<T> {
        let mut waiter = Waiter::new();
        loop {
            match poll(&mut waiter)? {
                Poll::Ready(value) => return Ok(value),
                Poll::Wait(pause) => self.wait_without_gil(py, pause)?,
            }
        }
    }

    #[cold]
    fn wait_without_gil(&self, py: Python<'_>, pause: Pause) -> PyResult<()> {
        py.detach(|| self.wait(pause));
        py.check_signals()
    }
}

/// The coroutine of `next_async`. `owner` is the Python object that holds `generator`.
pub fn coroutine<'py>(
    owner: Bound<'py, PyAny>,
    generator: Arc<dyn Generator>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = owner.py();
    let attempt = Attempt { generator, waiter: Waiter::new(), owner: owner.unbind() };
    boundary(py, || Ok(NEXT_ASYNC.call(py, (attempt,))?))
}

/// Each call gives the ID, or the seconds to sleep first.
#[pyclass(module = "snowmint._native")]
struct Attempt {
    generator: Arc<dyn Generator>,
    waiter: Waiter,
    /// Dropping the owner would close the generator.
    owner: Py<PyAny>,
}

#[derive(IntoPyObject)]
enum Progress {
    Id(u64),
    Sleep(f64),
}

#[pymethods]
impl Attempt {
    fn __call__(&mut self, py: Python<'_>) -> PyResult<Progress> {
        boundary(py, || {
            Ok(match self.generator.poll(1, &mut self.waiter)? {
                Poll::Ready(run) => Progress::Id(run.first()),
                Poll::Wait(pause) => Progress::Sleep(pause.duration().as_secs_f64()),
            })
        })
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.owner)
    }
}
