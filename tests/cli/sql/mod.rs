//! `snowmint sql` and its functions, on real PostgreSQL servers, as a role that is no superuser.

mod copies;
mod faults;
mod format;
mod functions;
mod installer;
mod manual;
mod minting;
pub mod support;
