//! A generator's options, and the checks on them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::Snowflake;
use super::settings::Settings;
use super::state::ProcessState;
use crate::error::{Result, bail};
use crate::generator::interface::{Generator, block_on};
use crate::generator::options::{DEFAULT_ACQUIRE_TIMEOUT_MS, DEFAULT_NAMESPACE, check_ranges};
use crate::id::timestamp::MAX_MS;
use crate::lease::{Permanence, Terms, WorkerSet, check_namespace};
use crate::open::{DEFAULT_TTL_MS, IntoLeaser, LeaserChoice};
#[cfg(not(target_family = "wasm"))]
use crate::store::{CustomStore, Store};
use crate::system::clock::TimeSource;
use crate::system::fork::PerProcess;
use crate::{Clock, Layout, Order, SnowflakeId, Timestamp};

/// A shorter span would end before its renewal is written.
const MIN_LEASE_TTL_MS: u64 = 10;

/// The options of a [`Snowflake`]. [`Self::open`] checks them.
#[derive(Clone)]
#[must_use]
pub struct Builder {
    layout: Layout,
    namespace: String,
    workers: Option<String>,
    datacenter: Option<u64>,
    after_id: Option<SnowflakeId>,
    lease_ttl_ms: Option<u64>,
    permanent: bool,
    acquire_timeout_ms: u64,
    lazy: bool,
    max_clock_step_ms: u64,
    max_clock_skew_ms: u64,
    max_ahead_ms: u64,
    random_sequence_start: bool,
    token: Option<String>,
    clock: TimeSource,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            layout: Layout::default(),
            namespace: DEFAULT_NAMESPACE.to_owned(),
            workers: None,
            datacenter: None,
            after_id: None,
            lease_ttl_ms: None,
            permanent: false,
            acquire_timeout_ms: DEFAULT_ACQUIRE_TIMEOUT_MS,
            lazy: false,
            max_clock_step_ms: 5,
            max_clock_skew_ms: 10_000,
            max_ahead_ms: 0,
            random_sequence_start: false,
            token: None,
            clock: TimeSource::System,
        }
    }
}

impl Snowflake {
    /// A generator with the default options, on a worker from `leaser`: `"local"`,
    /// `"file:///dir"`, `"fixed:7"`, the URL of a store whose cargo feature is on (`etcd`,
    /// `postgres`, `redis`, `zookeeper`), that of a `snowmint serve` node (`http`), or your own
    /// [`Leaser`](crate::Leaser).
    pub fn open(leaser: impl IntoLeaser) -> Result<Self> {
        Self::builder().open(leaser)
    }

    /// The options, to be set before [`Builder::open`].
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Builder {
    /// The shape of the IDs.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// The pool within the store (`default`). IDs are unique within one pool only.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), ..self }
    }

    /// The workers that may be leased, such as `0-31,40`. By default, all.
    pub fn workers(self, set: impl Into<String>) -> Self {
        Self { workers: Some(set.into()), ..self }
    }

    /// In place of [`Self::workers`]: those of one datacenter.
    pub fn datacenter(self, datacenter: u64) -> Self {
        Self { datacenter: Some(datacenter), ..self }
    }

    /// The greatest existing ID. Opening fails unless new IDs are above it.
    pub fn after_id(self, id: impl Into<SnowflakeId>) -> Self {
        Self { after_id: Some(id.into()), ..self }
    }

    /// The longest span to ask for: by default 3 s of files, and 5 minutes of other leasers.
    pub fn lease_ttl_ms(self, ms: u64) -> Self {
        Self { lease_ttl_ms: Some(ms), ..self }
    }

    /// Leases to the layout's end. The worker then comes back only by a close or an operator.
    pub fn permanent(self, permanent: bool) -> Self {
        Self { permanent, ..self }
    }

    /// How long to wait for a free worker (30,000).
    pub fn acquire_timeout_ms(self, ms: u64) -> Self {
        Self { acquire_timeout_ms: ms, ..self }
    }

    /// Leases on first use. Until then the generator owns no thread, descriptor or claim.
    pub fn lazy(self, lazy: bool) -> Self {
        Self { lazy, ..self }
    }

    /// The greatest step back of the clock that is absorbed (5).
    pub fn max_clock_step_ms(self, ms: u64) -> Self {
        Self { max_clock_step_ms: ms, ..self }
    }

    /// How far the clock may be from the store's (10,000). 0 turns the check off.
    pub fn max_clock_skew_ms(self, ms: u64) -> Self {
        Self { max_clock_skew_ms: ms, ..self }
    }

    /// How far ahead of the clock an ID's time may be (0). Within that, a full tick moves on to the
    /// next without waiting, and a step back of the clock fails no call. The generator runs ahead
    /// by at most half of its span, and never leaves it. `fixed:` refuses this option.
    pub fn max_ahead_ms(self, ms: u64) -> Self {
        Self { max_ahead_ms: ms, ..self }
    }

    /// Starts a quiet tick at a random sequence, so that `id % shards` is even at low rates.
    pub fn random_sequence_start(self, random_sequence_start: bool) -> Self {
        Self { random_sequence_start, ..self }
    }

    /// The secret of an `http(s)://` leaser. Files and stores ignore it: a store's password goes
    /// into its URL.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// The source of time, for tests.
    pub fn clock(self, clock: impl Clock) -> Self {
        Self { clock: TimeSource::Injected(Arc::new(clock)), ..self }
    }

    /// Checks the options and, unless [`Self::lazy`], waits for a lease from `leaser`.
    pub fn open(self, leaser: impl IntoLeaser) -> Result<Snowflake> {
        self.open_choice(leaser.into_choice())
    }

