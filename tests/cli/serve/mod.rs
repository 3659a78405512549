//! Real nodes on loopback. Every answer that a test reads is held against the OpenAPI document.

mod copies;
mod ids;
mod leaser;
mod leases;
mod life;
mod manual;
mod node;
mod openapi;
#[cfg(target_os = "linux")]
mod slow_readers;
