//! `cargo xtask platforms`: builds the packages of each target, and runs them as far as this
//! machine can. `docs/platforms.md` says the same in words.

pub mod compiling;
pub mod glibc;
mod linux;
mod machine;
pub mod musl;
mod symbols;
pub mod windows;
mod wine;
