//! What every exported function shares: NULL checks, the panic guard and error reporting.

use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use snowmint::{Code, Error, Result, binding};

use crate::last_error;
use crate::status::{SNOWMINT_OK, Status};

/// Runs the body of an exported function.
#[inline]
pub(crate) fn boundary(body: impl FnOnce() -> Result<()>) -> Status {
    binding::guard(body).map_or_else(last_error::record, |()| SNOWMINT_OK)
}

/// As `boundary`, for a body that has more than one way to succeed.
#[inline]
pub(crate) fn boundary_with_status(body: impl FnOnce() -> Result<Status>) -> Status {
    binding::guard(body).unwrap_or_else(last_error::record)
}

#[cold]
pub(crate) fn invalid(message: String) -> Error {
    Error::new(Code::InvalidArgument, message)
}

#[cold]
pub(crate) fn null(name: &str) -> Error {
    invalid(format!("`{name}` is NULL, but is required; pass a valid pointer"))
}

/// Refuses a pointer that was NULL.
#[inline]
pub(crate) fn required<T>(name: &str, pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| null(name))
}

/// # Safety
/// `pointer` is NULL, or text that ends in NUL and stays unchanged for `'a`.
pub(crate) unsafe fn optional_text<'a>(
    name: &str,
    pointer: *const c_char,
) -> Result<Option<&'a str>> {
    if pointer.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(pointer) }.to_str();
    text.map(Some).map_err(|_| invalid(format!("`{name}` is not UTF-8; convert it first")))
}

/// # Safety
/// As for `optional_text`.
pub(crate) unsafe fn text<'a>(name: &str, pointer: *const c_char) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    required(name, unsafe { optional_text(name, pointer)? })
}

/// An output array, zeroed because a slice may not hold uninitialised memory.
///
/// # Safety
/// `pointer` is NULL or has room for `count` items, and zero bytes are a valid `T`.
#[inline]
pub(crate) unsafe fn buffer<'a, T>(
    name: &str,
    pointer: *mut T,
    count: usize,
) -> Result<&'a mut [T]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(name, pointer, count)?;
    // SAFETY: the caller's promise.
    unsafe {
        ptr::write_bytes(pointer, 0, count);
        Ok(slice::from_raw_parts_mut(pointer, count))
    }
}

/// A copy of the array `source` in the output array, which may overlap it.
///
/// # Safety
/// Each pointer is NULL or has room for `count` items.
pub(crate) unsafe fn copied<'a, T: Copy>(
    (name, source): (&str, *const T),
    out: *mut T,
    count: usize,
) -> Result<&'a mut [T]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(name, source, count)?;
    check_array("out", out, count)?;
    // SAFETY: the caller's promise.
    unsafe {
        ptr::copy(source, out, count);
        Ok(slice::from_raw_parts_mut(out, count))
    }
}

/// Writes `text` and its NUL, or nothing if they do not fit.
///
/// # Safety
/// `out` is NULL or has room for `capacity` bytes.
pub(crate) unsafe fn write_text(text: &str, out: *mut c_char, capacity: usize) -> Result<()> {
    let needed = text.len() + 1;
    if capacity < needed {
        return Err(invalid(format!(
            "`capacity` is {capacity}, but the text needs {needed} bytes; pass a larger buffer"
        )));
    }
    // SAFETY: the caller's promise. The zeroed last byte is the NUL.
    let out = unsafe { buffer("out", out.cast::<u8>(), needed)? };
    out[..text.len()].copy_from_slice(text.as_bytes());
    Ok(())
}

/// # Safety
/// `pointer` is NULL, or has `size` items that stay unchanged for `'a`.
pub(crate) unsafe fn items<'a, T>(name: &str, pointer: *const T, size: usize) -> Result<&'a [T]> {
    if size == 0 {
        return Ok(&[]);
    }
    check_array(name, pointer, size)?;
    // SAFETY: the caller's promise.
    Ok(unsafe { slice::from_raw_parts(pointer, size) })
}

/// # Safety
/// As for `items`.
pub(crate) unsafe fn bytes<'a>(name: &str, pointer: *const u8, size: usize) -> Result<&'a [u8]> {
    // SAFETY: the caller's promise.
    unsafe { items(name, pointer, size) }
}

#[inline]
fn check_array<T>(name: &str, pointer: *const T, count: usize) -> Result<()> {
    if pointer.is_null() {
        return Err(null(name));
    }
    if std::alloc::Layout::array::<T>(count).is_err() {
        return Err(invalid(format!(
            "`{name}` cannot have room for {count} items; was the number negative?"
        )));
    }
    Ok(())
}

/// Gives C a new handle, or NULL if `create` fails.
pub(crate) fn new_handle<T>(
    out: Option<&mut std::mem::MaybeUninit<*mut T>>,
    create: impl FnOnce() -> Result<T>,
) -> Result<()> {
    let out = required("out", out)?.write(ptr::null_mut());
    *out = Box::into_raw(Box::new(create()?));
    Ok(())
}

/// # Safety
/// `handle` is NULL, or came from `new_handle` and is never used again.
pub(crate) unsafe fn free_handle<T>(handle: *mut T) {
    boundary(|| {
        if !handle.is_null() {
            // SAFETY: the caller's promise.
            drop(unsafe { Box::from_raw(handle) });
        }
        Ok(())
    });
}
