//! Structs that begin with their size, so that programs and libraries of different ages agree.

use std::mem::MaybeUninit;
use std::{ptr, slice};

use snowmint::{Code, Error, Result};

use crate::boundary::{invalid, null};

const WORD: usize = size_of::<usize>();
/// Beyond any struct that there will be, so that most uninitialised sizes are caught.
const MAX_SIZE: usize = 4096;

/// # Safety
/// The type is `repr(C)`, begins with `size: usize`, and is valid when any run of its last words
/// is zero. Its last field, and each that is added, fills whole words: a field must not hide in an
/// older program's padding, and an older library must not take an input's padding for a field.
pub(crate) unsafe trait Growable: Copy {}

/// # Safety
/// `pointer` is NULL or points to at least the field `size`.
unsafe fn declared_size<T: Growable>(name: &str, pointer: *const T) -> Result<usize> {
    if pointer.is_null() {
        return Err(null(name));
    }
    // SAFETY: the caller's promise.
    let size = unsafe { pointer.cast::<usize>().read() };
    if !(WORD..=MAX_SIZE).contains(&size) || !size.is_multiple_of(WORD) {
        return Err(invalid(format!("`{name}->size` is {size}; set it to the struct's sizeof")));
    }
    Ok(size)
}

/// Copies the caller's struct. Fields that it lacks are zero.
///
/// # Safety
/// `pointer` is NULL or points to as many bytes as its `size` says.
pub(crate) unsafe fn read<T: Growable>(name: &str, pointer: *const T) -> Result<T> {
    // SAFETY: the caller's promise.
    let size = unsafe { declared_size(name, pointer)? };
    let (bytes, known) = (pointer.cast::<u8>(), size.min(size_of::<T>()));
    // SAFETY: the slice lies within `size`.
    let newer_fields = unsafe { slice::from_raw_parts(bytes.add(known), size - known) };
    if newer_fields.iter().any(|&byte| byte != 0) {
        let version = env!("CARGO_PKG_VERSION");
        return Err(Error::new(
            Code::Unsupported,
            format!("`{name}` sets a field that libsnowmint {version} lacks; upgrade the library"),
        ));
    }
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: both sides have `known` bytes, and `Growable` lets the rest be zero.
    unsafe {
        ptr::copy_nonoverlapping(bytes, value.as_mut_ptr().cast(), known);
        Ok(value.assume_init())
    }
}

/// Fills as much of the caller's struct as it has, all but `size`.
///
/// # Safety
/// `pointer` is NULL or points to as many writable bytes as its `size` says.
pub(crate) unsafe fn write<T: Growable>(name: &str, pointer: *mut T, value: T) -> Result<()> {
    // SAFETY: the caller's promise.
    let size = unsafe { declared_size(name, pointer)? };
    let (bytes, known) = (pointer.cast::<u8>(), size.min(size_of::<T>()));
    // SAFETY: `WORD <= known <= size`, and `value` has at least `known` bytes.
    unsafe {
        let fields = (&raw const value).cast::<u8>().add(WORD);
        ptr::copy_nonoverlapping(fields, bytes.add(WORD), known - WORD);
        ptr::write_bytes(bytes.add(known), 0, size - known);
    }
    Ok(())
}
