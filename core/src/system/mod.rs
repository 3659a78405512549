//! The time, randomness, threads and forks: everything that differs between systems. No other module asks which one it runs on, beyond
//! whether it has files, threads and Unix sockets.

pub(crate) mod clock;
#[cfg(target_arch = "x86_64")]
pub(crate) mod cycles;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod disk;
pub(crate) mod entropy;
pub(crate) mod fork;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod fork_gate;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod host;
#[cfg(all(test, loom, unix))]
mod interleavings;
#[cfg(not(target_family = "wasm"))]
mod library;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod lock;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod mounts;
#[cfg(not(target_family = "wasm"))]
mod native;
pub(crate) mod random;
#[cfg(test)]
pub(crate) mod simulated;
pub(crate) mod skew;
pub(crate) mod sync;
#[cfg(not(target_family = "wasm"))]
mod thread;
#[cfg(target_family = "wasm")]
mod wasm;

#[cfg(not(any(test, target_family = "wasm")))]
pub(crate) use self::native::monotonic;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::native::{sleep, wall, wall_ms};
#[cfg(test)]
pub(crate) use self::simulated::monotonic;
#[cfg(not(target_family = "wasm"))]
pub use self::thread::{Thread, spawn_without_signals};
#[cfg(target_family = "wasm")]
pub(crate) use self::wasm::{Thread, monotonic, sleep, spawn_without_signals, wall, wall_ms};

pub(crate) const HAS_THREADS: bool = cfg!(not(target_family = "wasm"));
