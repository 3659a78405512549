//! The core, as UniFFI carries it. Swift calls these types directly; the JVM's public classes in
//! `jvm/` wrap them.
//!
//! Every integer is signed, since Java has no others. Doc comments here become Swift's.

mod blocks;
mod callbacks;
mod direct;
mod error;
mod exit;
mod layout;
mod logging;
mod public_id;
mod snowflake;
mod text_forms;
mod uuid;
mod values;

uniffi::setup_scaffolding!("snowmint");
