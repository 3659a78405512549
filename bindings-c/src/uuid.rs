//! UUIDv7 and UUIDv4.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use snowmint::Result;
use snowmint::binding::{self, Value};

use crate::boundary::{self, boundary, buffer, free_handle, new_handle, required};
use crate::callback::Owner;
use crate::clock::{self, Clock};
use crate::status::Status;

/// The room for a UUID as text, with its NUL.
pub const SNOWMINT_UUID_TEXT_SIZE: usize = 37;

/// A UUID in the byte order of RFC 9562, so `memcmp` sorts UUIDv7 by time.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Uuid {
    pub bytes: [u8; 16],
}

/// A UUIDv7 generator that is apart from the process's own, so that it can have its own clock.
pub struct Uuid7Generator {
    generator: snowmint::Uuid7Generator,
    _context: Option<Owner>,
}

impl From<snowmint::Uuid> for Uuid {
    fn from(uuid: snowmint::Uuid) -> Self {
        Self { bytes: uuid.into_bytes() }
    }
}

impl From<&Uuid> for snowmint::Uuid {
    fn from(uuid: &Uuid) -> Self {
        Self::from_bytes(uuid.bytes)
    }
}

#[repr(C)]
struct Text {
    digits: [u8; SNOWMINT_UUID_TEXT_SIZE - 1],
    nul: u8,
}

/// Where a UUID goes, and in which form.
enum Output<'a> {
    Bytes(&'a mut MaybeUninit<Uuid>),
    Text(&'a mut MaybeUninit<Text>),
}

impl<'a> Output<'a> {
    fn bytes(out: Option<&'a mut MaybeUninit<Uuid>>) -> Result<Self> {
        required("out", out).map(Self::Bytes)
    }

    /// # Safety
    /// `out` is NULL or has room for `SNOWMINT_UUID_TEXT_SIZE` bytes.
    unsafe fn text(out: *mut c_char) -> Result<Self> {
        // SAFETY: the caller's promise.
        required("out", unsafe { out.cast::<MaybeUninit<_>>().as_mut() }).map(Self::Text)
    }

    fn write(self, uuid: snowmint::Uuid) -> Result<()> {
        self.write_bits(uuid.as_u128())
    }

    #[inline(always)]
    fn write_bits(self, bits: u128) -> Result<()> {
        match self {
            Self::Bytes(out) => {
                out.write(Uuid { bytes: bits.to_be_bytes() });
            }
            Self::Text(out) => {
                out.write(Text { digits: binding::hyphenated(bits), nul: 0 });
            }
        }
        Ok(())
    }
}

/// Mints a UUIDv7. They strictly increase across all threads of the process.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_uuid7(out: Option<&mut MaybeUninit<Uuid>>) -> Status {
    boundary(|| Output::bytes(out)?.write_bits(binding::uuid7_bits()?))
}

/// As snowmint_uuid7, in lower-case text with hyphens.
/// cbindgen:ptrs-as-arrays=[[out;SNOWMINT_UUID_TEXT_SIZE]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_uuid7_text(out: *mut c_char) -> Status {
    // SAFETY: the header gives the size of `out`.
    boundary(|| unsafe { Output::text(out) }?.write_bits(binding::uuid7_bits()?))
}

/// Mints `count` increasing UUIDv7. `out` may be NULL if `count` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_uuid7_fill(out: *mut Uuid, count: usize) -> Status {
    // SAFETY: the header requires room for `count` UUIDs, and the `uuid` crate promises that its
    // type is these same 16 bytes.
    boundary(|| snowmint::uuid7_fill(unsafe { buffer("out", out.cast(), count)? }))
}

/// Makes a UUIDv7 that carries another time, to backfill old rows. Live UUIDs are not affected.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_uuid7_at(
    timestamp_ms: u64,
    out: Option<&mut MaybeUninit<Uuid>>,
) -> Status {
    boundary(|| Output::bytes(out)?.write(snowmint::uuid7_at(timestamp_ms)?))
}

