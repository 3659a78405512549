//! The calls that `Snowflake` and `Blocks` share, and how they wait.

use pyo3::prelude::*;
use pyo3::types::PyList;
use pyo3::{PyTraverseError, PyVisit};
use snowmint::host::{self, Pause, Poll, Run};

use crate::arguments::check;
use crate::blocks::Blocks;
use crate::buffer::IdBuffer;
use crate::error::{Outcome, boundary};
use crate::imports::NEXT_ASYNC;
use crate::objects::{self, Filling};
use crate::snowflake::Snowflake;

pub trait Minting: Sync {
    /// The state of one call between its polls.
    type Waiter;

    fn waiter() -> Self::Waiter;

    fn poll(&self, want: usize, waiter: &mut Self::Waiter) -> snowmint::Result<Poll<Run>>;

    /// Blocks, so it is called without the GIL.
    fn sleep(&self, pause: Pause);

    #[inline(never)]
    fn mint(&self, py: Python<'_>) -> Outcome<u64> {
        self.block_on(py, |waiter| self.poll(1, waiter)).map(|run| run.first())
    }

    fn mint_list<'py>(&self, count: &Bound<'py, PyAny>) -> Outcome<Bound<'py, PyList>> {
        let (py, count) = (count.py(), check(count, host::count)?);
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
        let mut waiter = Self::waiter();
        while count > 0 {
            match self.poll(count, &mut waiter)? {
                Poll::Ready(run) => {
                    count -= run.len();
                    take(run)?;
                    py.check_signals()?;
                }
                Poll::Wait(pause) => self.wait(py, pause)?,
                Poll::Drive => never_hosted(),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn block_on<T>(
        &self,
        py: Python<'_>,
        poll: impl Fn(&mut Self::Waiter) -> snowmint::Result<Poll<T>>,
    ) -> Outcome<T> {
        let mut waiter = Self::waiter();
        loop {
            match poll(&mut waiter)? {
                Poll::Ready(value) => return Ok(value),
                Poll::Wait(pause) => self.wait(py, pause)?,
                Poll::Drive => never_hosted(),
            }
        }
    }

    #[cold]
    fn wait(&self, py: Python<'_>, pause: Pause) -> PyResult<()> {
        py.detach(|| self.sleep(pause));
        py.check_signals()
    }
}

#[cold]
fn never_hosted() -> ! {
    unreachable!("Python's generators reach their store on the core's own thread")
}

/// One `next_async`, between its polls.
pub enum Pending {
    Snowflake(Py<Snowflake>, host::Waiter),
    Blocks(Py<Blocks>, host::blocks::Waiter),
}

impl Pending {
    pub fn into_coroutine(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        boundary(py, || Ok(NEXT_ASYNC.call(py, (Attempt(self),))?))
    }
}

/// Each call gives the ID, or the seconds to sleep first.
#[pyclass(module = "snowmint._native")]
struct Attempt(Pending);

#[derive(IntoPyObject)]
enum Progress {
    Id(u64),
    Sleep(f64),
}

#[pymethods]
impl Attempt {
    fn __call__(&mut self, py: Python<'_>) -> PyResult<Progress> {
        boundary(py, || {
            let poll = match &mut self.0 {
                Pending::Snowflake(ids, waiter) => ids.get().poll(1, waiter),
                Pending::Blocks(blocks, waiter) => blocks.get().poll(1, waiter),
            };
            match poll? {
                Poll::Ready(run) => Ok(Progress::Id(run.first())),
                Poll::Wait(pause) => Ok(Progress::Sleep(pause.duration().as_secs_f64())),
                Poll::Drive => never_hosted(),
            }
        })
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        match &self.0 {
            Pending::Snowflake(ids, _) => visit.call(ids),
            Pending::Blocks(blocks, _) => visit.call(blocks),
        }
    }
}
