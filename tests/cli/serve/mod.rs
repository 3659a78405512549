//! Real nodes on loopback. Every answer that a test reads is held against the OpenAPI document.

#[cfg(unix)]
mod copies;
mod counters;
mod ids;
#[cfg(unix)]
mod leaser;
mod leases;
#[cfg(unix)]
mod life;
#[cfg(unix)]
mod manual;
#[cfg_attr(not(unix), allow(dead_code, reason = "the tests that signal a node need Unix"))]
mod node;
mod openapi;
#[cfg(target_os = "linux")]
mod slow_readers;
