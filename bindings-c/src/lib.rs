//! libsnowmint: converts between C's types and the core's, and holds no rule about IDs.
//!
//! The comments on exported items become `include/snowmint.h`, so they speak to a C programmer.
//! The rules that open the header (see `cbindgen.toml`) are every function's safety contract.
//! Modules are declared in the order in which the header lists them.

#[cfg(not(panic = "unwind"))]
compile_error!("a panic must unwind to be caught, or it would end the calling program");

mod status;

mod last_error;

mod error;

mod snowflake;

mod uuid;

mod layout;

mod text_forms;

mod blocks;

mod cipher;

mod logging;

mod boundary;
mod callback;
mod clock;
mod leaser;
mod optional;
mod options;
mod sized;
mod stats;

/// cbindgen:ignore
#[cfg(feature = "test-hooks")]
mod test_hooks;

// Only the header uses it.
pub use cipher::SNOWMINT_KEY_SIZE;

/// The version of the library that is loaded, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn snowmint_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
