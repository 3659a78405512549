//! Runs the real binary, each test on a state folder of its own.

mod backfill;
mod decode;
mod layout;
mod leases;
mod lines;
mod manual;
mod migrating;
mod new;
mod pool;
mod public;
mod recovery;
mod sequential;
mod serve;
mod sql;
mod support;
mod tables;
mod usage;
