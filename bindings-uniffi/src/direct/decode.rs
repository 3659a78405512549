//! Takes IDs apart. After a failure, the UniFFI function has the error.

use std::ffi::CStr;

use jni_sys::{JNIEnv, jbyteArray, jclass, jint, jlongArray, jstring};
use snowmint::binding::{self, Value};
use snowmint::{Decoded, Fields, Id, Layout};

use super::uuids::halves;
use super::{Longs, at, deliver};
use crate::values::{integer, signed};

/// The time of `id`, or -1 on failure.
pub unsafe extern "system" fn timestamp_ms(_: *mut JNIEnv, _: jclass, layout: i64, id: i64) -> i64 {
    // SAFETY: the module's contract.
    let layout = unsafe { at::<Layout>(layout) };
    let time = || Ok(signed(layout.decode(binding::snowflake_id(integer(id))?)?.timestamp_ms));
    binding::guard(time).unwrap_or(-1)
}

/// One more field of an ID that has been decoded, or -1 if it lacks that. Several such calls cost
/// less than one that writes to an array. The indices are those of `Decoder.kt`.
pub unsafe extern "system" fn field(
    _: *mut JNIEnv,
    _: jclass,
    layout: i64,
    id: u64,
    index: jint,
) -> i64 {
    // SAFETY: the module's contract.
    let layout = unsafe { at::<Layout>(layout) };
    let field = || {
        let Fields { worker, sequence, datacenter, machine, shard, .. } = layout.decode(id)?;
        Ok([Some(worker), Some(sequence), datacenter, machine, shard][index as usize].map(signed))
    };
    binding::guard(field).ok().flatten().unwrap_or(-1)
}

pub unsafe extern "system" fn text(
    env: *mut JNIEnv,
    _: jclass,
    layout: i64,
    id: jstring,
    length: jint,
    out: jlongArray,
) -> bool {
    // The JVM writes up to three bytes for each character, and may add a NUL.
    let room = length as usize * 3 + 1;
    let (mut short, mut long) = ([0; 128], Vec::new());
    let buffer = if room <= short.len() {
        &mut short[..]
    } else {
        long.resize(room, 0);
        &mut long[..]
    };
    // SAFETY: the module's contract, and the buffer has that room.
    unsafe { ((**env).v1_2.GetStringUTFRegion)(env, id, 0, length, buffer.as_mut_ptr().cast()) };
    // The JVM's encoding departs from UTF-8 only for characters that no ID has.
    let Ok(Ok(id)) = CStr::from_bytes_until_nul(buffer).map(CStr::to_str) else { return false };
    // SAFETY: the module's contract.
    unsafe { decode(env, layout, Value::Text(id), out) }
}

pub unsafe extern "system" fn bytes(
    env: *mut JNIEnv,
    _: jclass,
    layout: i64,
    id: jbyteArray,
    length: jint,
    out: jlongArray,
) -> bool {
    let mut buffer = [0_u8; size_of::<u128>()];
    let Some(buffer) = buffer.get_mut(..length as usize) else { return false };
    // SAFETY: the module's contract, and the buffer has `length` bytes.
    unsafe {
        ((**env).v1_1.GetByteArrayRegion)(env, id, 0, length, buffer.as_mut_ptr().cast());
        decode(env, layout, Value::Bytes(buffer), out)
    }
}

pub unsafe extern "system" fn replace_by_timestamps(
    env: *mut JNIEnv,
    _: jclass,
    layout: i64,
    column: jlongArray,
) -> bool {
    // SAFETY: the module's contract.
    let (layout, column) = unsafe { (at(layout), Longs::new(env, column)) };
    column.in_place(|ids| binding::timestamps_ms(layout, ids, true)).is_ok()
}

/// # Safety
///
/// As for [`deliver`], and `layout` is the address of one.
#[inline(always)]
unsafe fn decode(env: *mut JNIEnv, layout: i64, id: Value<'_>, out: jlongArray) -> bool {
    // SAFETY: the caller's promise.
    unsafe { deliver(env, out, || binding::decode(id, at::<Layout>(layout)).map(numbers)) }
}

/// The time, whether the ID is a UUID, and its two halves.
fn numbers(decoded: Decoded) -> [i64; 4] {
    let (is_uuid, [high, low]) = match decoded.id {
        Id::Snowflake(id) => (false, halves(u64::from(id).into())),
        Id::Uuid(uuid) => (true, halves(uuid.as_u128())),
        _ => unreachable!("the core has two kinds of ID"),
    };
    [signed(decoded.timestamp_ms), is_uuid.into(), high, low]
}
