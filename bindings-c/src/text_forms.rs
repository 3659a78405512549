//! IDs as text in base32: TypeID, TSID, ULID, and a codec's.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use snowmint::binding::TypeIdText;
use snowmint::{Code, Error, Id};

use crate::boundary::{
    self, boundary, bytes, free_handle, new_handle, optional_text, required, write_text,
};
use crate::status::Status;
use crate::uuid::Uuid;

/// A `capacity` that is enough for any TypeID, base32 or text of a codec, with its NUL.
pub const SNOWMINT_ID_TEXT_SIZE: usize = 91;

const _: () = assert!(SNOWMINT_ID_TEXT_SIZE > TypeIdText::MAX_LENGTH);

/// Writes Snowflake IDs as a prefix, an underscore and 13 characters, and reads them back.
pub struct Codec(snowmint::Codec);

/// Writes the TypeID of `uuid`, such as "user_01h455vb4pex5vsknk084sn02q". If `uuid` is NULL, it
/// mints a UUIDv7. A prefix has up to 63 lower-case letters, with underscores only between them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_typeid(
    prefix: *const c_char,
    uuid: Option<&Uuid>,
    out: *mut c_char,
    capacity: usize,
) -> Status {
    boundary(|| {
        let uuid = uuid.map_or_else(snowmint::try_uuid7, |uuid| Ok(uuid.into()))?;
        // SAFETY: the header requires text to end in NUL, and room for `capacity` bytes.
        unsafe {
            let text = TypeIdText::new(boundary::text("prefix", prefix)?, uuid.as_u128())?;
            write_text(text.as_str(), out, capacity)
        }
    })
}

/// Reads the UUID of a TypeID, which must have `prefix`. If `prefix` is NULL, it may have any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_parse_typeid(
    text: *const c_char,
    prefix: *const c_char,
    out: Option<&mut MaybeUninit<Uuid>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let (text, prefix) =
            unsafe { (boundary::text("text", text)?, optional_text("prefix", prefix)?) };
        required("out", out)?.write(snowmint::parse_typeid(text, prefix)?.into());
        Ok(())
    })
}

/// Writes a Snowflake ID in Crockford's base32, as the 13 characters of a TSID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_to_base32(id: u64, out: *mut c_char, capacity: usize) -> Status {
    // SAFETY: the header requires room for `capacity` bytes.
    boundary(|| unsafe { write_text(&snowmint::to_base32(id), out, capacity) })
}

/// Reads the 13 characters of a TSID, in either case.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_from_base32(
    text: *const c_char,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let Id::Snowflake(id) = snowmint::from_base32(unsafe { boundary::text("text", text)? })?
        else {
            return Err(other_kind("a ULID", "snowmint_uuid_from_base32"));
        };
        required("out", out)?.write(id.into());
        Ok(())
    })
}

/// Writes a UUID in Crockford's base32, as the 26 characters of a ULID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_uuid_to_base32(
    uuid: Option<&Uuid>,
    out: *mut c_char,
    capacity: usize,
) -> Status {
    boundary(|| {
        let text = snowmint::to_base32(snowmint::Uuid::from(required("uuid", uuid)?));
        // SAFETY: the header requires room for `capacity` bytes.
        unsafe { write_text(&text, out, capacity) }
    })
}

/// Reads the 26 characters of a ULID, in either case.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_uuid_from_base32(
    text: *const c_char,
    out: Option<&mut MaybeUninit<Uuid>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let Id::Uuid(uuid) = snowmint::from_base32(unsafe { boundary::text("text", text)? })?
        else {
            return Err(other_kind("a TSID", "snowmint_from_base32"));
        };
        required("out", out)?.write(uuid.into());
        Ok(())
    })
}

fn other_kind(form: &str, function: &str) -> Error {
    Error::new(Code::InvalidId, format!("`text` is {form}; pass it to {function}"))
}

/// Makes a codec whose text sorts as its ID does, and hides nothing. `prefix` is as for a TypeID.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_codec_new(
    prefix: *const c_char,
    out: Option<&mut MaybeUninit<*mut Codec>>,
) -> Status {
    // SAFETY: the header requires text to end in NUL.
    let create = || snowmint::Codec::new(unsafe { boundary::text("prefix", prefix)? }).map(Codec);
    boundary(|| new_handle(out, create))
}

/// Makes a codec that encrypts each ID, as a cipher does whose tweak is the prefix. `key` is
/// SNOWMINT_KEY_SIZE secret bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_codec_new_with_key(
    prefix: *const c_char,
    key: *const u8,
    key_size: usize,
    out: Option<&mut MaybeUninit<*mut Codec>>,
) -> Status {
    boundary(|| {
        new_handle(out, || {
            // SAFETY: the header requires text to end in NUL, and `key` to have `key_size` bytes.
            let (prefix, key) =
                unsafe { (boundary::text("prefix", prefix)?, bytes("key", key, key_size)?) };
            snowmint::Codec::with_key(prefix, key).map(Codec)
        })
    })
}

/// Writes the text of `id`, such as "ord_04w86bb0g4007".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_codec_encode(
    codec: Option<&Codec>,
    id: u64,
    out: *mut c_char,
    capacity: usize,
) -> Status {
    // SAFETY: the header requires room for `capacity` bytes.
    boundary(|| unsafe { write_text(&required("codec", codec)?.0.encode(id)?, out, capacity) })
}

/// Reads the ID of `text`. Another prefix is SNOWMINT_INVALID_ID. Text that was made up may still
/// give some ID, so success proves nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_codec_decode(
    codec: Option<&Codec>,
    text: *const c_char,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    boundary(|| {
        // SAFETY: the header requires text to end in NUL.
        let text = unsafe { boundary::text("text", text)? };
        required("out", out)?.write(required("codec", codec)?.0.decode(text)?.into());
        Ok(())
    })
}

/// Frees the codec. `codec` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_codec_free(codec: *mut Codec) {
    // SAFETY: the header allows one `free`, after every other call.
    unsafe { free_handle(codec) }
}
