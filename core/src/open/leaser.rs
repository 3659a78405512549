//! From a leaser string, or a user's leaser, to what a generator runs on.
//!
//! No message quotes a leaser string, which may hold a password.

use std::sync::Arc;

#[cfg(not(target_family = "wasm"))]
use super::store::open_store;
#[cfg(target_family = "wasm")]
use super::store::{feature_of, unknown_scheme};
#[cfg(not(target_family = "wasm"))]
use crate::endpoint::Timeouts;
use crate::endpoint::split_scheme;
use crate::error::{Result, bail};
use crate::lease::{CUSTOM, Driver, Fixed, Leaser, Terms};
#[cfg(not(target_family = "wasm"))]
use crate::store::{CUSTOM_STORE_FORK_HAZARD, Store, StoreLeaser};
use crate::system::skew::SkewGauge;
use crate::text::digits;

/// Long enough to ride out a coordinator's outage.
pub(crate) const DEFAULT_TTL_MS: u64 = 5 * 60 * 1000;

const FIXED_FORK_HAZARD: &str = "parent and child would share one `fixed:` worker; use `local`, or \
    open a generator with its own number in each child";
const CUSTOM_LEASER_FORK_HAZARD: &str = "a copy of its leaser might grant the same span again; \
    declare the leaser `fork_safe` if it cannot, or open a generator in each child";

/// What a generator can be opened on: a leaser string, or any [`Leaser`].
pub trait IntoLeaser: sealed::Sealed {}

impl<T: sealed::Sealed> IntoLeaser for T {}

mod sealed {
    use super::{Leaser, LeaserChoice};

    pub trait Sealed {
        fn into_choice(self) -> LeaserChoice;
    }

    impl<L: Leaser> Sealed for L {
        fn into_choice(self) -> LeaserChoice {
            LeaserChoice::Custom(Box::new(self))
        }
    }

    macro_rules! texts {
        ($($text:ty),*) => {$(
            impl Sealed for $text {
                fn into_choice(self) -> LeaserChoice {
                    LeaserChoice::Text(self.into())
                }
            }
        )*};
    }

    texts!(&str, String, &String);
}

pub enum LeaserChoice {
    Text(String),
    Custom(Box<dyn Leaser>),
    /// A user's own store.
    #[cfg(not(target_family = "wasm"))]
    Store(Box<dyn Store>),
    /// A user's leaser that only a binding can call.
    ExternalCustom,
    /// Nodes that only a binding can reach, by their name in the stats.
    #[cfg(feature = "http")]
    ExternalNodes(String),
}

/// Ends each error that tells a JavaScript program that the wasm engine has no store.
#[cfg(any(feature = "http", target_family = "wasm"))]
pub(crate) const BUNDLER_ADVICE: &str = "If this program runs under Node, a bundler has chosen that \
    engine. Mark the package as external, and deploy node_modules with the bundle. The setting is \
    `serverExternalPackages: [\"snowmint\"]` for Next.js, `--external:snowmint` for esbuild, \
    `externals: { snowmint: \"commonjs snowmint\" }` for webpack, and \
    `ssr: { external: [\"snowmint\"] }` for Vite";

pub(crate) struct Resolved {
    pub(crate) driver: Driver,
    pub(crate) name: String,
    /// Why a forked child must not lease, with the remedy.
    pub(crate) fork_hazard: Option<&'static str>,
    pub(crate) default_ttl_ms: u64,
    /// Only a store has one.
    pub(crate) skew: Option<Arc<SkewGauge>>,
}

impl LeaserChoice {
    /// Whether a user wrote the leaser.
    pub(crate) fn is_custom(&self) -> bool {
        matches!(self, Self::Custom(_) | Self::ExternalCustom)
    }

