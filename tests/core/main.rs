//! The core, used as a program would use it. One binary, because each more costs a link.

mod ahead;
#[cfg(target_os = "linux")]
mod alone;
mod backfill;
mod blocks;
mod clock;
mod counter_sets;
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
mod shards;
#[cfg(target_os = "linux")]
mod snapshots;
mod stored;
mod stored_round_trips;
mod support;
mod text_forms;
#[cfg(target_os = "linux")]
mod true_time;
mod uuids;
mod vectors;
#[cfg(windows)]
mod windows;
