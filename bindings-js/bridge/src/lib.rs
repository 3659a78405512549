//! What the two JavaScript engines share: every conversion between the core and JavaScript.
//!
//! What must be fast is called directly. Everything else is one JSON request and its
//! answer ([`call`]), so that an engine exports a handful of functions and repeats nothing.
//! Rust never runs a user's JavaScript: clock readings and a leaser's replies are handed in.

mod argument;
mod clock;
mod failure;
mod generator;
mod leaser;
pub mod logs;
mod mailbox;
mod minting;
mod objects;
mod pages;
mod remote;
mod request;
mod source;

pub use mailbox::Mailbox;
pub use minting::fill;
pub use objects::drop_all;
pub use pages::{decimal_page, uuid7_page};
pub use request::call;

/// Panics in a build for tests, to show that a panic does not cross into JavaScript.
pub fn test_hook() {
    if cfg!(feature = "test-hooks") {
        panic!("forced by the test-hooks feature");
    }
}