    /// Touches no store.
    #[cfg_attr(any(not(feature = "http"), target_family = "wasm"), expect(unused_variables))]
    pub(crate) fn resolve(
        self,
        terms: &Terms,
        restart_guard_ms: Option<u64>,
        token: Option<&str>,
    ) -> Result<Resolved> {
        let text = match self {
            Self::Text(text) => text,
            Self::Custom(leaser) => return Ok(Resolved::of(leaser)),
            #[cfg(not(target_family = "wasm"))]
            Self::Store(store) => return Ok(Resolved::of_store(store, terms)),
            Self::ExternalCustom => return Ok(Resolved::external(CUSTOM.to_owned())),
            #[cfg(feature = "http")]
            Self::ExternalNodes(name) => return Ok(Resolved::external(name)),
        };
        match split_scheme(&text)? {
            (scheme, number) if scheme == "fixed" => {
                let worker = fixed_worker(number.unwrap_or_default(), terms)?;
                let leaser = Fixed { layout: terms.layout, worker, restart_guard_ms };
                Ok(Resolved {
                    name: leaser.describe(),
                    driver: Driver::Inline(Box::new(leaser)),
                    fork_hazard: Some(FIXED_FORK_HAZARD),
                    default_ttl_ms: DEFAULT_TTL_MS,
                    skew: None,
                })
            }
            #[cfg(all(feature = "http", not(target_family = "wasm")))]
            _ if crate::node::is_url(&text) => {
                let leaser = crate::backends::NodeLeaser::new(&text, token, terms)?;
                Ok(Resolved::of(Box::new(leaser)))
            }
            _ => on_store(&text, terms),
        }
    }
}

impl Resolved {
    fn of(leaser: Box<dyn Leaser>) -> Self {
        Self {
            name: leaser.describe(),
            fork_hazard: (!leaser.fork_safe()).then_some(CUSTOM_LEASER_FORK_HAZARD),
            driver: Driver::for_blocking(leaser),
            default_ttl_ms: DEFAULT_TTL_MS,
            skew: None,
        }
    }

    fn external(name: String) -> Self {
        Self {
            driver: Driver::External,
            name,
            fork_hazard: Some(CUSTOM_LEASER_FORK_HAZARD),
            default_ttl_ms: DEFAULT_TTL_MS,
            skew: None,
        }
    }

    #[cfg(not(target_family = "wasm"))]
    fn of_store(store: Box<dyn Store>, terms: &Terms) -> Self {
        let fork_hazard = (!store.fork_safe()).then_some(CUSTOM_STORE_FORK_HAZARD);
        let leaser = StoreLeaser::new(store, &terms.namespace, terms.layout);
        Self { fork_hazard, skew: Some(leaser.skew.clone()), ..Self::of(Box::new(leaser)) }
    }
}

fn fixed_worker(number: &str, terms: &Terms) -> Result<u64> {
    let max = terms.layout.max_worker();
    let Some(worker) = digits(number.trim()).filter(|worker| *worker <= max) else {
        bail!(
            InvalidArgument,
            "the worker after `fixed:` does not fit this layout; use 0 to {max}"
        );
    };
    if terms.max_ahead_ms > 0 {
        bail!(
            InvalidArgument,
            "`max_ahead_ms` cannot be used with fixed:{worker}, which keeps no record, so a restart \
             would repeat IDs; remove the option, or lease with `workers` set to {worker} from a \
             store, or from a folder that outlives a restart"
        );
    }
    if !terms.workers.contains(worker) {
        bail!(
            InvalidArgument,
            "fixed:{worker} is not among the allowed workers {}; change the number, or the allowed workers",
            terms.workers
        );
    }
    Ok(worker)
}

#[cfg(not(target_family = "wasm"))]
fn on_store(text: &str, terms: &Terms) -> Result<Resolved> {
    /// A folder has no outage to ride out, and a short span frees a dead process's worker soon.
    const FILE_TTL_MS: u64 = 3000;

    let ttl = std::time::Duration::from_millis(terms.ttl_ms);
    let store = open_store(text, Timeouts { acquire_timeout: terms.acquire_timeout, ttl })?;
    let leaser = Resolved::of_store(store, terms);
    Ok(match split_scheme(text)?.0.as_str() {
        "local" | "file" => Resolved { default_ttl_ms: FILE_TTL_MS, ..leaser },
        _ => leaser,
    })
}

#[cfg(target_family = "wasm")]
fn on_store(text: &str, _: &Terms) -> Result<Resolved> {
    let (scheme, rest) = split_scheme(text)?;
    if matches!((scheme.as_str(), rest), ("local", None) | ("file", _))
        || feature_of(&scheme).is_some()
    {
        bail!(
            Unsupported,
            "the wasm engine has no files or sockets; use `fixed:`, `http(s)://` or your own leaser. \
             {BUNDLER_ADVICE}"
        );
    }
    Err(unknown_scheme(&scheme))
}