    /// As [`Self::open`], with leases from your own [`Store`].
    #[cfg(not(target_family = "wasm"))]
    pub fn open_store(self, store: impl Store) -> Result<Snowflake> {
        self.open_choice(LeaserChoice::Store(CustomStore::boxed(store)))
    }

    fn open_choice(self, leaser: LeaserChoice) -> Result<Snowflake> {
        let ids = self.start(leaser)?;
        block_on(&ids, |waiter| ids.poll_open(waiter))?;
        Ok(ids)
    }

    /// A generator that has asked for no lease yet.
    pub(crate) fn start(self, source: LeaserChoice) -> Result<Snowflake> {
        let mut terms = self.terms()?;
        if self.permanent && source.is_custom() {
            terms.permanence = Permanence::ByAcquisition;
        }
        let restart_guard_ms = self.clock.is_system().then_some(self.max_clock_step_ms);
        let leaser = source.resolve(&terms, restart_guard_ms, self.given_token())?;
        // A folder's short default makes room for the lead, up to the default of the other leasers.
        let for_lead_ms = terms.span_for_lead_ms().min(DEFAULT_TTL_MS);
        terms.ttl_ms = self.lease_ttl_ms.unwrap_or(leaser.default_ttl_ms.max(for_lead_ms));
        let floor_tick = self.after_id.map_or(Ok(0), |id| self.tick_after(id))?;
        let settings = Settings {
            terms: Arc::new(terms),
            clock: self.clock,
            driver: leaser.driver,
            leaser_name: leaser.name,
            fork_hazard: if self.permanent { Some(PERMANENT_HAZARD) } else { leaser.fork_hazard },
            lazy: self.lazy,
            max_clock_step_ms: self.max_clock_step_ms,
            random_sequence_start: self.random_sequence_start,
        };
        Ok(Snowflake { state: PerProcess::new(ProcessState::new(settings, floor_tick)) })
    }

    /// Checks the options. A leaser may have another default for the ttl.
    pub(crate) fn terms(&self) -> Result<Terms> {
        self.check()?;
        Ok(Terms {
            layout: self.layout,
            workers: self.allowed_workers()?,
            namespace: self.namespace.clone(),
            ttl_ms: self.lease_ttl_ms.unwrap_or(DEFAULT_TTL_MS),
            permanence: if self.permanent { Permanence::ByRenewal } else { Permanence::Off },
            acquire_timeout: Duration::from_millis(self.acquire_timeout_ms),
            max_clock_skew_ms: self.max_clock_skew_ms,
            max_ahead_ms: self.max_ahead_ms,
        })
    }

    pub(crate) fn given_token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    fn check(&self) -> Result<()> {
        check_namespace(&self.namespace)?;
        check_ranges([
            ("lease_ttl_ms", self.lease_ttl_ms.unwrap_or(MAX_MS), MIN_LEASE_TTL_MS..=MAX_MS),
            ("acquire_timeout_ms", self.acquire_timeout_ms, 0..=MAX_MS),
            ("max_clock_step_ms", self.max_clock_step_ms, 0..=MAX_MS),
            ("max_clock_skew_ms", self.max_clock_skew_ms, 0..=MAX_MS),
            ("max_ahead_ms", self.max_ahead_ms, 0..=MAX_MS),
        ])?;
        if self.random_sequence_start && self.layout.order() != Order::WorkerSequence {
            bail!(
                InvalidArgument,
                "`random_sequence_start` does not help where the worker is an ID's lowest bits; \
                 remove the option, or use the order worker-sequence"
            );
        }
        Ok(())
    }

    fn allowed_workers(&self) -> Result<WorkerSet> {
        let range = match (&self.workers, self.datacenter) {
            (Some(_), Some(_)) => {
                bail!(InvalidArgument, "`workers` and `datacenter` are both set; keep one")
            }
            (Some(set), None) => return WorkerSet::parse(set, &self.layout),
            (None, Some(datacenter)) => self.layout.datacenter_workers(datacenter)?,
            (None, None) => (0, self.layout.max_worker()),
        };
        Ok(WorkerSet::new(vec![range]))
    }

    /// The first tick whose IDs are all above `id`, if that is no more than a moment away.
    fn tick_after(&self, id: SnowflakeId) -> Result<u64> {
        let now_ms = self.clock.exact_ms()?;
        self.layout.check_clock(now_ms)?;
        let time_in = |layout: Layout| Some(layout.decode(id).ok()?.timestamp_ms);
        // The process before this one may have run ahead too.
        let is_past = |ms: &u64| *ms <= now_ms + self.max_clock_step_ms + self.max_ahead_ms;
        if time_in(self.layout).filter(is_past).is_some() {
            return Ok(self.layout.tick_of(id.into()) + 1);
        }
        let dated = |name: &'static str| Some((time_in(name.parse().ok()?).filter(is_past)?, name));
        let hint = Layout::presets().filter_map(dated).max().map_or(String::new(), |(ms, name)| {
            format!(" (in `{name}` it is from {})", Timestamp(ms))
        });
        bail!(
            InvalidArgument,
            "new IDs would not be above `after_id` {id} in the layout {}; set `layout` to that of \
             the existing IDs{hint}, or set the clock",
            self.layout
        )
    }
}

const PERMANENT_HAZARD: &str = "its lease is `permanent`, so each child would keep a worker for \
                                good and use up the pool; remove that option, or open a generator \
                                in each child";

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("layout", &self.layout)
            .field("namespace", &self.namespace)
            .finish_non_exhaustive()
    }
}
