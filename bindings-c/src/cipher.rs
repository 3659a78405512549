//! Public IDs.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use snowmint::{Result, SnowflakeId};

use crate::boundary::{boundary, bytes, free_handle, new_handle, required};
use crate::status::Status;

/// The bytes in a cipher's key.
pub const SNOWMINT_KEY_SIZE: usize = 32;

/// Maps an ID to a public one that hides its time, and back.
pub struct Cipher(snowmint::Cipher);

/// Makes a cipher from SNOWMINT_KEY_SIZE secret bytes, which are not text. Another `tweak`, such
/// as a table's name, gives an unrelated mapping; it may be NULL if `tweak_size` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_cipher_new(
    key: *const u8,
    key_size: usize,
    tweak: *const c_void,
    tweak_size: usize,
    out: Option<&mut MaybeUninit<*mut Cipher>>,
) -> Status {
    boundary(|| {
        new_handle(out, || {
            // SAFETY: the header requires each pointer to have as many bytes as its size says.
            let (key, tweak) = unsafe {
                (bytes("key", key, key_size)?, bytes("tweak", tweak.cast(), tweak_size)?)
            };
            snowmint::Cipher::with_tweak(key, tweak).map(Cipher)
        })
    })
}

/// Gives the public ID of `id`. Both fit an int64_t.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_cipher_encrypt(
    cipher: Option<&Cipher>,
    id: u64,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    give(out, || required("cipher", cipher)?.0.encrypt(id))
}

/// Gives the ID behind a public one. Any public ID gives some ID, so success proves nothing.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_cipher_decrypt(
    cipher: Option<&Cipher>,
    id: u64,
    out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    give(out, || required("cipher", cipher)?.0.decrypt(id))
}

/// Frees the cipher. `cipher` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn snowmint_cipher_free(cipher: *mut Cipher) {
    // SAFETY: the header allows one `free`, after every other call.
    unsafe { free_handle(cipher) }
}

/// Reverses the 63 low bits of `id`, so that neighbours land far apart. It is its own inverse.
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_scatter(id: u64, out: Option<&mut MaybeUninit<u64>>) -> Status {
    give(out, || snowmint::scatter(id))
}

fn give(out: Option<&mut MaybeUninit<u64>>, id: impl FnOnce() -> Result<SnowflakeId>) -> Status {
    boundary(|| {
        required("out", out)?.write(id()?.into());
        Ok(())
    })
}
