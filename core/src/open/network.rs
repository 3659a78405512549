//! From a URL's scheme to its back end.

#![cfg_attr(
    not(any(feature = "etcd", feature = "postgres", feature = "redis", feature = "zookeeper")),
    allow(unused, reason = "the `http` feature alone has no store")
)]

use crate::backends::network::{Backend, NetworkStore};
use crate::endpoint::{Timeouts, Url};
use crate::error::Result;
use crate::store::Store;

/// The store of a URL, or `None` if this build has none for `scheme`. Connects to nothing.
pub(crate) fn open(scheme: &str, rest: &str, timeouts: Timeouts) -> Option<Result<Box<dyn Store>>> {
    type Build = fn(&mut Url) -> Result<Box<dyn Backend>>;
    let (default_port, build): (u16, Build) = match scheme {
        #[cfg(feature = "etcd")]
        "etcd" | "etcds" => (2379, crate::backends::etcd::backend),
        #[cfg(feature = "postgres")]
        "postgres" | "postgresql" | "jdbc:postgresql" => (5432, crate::backends::postgres::backend),
        #[cfg(feature = "redis")]
        "redis" | "rediss" => (6379, crate::backends::redis::backend),
        #[cfg(feature = "zookeeper")]
        "zookeeper" | "zookeepers" => (2181, crate::backends::zookeeper::backend),
        _ => return None,
    };
    // JDBC decodes its URL as a form, where a plus is a space.
    let rest = if scheme.starts_with("jdbc:") { &rest.replace('+', "%20") } else { rest };
    Some(Url::parse(scheme, rest, default_port).and_then(|mut url| {
        let backend = build(&mut url)?;
        Ok(Box::new(NetworkStore::new(backend, url, timeouts)?) as _)
    }))
}
