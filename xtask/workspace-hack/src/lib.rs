//! Holds no code. Cargo picks a library's features anew for each `-p`, and compiles everything
//! above that library again when they differ. The native packages all depend on this one, whose
//! manifest asks for the union, so rustls and the core are compiled once for them all.
//!
//! If a build compiles the core again for no reason, compare `cargo tree -e features -p NAME` for
//! two packages, and add the feature that differs.
