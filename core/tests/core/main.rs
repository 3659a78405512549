//! The core, used as a program would use it. One binary, because each more costs a link.

mod blocks;
mod clock;
mod files;
#[cfg(target_os = "linux")]
mod forks;
mod ids;
mod leasers;
mod limits;
#[cfg(target_os = "linux")]
mod process;
mod public_ids;
mod randomness;
mod round_trips;
mod stored_round_trips;
mod support;
mod uuids;
mod vectors;
