//! Turns Python arguments into the core's values. The core judges them.

use pyo3::buffer::PyBuffer;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyFloat, PyMemoryView, PyString, PyType};
use snowmint::Timestamp;
use snowmint::binding::{self, Value};

use crate::error::Outcome;
use crate::imports::FROM_DATE;
use crate::objects::is_uuid;
use crate::reentry::call;

pub fn type_name(object: &Bound<'_, PyAny>) -> String {
    object.get_type().name().map_or_else(|_| "object".to_owned(), |name| name.to_string())
}

/// Shows `object` to one of the core's checks.
pub fn check<T>(
    object: &Bound<'_, PyAny>,
    rule: impl FnOnce(Value<'_>) -> snowmint::Result<T>,
) -> Outcome<T> {
    Ok(if let Ok(flag) = object.cast::<PyBool>() {
        rule(Value::Bool(flag.is_true()))
    } else if let Ok(text) = object.cast::<PyString>() {
        rule(Value::Text(&text.to_string_lossy()))
    } else if let Ok(number) = object.cast::<PyFloat>() {
        rule(Value::Number(number.value()))
    } else if let Some(integer) = integer(object) {
        rule(Value::Integer(integer))
    } else {
        rule(Value::Other(&type_name(object)))
    }?)
}

/// Like [`check`], where an ID may also be its bytes, or a `uuid.UUID`.
pub fn check_id<'py, T>(
    object: &Bound<'py, PyAny>,
    rule: impl FnOnce(Value<'_>) -> snowmint::Result<T>,
) -> Outcome<T> {
    let convert = |class: Bound<'py, PyType>| call(&class, (object,));
    if has_index(object) || object.is_instance_of::<PyString>() {
        check(object, rule)
    } else if holds_bytes(object)? {
        let bytes = convert(object.py().get_type::<PyBytes>())?;
        Ok(rule(Value::Bytes(bytes.cast::<PyBytes>().map_err(PyErr::from)?.as_bytes()))?)
    } else if is_uuid(object)? {
        check(&convert(object.py().get_type::<PyString>())?, rule)
    } else {
        check(object, rule)
    }
}

/// Not a view of wider items, whose bytes are in the machine's order.
fn holds_bytes(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(object.is_instance_of::<PyBytes>()
        || object.is_instance_of::<PyByteArray>()
        || object.is_instance_of::<PyMemoryView>() && object.getattr("itemsize")?.eq(1)?)
}

/// Reads a cipher's key or tweak.
pub fn key_bytes(object: &Bound<'_, PyAny>) -> Outcome<Vec<u8>> {
    match PyBuffer::get(object) {
        Ok(buffer) => Ok(buffer.to_vec(object.py())?),
        Err(_) => check(object, |value| Err(binding::not_a_key(value))),
    }
}

/// Reads a whole number that is not negative. `name` is for the message.
pub fn whole(name: &str, object: &Bound<'_, PyAny>) -> Outcome<u64> {
    check(object, |value| binding::whole(name, value))
}

/// Reads Unix milliseconds, text, a `datetime` or a `date`.
pub fn timestamp(object: &Bound<'_, PyAny>) -> Outcome<Timestamp> {
    if has_index(object) {
        return check(object, binding::timestamp);
    }
    let converted = FROM_DATE.call(object.py(), (object,))?;
    match integer(&converted) {
        Some(unix_ms) => Ok(binding::instant(unix_ms)?),
        None => check(&converted, binding::timestamp),
    }
}

fn has_index(object: &Bound<'_, PyAny>) -> bool {
    // SAFETY: the pointer is to a live object, and the thread is attached.
    unsafe { ffi::PyIndex_Check(object.as_ptr()) != 0 }
}

/// Reads whatever Python takes as an integer, NumPy's included. A huge one saturates.
fn integer(object: &Bound<'_, PyAny>) -> Option<i128> {
    if let Ok(small) = has_index(object).then(|| object.extract::<i64>())? {
        return Some(small.into());
    }
    let large = object.call_method0("__index__").ok()?;
    large.extract().ok().or_else(|| Some(if large.lt(0).ok()? { i128::MIN } else { i128::MAX }))
}