/// The time that a UUIDv7 carries. Any other version is SNOWMINT_INVALID_ID.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_uuid7_timestamp_ms(
    uuid: Option<&Uuid>,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        let (uuid, out) = (required("uuid", uuid)?, required("out", out)?);
        out.write(snowmint::uuid7_timestamp_ms(uuid.into())?);
        Ok(())
    })
}

/// The time that a UUID of version 1, 6 or 7 carries.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_uuid_timestamp_ms(
    uuid: Option<&Uuid>,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        required("out", out)?.write(snowmint::uuid_timestamp_ms(required("uuid", uuid)?.into())?);
        Ok(())
    })
}

/// As snowmint_uuid_timestamp_ms, for the text of a UUID, a TypeID or a ULID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_uuid_text_timestamp_ms(
    text: *const c_char,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let text = unsafe { boundary::text("text", text)? };
        required("out", out)?.write(binding::uuid_timestamp_ms(Value::Text(text))?);
        Ok(())
    })
}

/// The least and the greatest UUIDv7 of a millisecond, for range scans.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_uuid7_bounds(
    timestamp_ms: u64,
    least: Option<&mut MaybeUninit<Uuid>>,
    greatest: Option<&mut MaybeUninit<Uuid>>,
) -> Status {
    boundary(|| {
        let (least, greatest) = (required("least", least)?, required("greatest", greatest)?);
        let bounds = snowmint::uuid7_bounds(timestamp_ms)?;
        least.write(bounds.0.into());
        greatest.write(bounds.1.into());
        Ok(())
    })
}

/// Mints a UUIDv4, which is all random and reveals no time.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_uuid4(out: Option<&mut MaybeUninit<Uuid>>) -> Status {
    boundary(|| Output::bytes(out)?.write_bits(binding::uuid4_bits()?))
}

/// As snowmint_uuid4, in lower-case text with hyphens.
/// cbindgen:ptrs-as-arrays=[[out;SNOWMINT_UUID_TEXT_SIZE]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_uuid4_text(out: *mut c_char) -> Status {
    // SAFETY: the header gives the size of `out`.
    boundary(|| unsafe { Output::text(out) }?.write_bits(binding::uuid4_bits()?))
}

/// Writes any UUID in lower-case text with hyphens.
/// cbindgen:ptrs-as-arrays=[[out;SNOWMINT_UUID_TEXT_SIZE]]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_uuid_format(uuid: Option<&Uuid>, out: *mut c_char) -> Status {
    boundary(|| {
        let uuid = required("uuid", uuid)?.into();
        // SAFETY: the header gives the size of `out`.
        unsafe { Output::text(out) }?.write(uuid)
    })
}

/// Reads any UUID: in either case, with or without hyphens, in braces or after "urn:uuid:".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_uuid_parse(
    text: *const c_char,
    out: Option<&mut MaybeUninit<Uuid>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let text = unsafe { boundary::text("text", text)? };
        Output::bytes(out)?.write(binding::uuid(Value::Text(text))?)
    })
}

/// Creates a UUIDv7 generator. `clock` may be NULL, for the system's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_uuid7_generator_new(
    clock: *const Clock,
    out: Option<&mut MaybeUninit<*mut Uuid7Generator>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires each pointer to be valid or NULL.
        let clock = unsafe { clock::adopt(clock) };
        new_handle(out, || {
            let (clock, context) = clock?.unzip();
            let generator = clock
                .map_or_else(snowmint::Uuid7Generator::new, snowmint::Uuid7Generator::with_clock);
            Ok(Uuid7Generator { generator, _context: context })
        })
    })
}

/// Mints a UUIDv7 above all that this generator has minted.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_uuid7_generator_next(
    uuids: Option<&Uuid7Generator>,
    out: Option<&mut MaybeUninit<Uuid>>,
) -> Status {
    boundary(|| Output::bytes(out)?.write(required("uuids", uuids)?.generator.next_uuid()?))
}

/// Frees the generator. `uuids` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_uuid7_generator_free(uuids: *mut Uuid7Generator) {
    // SAFETY: the header allows one `free`, after every other call.
    unsafe { free_handle(uuids) }
}
