//! A caller's column of times, read a part at a time, so that no copy of the whole is made.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};
use snowmint::Timestamp;
use snowmint::binding::backfill::at_index;
use snowmint::binding::{self, Value};

use crate::arguments::timestamp;
use crate::error::{Failure, Outcome, invalid_argument};
use crate::imports::{COLUMN_OF_TIMES, FROM_NUMPY_OR_PANDAS};
use crate::reentry::call;

/// Small enough for the processor's cache, and for a prompt answer to Ctrl-C.
const PART_ROWS: usize = 1 << 15;

/// NumPy's `NaT`.
const NOT_A_TIME: i64 = i64::MIN;

pub struct Times<'py> {
    pub length: usize,
    read: Bound<'py, PyAny>,
}

impl<'py> Times<'py> {
    pub fn of(column: &Bound<'py, PyAny>) -> PyResult<Self> {
        let (length, read) = COLUMN_OF_TIMES.call(column.py(), (column,))?.extract()?;
        Ok(Self { length, read })
    }

    /// Gives `visit` each part, with the index at which it starts.
    pub fn each_part(
        &self,
        mut visit: impl FnMut(usize, &[Timestamp]) -> Outcome<()>,
    ) -> Outcome<()> {
        for start in (0..self.length).step_by(PART_ROWS) {
            let indexes = start..self.length.min(start + PART_ROWS);
            let times = self.part(indexes.clone())?;
            if times.len() != indexes.len() {
                return Err(invalid_argument(
                    "the column of times changed its length; leave it alone until `fill` returns",
                ));
            }
            visit(start, &times)?;
            self.read.py().check_signals()?;
        }
        Ok(())
    }

    fn part(&self, Range { start, end }: Range<usize>) -> Outcome<Vec<Timestamp>> {
        let (form, items): (String, Bound<'_, PyAny>) =
            call(&self.read, (start, end))?.extract()?;
        let Ok(bytes) = items.cast::<PyBytes>() else {
            let objects = items.cast::<PyList>().map_err(PyErr::from)?;
            return indexed(start, objects.iter().map(|object| time(&object)));
        };
        let words = bytes.as_bytes().as_chunks().0.iter().copied();
        let number = |unix_ms: i128| Ok(binding::timestamp(Value::Integer(unix_ms))?);
        match form.as_str() {
            "signed" => indexed(start, words.map(|it| number(i64::from_ne_bytes(it).into()))),
            "unsigned" => indexed(start, words.map(|it| number(u64::from_ne_bytes(it).into()))),
            _ => indexed(start, words.map(|it| datetime64(i64::from_ne_bytes(it)))),
        }
    }
}

/// Reads a time as other calls do, and also NumPy's.
pub fn time(object: &Bound<'_, PyAny>) -> Outcome<Timestamp> {
    let object = FROM_NUMPY_OR_PANDAS.call(object.py(), (object,))?;
    if object.is_none() { Err(missing()) } else { timestamp(&object) }
}

fn datetime64(unix_ms: i64) -> Outcome<Timestamp> {
    if unix_ms == NOT_A_TIME { Err(missing()) } else { Ok(binding::instant(unix_ms.into())?) }
}

#[cold]
fn missing() -> Failure {
    invalid_argument("the time is missing (None, NaT or NaN); give the row a time, or leave it out")
}

fn indexed(
    start: usize,
    times: impl ExactSizeIterator<Item = Outcome<Timestamp>>,
) -> Outcome<Vec<Timestamp>> {
    let mut part = Vec::with_capacity(times.len());
    for (index, time) in (start..).zip(times) {
        part.push(time.map_err(|failure| match failure {
            Failure::Core(error) => at_index(index, &error).into(),
            raised => raised,
        })?);
    }
    Ok(part)
}
