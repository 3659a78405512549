//! From a URL's scheme to its back end.

use super::{Backend, NetworkStore};
use crate::endpoint::{self, Url};
use crate::error::Result;
use crate::store::{Patience, Store};

/// The store of a URL, or `None` if this build has none for `scheme`. Connects to nothing.
pub(crate) fn open(scheme: &str, rest: &str, patience: Patience) -> Option<Result<Box<dyn Store>>> {
    type Build = fn(&mut Url) -> Result<Box<dyn Backend>>;
    let (default_port, build): (u16, Build) = match scheme {
        #[cfg(feature = "etcd")]
        "etcd" | "etcds" => (2379, super::etcd::backend),
        #[cfg(feature = "postgres")]
        "postgres" | "postgresql" | "jdbc:postgresql" => (5432, super::postgres::backend),
        #[cfg(feature = "redis")]
        "redis" | "rediss" => (6379, super::redis::backend),
        #[cfg(feature = "zookeeper")]
        "zookeeper" | "zookeepers" => (2181, super::zookeeper::backend),
        _ => return None,
    };
    // JDBC decodes its URL as a form, where a plus is a space.
    let rest = if scheme.starts_with("jdbc:") { &rest.replace('+', "%20") } else { rest };
    Some(Url::parse(scheme, rest, default_port).and_then(|mut url| {
        let backend = build(&mut url)?;
        let (name, hosts) = url.finish()?;
        let timeout = endpoint::timeout(&hosts, patience.acquire_timeout, patience.ttl);
        Ok(Box::new(NetworkStore { backend, hosts, name, timeout, preferred: 0.into() }) as _)
    }))
}
