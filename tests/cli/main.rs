//! Runs the real binary, each test on a state folder of its own.

mod backfill;
mod decode;
#[cfg(target_os = "linux")]
mod doctor;
mod layout;
mod leases;
mod lines;
#[cfg(unix)]
mod manual;
#[cfg(unix)]
mod migrating;
mod new;
mod pool;
mod public;
#[cfg(unix)]
mod recovery;
mod sequential;
mod serve;
#[cfg(unix)]
mod sql;
mod support;
mod tables;
mod usage;
