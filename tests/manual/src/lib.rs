//! The manual's Rust samples, as doctests. They are not the core's own, because its package must
//! name no file outside itself.

#![cfg(doctest)]

include!(concat!(env!("OUT_DIR"), "/pages.rs"));
