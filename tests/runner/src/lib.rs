//! Installs each package as a user would, and runs its suite. `tests/README.md` has the map.

#[cfg(unix)]
pub mod c;
#[cfg(unix)]
mod frameworks;
#[cfg(unix)]
mod jvm;
#[cfg(unix)]
pub mod lanes;
#[cfg(unix)]
pub mod node;
#[cfg(unix)]
mod on_unix;
#[cfg(not(unix))]
mod on_windows;
#[cfg(unix)]
mod platforms;
#[cfg(unix)]
mod python;
pub mod rust;
#[cfg(unix)]
pub mod steps;
pub mod system;
pub mod tally;

#[cfg(unix)]
pub use self::on_unix::run;
#[cfg(not(unix))]
pub use self::on_windows::run;
