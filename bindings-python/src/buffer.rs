//! A caller's buffer of 64-bit integers, as `fill` writes it and `timestamps_ms` reads it.

use std::mem::MaybeUninit;

use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use pyo3::types::PyMemoryView;

use crate::arguments::type_name;
use crate::error::{Outcome, invalid_argument};

const NATIVE_ORDERS: &[u8] = if cfg!(target_endian = "little") { b"@=<" } else { b"@=>!" };

pub struct IdBuffer {
    buffer: PyUntypedBuffer,
    written: usize,
}

impl IdBuffer {
    pub fn of(object: &Bound<'_, PyAny>) -> Outcome<Self> {
        let refuse = |problem: &str| {
            invalid_argument(format!(
                "this {} {problem}; `fill` needs a writable, contiguous buffer of 64-bit \
                 integers in native byte order, such as array.array(\"q\", bytes(8 * n))",
                type_name(object)
            ))
        };
        let buffer = integers(object).map_err(|problem| refuse(&problem))?;
        if buffer.readonly() {
            Err(refuse("is read-only"))
        } else if !buffer.is_c_contiguous() {
            Err(refuse("is not contiguous"))
        } else {
            Ok(Self { buffer, written: 0 })
        }
    }

    pub fn capacity(&self) -> usize {
        self.buffer.item_count()
    }

    /// Writes `ids` after those written before, as far as they fit.
    pub fn extend(&mut self, ids: impl ExactSizeIterator<Item = u64>) {
        let (start, count) = (self.written, ids.len().min(self.capacity() - self.written));
        let items = self.buffer.buf_ptr().cast::<u64>();
        for (index, id) in (start..start + count).zip(ids) {
            // SAFETY: the buffer is writable and contiguous, has an 8-byte item at `index`, and
            // cannot move while we hold it. Python does not promise that it is aligned.
            unsafe { items.add(index).write_unaligned(id) };
        }
        self.written += count;
    }
}

/// IDs to read, with any distance between them.
pub struct Column(PyUntypedBuffer);

impl Column {
    pub fn of(object: &Bound<'_, PyAny>) -> Outcome<Self> {
        let refuse = |problem: &str| {
            invalid_argument(format!(
                "this {} {problem}; pass one column of 64-bit integers in native byte order, such \
                 as array.array(\"q\", ids), or a Series' .to_numpy() once its nulls are filled",
                type_name(object)
            ))
        };
        let buffer = integers(object).map_err(|problem| refuse(&problem))?;
        if buffer.dimensions() != 1 {
            Err(refuse(&format!("has {} dimensions", buffer.dimensions())))
        } else if buffer.suboffsets().is_some() {
            Err(refuse("holds pointers to its items"))
        } else {
            Ok(Self(buffer))
        }
    }

    pub fn len(&self) -> usize {
        self.0.item_count()
    }

    pub fn is_signed(&self) -> bool {
        self.0.format().to_bytes().last().is_some_and(u8::is_ascii_lowercase)
    }

    /// `copy` must be as long as the column.
    pub fn copy_to<'a>(&self, copy: &'a mut [MaybeUninit<u64>]) -> &'a mut [u64] {
        assert_eq!(copy.len(), self.len());
        let (first, stride) = (self.0.buf_ptr().cast::<u64>(), self.0.strides()[0]);
        for (index, item) in (0..).zip(&mut *copy) {
            // SAFETY: the buffer has an 8-byte item at each of these strides, and cannot move while
            // we hold it. Python does not promise that it is aligned.
            item.write(unsafe { first.byte_offset(index * stride).read_unaligned() });
        }
        // SAFETY: every item has just been written.
        unsafe { &mut *(std::ptr::from_mut(copy) as *mut [u64]) }
    }
}

/// The buffer of `object`, or what keeps it from being one of 64-bit integers.
fn integers(object: &Bound<'_, PyAny>) -> Result<PyUntypedBuffer, String> {
    // A memoryview supplies the strides that ctypes arrays leave out.
    let buffer = PyMemoryView::from(object)
        .and_then(|view| PyUntypedBuffer::get(&view))
        .map_err(|_| "is not an array buffer")?;
    let format = buffer.format();
    if format.to_bytes().ends_with(b"d") {
        Err(format!("has items of format {format:?}, which are floats and lose an ID's digits"))
    } else if buffer.item_size() != size_of::<u64>() || !is_integer(format.to_bytes()) {
        Err(format!("has items of format {format:?}"))
    } else {
        Ok(buffer)
    }
}

/// Reads a format of Python's `struct` module.
fn is_integer(format: &[u8]) -> bool {
    match format {
        [kind] => b"qQlLnN".contains(kind),
        [order, kind] => NATIVE_ORDERS.contains(order) && is_integer(&[*kind]),
        _ => false,
    }
}
