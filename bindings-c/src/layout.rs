//! Taking IDs apart and putting them together. In C a layout is always its text.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use snowmint::binding::{self, Value};
use snowmint::{Id, Layout, Result, Timestamp};

use crate::boundary::{self, boundary, buffer, invalid, optional_text, required};
use crate::optional::Optional;
use crate::sized::{self, Growable};
use crate::status::Status;

/// The fields of an ID. A UUIDv7 has only `timestamp_ms`.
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
}

// SAFETY: it begins with its size, ends in a `u64`, and every field may be zero.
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
        }
    }
}

/// # Safety
/// `layout` ends in NUL, or is NULL for the default.
pub(crate) unsafe fn parse(layout: *const c_char) -> Result<Layout> {
    // SAFETY: the caller's promise.
    unsafe { optional_text("layout", layout)? }.map_or(Ok(Layout::default()), str::parse)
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
    boundary(|| unsafe {
        sized::write(
            "out",
            out,
            binding::decode(Value::Integer(id.into()), &parse(layout)?)?.into(),
        )
    })
}

/// As snowmint_decode, for a Snowflake ID or a UUIDv7 as someone might paste it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_decode_text(
    text: *const c_char,
    layout: *const c_char,
    out: *mut Decoded,
) -> Status {
    // SAFETY: the header requires text to end in NUL, and `size` to be true.
    boundary(|| unsafe {
        let decoded = snowmint::decode(boundary::text("text", text)?, &parse(layout)?)?;
        sized::write("out", out, decoded.into())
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
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let spec = unsafe { parse(layout)? }.to_string();
        let needed = spec.len() + 1;
        if capacity < needed {
            return Err(invalid(format!(
                "`capacity` is {capacity}, but the spec needs {needed} bytes; pass a larger buffer"
            )));
        }
        // SAFETY: the header requires room for `capacity` bytes. The zeroed last one is the NUL.
        let out = unsafe { buffer("out", out.cast::<u8>(), needed)? };
        out[..spec.len()].copy_from_slice(spec.as_bytes());
        Ok(())
    })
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
