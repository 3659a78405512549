//! What the two JavaScript engines share: every conversion between the core and JavaScript.
//!
//! There is one way to call the core: a JSON request and its answer ([`call`]). The hot paths have
//! short cuts beside it. A short cut gives its result or nothing, and a request then says why.
//! Rust never runs a user's JavaScript: clock readings and a leaser's replies are handed in.

mod argument;
mod blocks;
mod call_buffer;
mod clock;
mod failure;
mod leaser;
pub mod logs;
mod objects;
mod packed;
mod polling;
mod request;
mod snowflake;
mod text_forms;

pub use call_buffer::CallBuffer;
pub use failure::test_hook;
pub use objects::drop_all;
pub use packed::{packed_decimals, packed_uuid7s};
pub use polling::fill;
pub use request::{call, call_on_column};
pub use text_forms::typeid_suffix;
