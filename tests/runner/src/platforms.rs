//! `cargo xtask platforms`: builds the packages of each target, and runs them as far as this
//! machine can. `docs/platforms.md` says the same in words.

pub mod compiling;
mod debian;
pub mod glibc;
mod jars;
mod linux;
mod machine;
pub mod musl;
mod symbols;
pub mod windows;
mod wine;
