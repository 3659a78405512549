//! From a leaser string to its store. No message quotes the string, which may hold a password.

#[cfg(not(target_family = "wasm"))]
use crate::backends::FileStore;
#[cfg(not(target_family = "wasm"))]
use crate::endpoint::{Timeouts, split_scheme};
use crate::error::{Error, error};
#[cfg(not(target_family = "wasm"))]
use crate::error::{Result, bail};
#[cfg(not(target_family = "wasm"))]
use crate::store::Store;
use crate::text::nearest;

pub(crate) const LEASER_FORMS: &str = r#""local", "file:///dir", "fixed:7", a store's URL"#;

/// Makes `SCHEMES`, which every build has for its messages, and `open_network_store`, which has
/// only the back ends whose features are on.
macro_rules! network_stores {
    ($($module:ident, $feature:literal, $port:literal, [$($scheme:literal),+];)*) => {
        /// Each scheme of a URL, and the cargo feature that adds it.
        const SCHEMES: &[(&str, &str)] =
            &[$($(($scheme, $feature),)+)* ("http", "http"), ("https", "http")];

        /// `None` if this build has no store for `scheme`.
        #[cfg(not(target_family = "wasm"))]
        #[allow(unused_variables, reason = "a build may have no network store")]
        fn open_network_store(
            scheme: &str,
            rest: &str,
            timeouts: Timeouts,
        ) -> Option<Result<Box<dyn Store>>> {
            match scheme {
                $(
                    #[cfg(feature = $feature)]
                    $($scheme)|+ => {
                        let backend = crate::backends::$module::backend;
                        Some(crate::backends::network::open(scheme, rest, $port, backend, timeouts))
                    }
                )*
                _ => None,
            }
        }
    };
}

// The module in `backends`, its cargo feature, its default port, and its schemes.
network_stores! {
    etcd, "etcd", 2379, ["etcd", "etcds"];
    mysql, "mysql", 3306, ["jdbc:mysql", "mysql"];
    postgres, "postgres", 5432, ["jdbc:postgresql", "postgres", "postgresql"];
    redis, "redis", 6379, ["redis", "rediss"];
    zookeeper, "zookeeper", 2181, ["zookeeper", "zookeepers"];
}

/// Connects to nothing, and creates nothing.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn open_store(text: &str, timeouts: Timeouts) -> Result<Box<dyn Store>> {
    let (scheme, rest) = split_scheme(text)?;
    if let Some(store) = open_network_store(&scheme, rest.unwrap_or_default(), timeouts) {
        return store;
    }
    match (scheme.as_str(), rest, feature_of(&scheme)) {
        ("local", None, _) => Ok(Box::new(FileStore::local()?)),
        ("file", url, _) => Ok(Box::new(FileStore::from_url(url.unwrap_or_default())?)),
        ("fixed", ..) => bail!(
            InvalidArgument,
            "`fixed:` stores no leases or counters; name a store, such as \"local\" or a database's \
             URL"
        ),
        #[cfg(feature = "http")]
        ("http" | "https", ..) => bail!(
            Unsupported,
            "an {scheme}:// URL names nodes, and this needs a store; name the store that they use"
        ),
        (_, _, Some(feature)) => bail!(
            Unsupported,
            "this build has no {scheme}:// leaser; turn on snowmint's cargo feature `{feature}`"
        ),
        _ => Err(unknown_scheme(&scheme)),
    }
}

pub(crate) fn feature_of(scheme: &str) -> Option<&'static str> {
    SCHEMES.iter().find(|(known, _)| *known == scheme).map(|(_, feature)| *feature)
}

pub(super) fn unknown_scheme(scheme: &str) -> Error {
    let known = SCHEMES.iter().map(|(known, _)| *known).chain(["fixed", "file", "local"]);
    error!(
        InvalidArgument,
        "the leaser string has an unknown scheme, and the nearest is `{}`; use {LEASER_FORMS} or \
         your own leaser",
        nearest(scheme, known)
    )
}
