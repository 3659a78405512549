//! Installs each package as a user would, and runs its suite. `tests/README.md` has the map.

pub mod c;
mod jvm;
pub mod lanes;
pub mod node;
mod platforms;
mod python;
pub mod rust;
pub mod steps;
pub mod system;
pub mod tally;
