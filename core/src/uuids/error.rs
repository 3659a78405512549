//! The ways in which making a UUID fails. Unlike [`Error`] they need no allocator and no
//! formatting, which would be most of a WebAssembly module that only makes UUIDs.

use crate::error::{Code, Error};
use crate::system::entropy::NoEntropy;

/// Why there is no UUID.
#[derive(Clone, Copy, Debug)]
pub enum UuidError {
    /// The system gave no seed.
    NoEntropy,
    /// The time has more than 48 bits.
    TooLate,
}

impl UuidError {
    /// As [`Error::code`].
    #[inline]
    pub const fn code(self) -> Code {
        match self {
            Self::NoEntropy => Code::EntropyUnavailable,
            Self::TooLate => Code::InvalidArgument,
        }
    }

    /// As [`Error::message`].
    #[inline]
    pub const fn message(self) -> &'static str {
        match self {
            Self::NoEntropy if cfg!(target_family = "wasm") => {
                "there is no secure randomness; provide crypto.getRandomValues"
            }
            Self::NoEntropy => {
                "there is no secure randomness; allow the getrandom system call or /dev/urandom"
            }
            Self::TooLate => {
                "the time does not fit a UUIDv7; pass Unix milliseconds up to 281474976710655"
            }
        }
    }
}

impl From<NoEntropy> for UuidError {
    #[inline]
    fn from(_: NoEntropy) -> Self {
        Self::NoEntropy
    }
}

impl From<NoEntropy> for Error {
    fn from(missing: NoEntropy) -> Self {
        UuidError::from(missing).into()
    }
}

impl From<UuidError> for Error {
    #[cold]
    fn from(error: UuidError) -> Self {
        Self::new(error.code(), error.message())
    }
}
