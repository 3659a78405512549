//! A caller's buffer of 64-bit integers, as `fill` writes it.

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
        // A memoryview supplies the strides that ctypes arrays leave out.
        let buffer = PyMemoryView::from(object)
            .and_then(|view| PyUntypedBuffer::get(&view))
            .map_err(|_| refuse("is not an array buffer"))?;
        if buffer.item_size() != size_of::<u64>() || !is_integer(buffer.format().to_bytes()) {
            Err(refuse(&format!("has items of format {:?}", buffer.format())))
        } else if buffer.readonly() {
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

/// Reads a format of Python's `struct` module.
fn is_integer(format: &[u8]) -> bool {
    match format {
        [kind] => b"qQlLnN".contains(kind),
        [order, kind] => NATIVE_ORDERS.contains(order) && is_integer(&[*kind]),
        _ => false,
    }
}
