//! Runs the real binary, each test on a state folder of its own.

mod decode;
mod layout;
mod leases;
mod lines;
mod manual;
mod new;
mod pool;
mod public;
mod recovery;
mod sequential;
mod serve;
mod sql;
mod support;
mod usage;
