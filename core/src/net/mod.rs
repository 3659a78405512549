//! Blocking sockets, deadlines, TLS and HTTP, for every back end that is on another machine.

// A build may have any set of back ends, and each uses only a part of this.
#![cfg_attr(not(feature = "all-stores"), allow(dead_code))]

pub(crate) mod error;
#[cfg(any(feature = "etcd", feature = "http", feature = "kubernetes"))]
pub(crate) mod http;
pub(crate) mod password;
pub(crate) mod reply_limit;
pub(crate) mod socket;
pub(crate) mod tls;
