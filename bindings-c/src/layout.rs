//! Taking IDs apart and putting them together. In C a layout is always its text.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use snowmint::binding::{self, Value};
use snowmint::{Id, Layout, Result, Timestamp};

use crate::boundary::{self, boundary, copied, optional_text, required, write_text};
use crate::optional::Optional;
use crate::sized::{self, Growable};
use crate::status::Status;

/// The fields of an ID. A UUID has only `timestamp_ms`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Decoded {
    pub size: usize,
    /// The Snowflake ID itself.
    pub id: Optional,
    /// The whole field, with the datacenter's bits.
    pub worker: Optional,
    pub sequence: Optional,
    /// With `machine`, present where the layout splits the worker.
    pub datacenter: Optional,
    pub machine: Optional,
    pub timestamp_ms: u64,
    /// The ID's lowest bits, where the layout has a shard.
    pub shard: Optional,
}

// SAFETY: it begins with its size, ends on a word, is never an input, and every field may be zero.
unsafe impl Growable for Decoded {}

impl From<snowmint::Decoded> for Decoded {
    fn from(decoded: snowmint::Decoded) -> Self {
        let id = if let Id::Snowflake(id) = decoded.id { Some(u64::from(id)) } else { None };
        Self {
            size: size_of::<Self>(),
            id: id.into(),
            worker: decoded.worker.into(),
            sequence: decoded.sequence.into(),
            datacenter: decoded.datacenter.into(),
            machine: decoded.machine.into(),
            timestamp_ms: decoded.timestamp_ms,
            shard: decoded.shard.into(),
        }
    }
}

/// # Safety
/// `layout` ends in NUL, or is NULL for the default.
pub(crate) unsafe fn parse(layout: *const c_char) -> Result<Layout> {
    // SAFETY: the caller's promise.
    unsafe { optional_text("layout", layout)? }.map_or(Ok(Layout::default()), str::parse)
}

/// # Safety
/// As for `sized::write`.
pub(crate) unsafe fn decode(id: Value<'_>, layout: &Layout, out: *mut Decoded) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { sized::write("out", out, binding::decode(id, layout)?.into()) }
}

/// Takes a Snowflake ID apart. Set `out->size` first. Here and below, `layout` is a preset, a
/// spec, or NULL for the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_decode(
    id: u64,
    layout: *const c_char,
    out: *mut Decoded,
) -> Status {
    // SAFETY: the header requires text to end in NUL, and `size` to be true.
    boundary(|| unsafe { decode(Value::Integer(id.into()), &parse(layout)?, out) })
}

/// As snowmint_decode, for text as someone might paste it: a Snowflake ID in decimal or as a TSID,
/// a UUID of version 1, 6 or 7, a TypeID or a ULID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_decode_text(
    text: *const c_char,
    layout: *const c_char,
    out: *mut Decoded,
) -> Status {
    // SAFETY: the header requires text to end in NUL, and `size` to be true.
    boundary(|| unsafe { decode(Value::Text(boundary::text("text", text)?), &parse(layout)?, out) })
}

/// As snowmint_decode, for the 8 big-endian bytes of a Snowflake ID or the 16 of a UUID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_decode_bytes(
    bytes: *const c_void,
    size: usize,
    layout: *const c_char,
    out: *mut Decoded,
) -> Status {
    // SAFETY: the header requires text to end in NUL, and both sizes to be true.
    boundary(|| unsafe {
        decode(Value::Bytes(boundary::bytes("bytes", bytes.cast(), size)?), &parse(layout)?, out)
    })
}

/// Reads a Snowflake ID from its 8 big-endian bytes, as a BINARY column gives them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_id_from_bytes(
    bytes: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires `size` to be true.
        let bytes = unsafe { boundary::bytes("bytes", bytes.cast(), size)? };
        required("out", out)?.write(binding::snowflake_id(Value::Bytes(bytes))?.into());
        Ok(())
    })
}

/// Writes the times of `count` Snowflake IDs. An error names the index of the ID at fault. `out`
/// may be the same array as `ids`, and both may be NULL if `count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_timestamps_ms(
    ids: *const u64,
    count: usize,
    layout: *const c_char,
    out: *mut u64,
) -> Status {
    // SAFETY: the header requires text to end in NUL, and room for `count` items in each array.
    boundary(|| unsafe {
        binding::timestamps_ms(&parse(layout)?, copied(("ids", ids), out, count)?, false)
    })
}

/// Puts a Snowflake ID together. No lease is involved, so nothing makes it unique.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_compose(
    timestamp_ms: u64,
    worker: u64,
    sequence: u64,
    layout: *const c_char,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let layout = unsafe { parse(layout)? };
        required("out", out)?.write(layout.compose(timestamp_ms, worker, sequence)?.into());
        Ok(())
    })
}

/// As snowmint_compose, for a layout that has a shard.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_compose_in_shard(
    timestamp_ms: u64,
    worker: u64,
    sequence: u64,
    shard: u64,
    layout: *const c_char,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let id =
            unsafe { parse(layout)? }.compose_in_shard(timestamp_ms, worker, sequence, shard)?;
        required("out", out)?.write(id.into());
        Ok(())
    })
}

/// The least and the greatest Snowflake ID of an instant, for range scans.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_bounds(
    timestamp_ms: u64,
    layout: *const c_char,
    least: Option<&mut MaybeUninit<u64>>,
    greatest: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        let (least, greatest) = (required("least", least)?, required("greatest", greatest)?);
        // SAFETY: the header requires text to end in NUL.
        let bounds = unsafe { parse(layout)? }.bounds(timestamp_ms)?;
        least.write(bounds.0.into());
        greatest.write(bounds.1.into());
        Ok(())
    })
}

/// Checks a layout and writes its canonical spec. A `capacity` of 256 bytes is enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_layout_spec(
    layout: *const c_char,
    out: *mut c_char,
    capacity: usize,
) -> Status {
    // SAFETY: the header requires text to end in NUL, and room for `capacity` bytes.
    boundary(|| unsafe { write_text(&parse(layout)?.to_string(), out, capacity) })
}

/// Reads a time: RFC 3339 with a zone, a date, or Unix milliseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_time_parse(
    text: *const c_char,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let time: Timestamp = unsafe { boundary::text("text", text)? }.parse()?;
        required("out", out)?.write(time.as_ms());
        Ok(())
    })
}
