//! The Snowflake generator, its options and its stats.

use std::sync::Arc;

use snowmint::binding::{self, Naming, Value};
use snowmint::{Builder, IntoLeaser, Result};

use crate::callbacks::{Clock, HostClock, HostLeaser, Leaser};
use crate::direct::address_of;
use crate::error::{SnowmintError, boundary, panic_if_hooked};
use crate::exit;
use crate::layout::{Decoded, Layout};
use crate::values::{self, Id, batch, integer, signed};

/// The options of a generator. What is left out has its default.
#[derive(uniffi::Record)]
pub struct SnowflakeOptions {
    #[uniffi(default = None)]
    layout: Option<String>,
    #[uniffi(default = None)]
    namespace: Option<String>,
    #[uniffi(default = None)]
    workers: Option<String>,
    #[uniffi(default = None)]
    datacenter: Option<i64>,
    #[uniffi(default = None)]
    after_id: Option<Id>,
    #[uniffi(default = None)]
    lease_ttl_ms: Option<i64>,
    #[uniffi(default = None)]
    permanent: Option<bool>,
    #[uniffi(default = None)]
    acquire_timeout_ms: Option<i64>,
    #[uniffi(default = None)]
    lazy: Option<bool>,
    #[uniffi(default = None)]
    max_clock_step_ms: Option<i64>,
    #[uniffi(default = None)]
    max_clock_skew_ms: Option<i64>,
    #[uniffi(default = None)]
    random_sequence_start: Option<bool>,
    #[uniffi(default = None)]
    token: Option<String>,
    #[uniffi(default = None)]
    clock: Option<Arc<dyn Clock>>,
    #[uniffi(default = None)]
    max_ahead_ms: Option<i64>,
}

impl SnowflakeOptions {
    fn builder(&self) -> Result<Builder> {
        let values = [
            ("layout", self.layout.as_deref().map(Value::Text)),
            ("namespace", self.namespace.as_deref().map(Value::Text)),
            ("workers", self.workers.as_deref().map(Value::Text)),
            ("datacenter", self.datacenter.map(integer)),
            ("afterId", self.after_id.as_ref().map(Id::value)),
            ("leaseTtlMs", self.lease_ttl_ms.map(integer)),
            ("permanent", self.permanent.map(Value::Bool)),
            ("acquireTimeoutMs", self.acquire_timeout_ms.map(integer)),
            ("lazy", self.lazy.map(Value::Bool)),
            ("maxClockStepMs", self.max_clock_step_ms.map(integer)),
            ("maxClockSkewMs", self.max_clock_skew_ms.map(integer)),
            ("maxAheadMs", self.max_ahead_ms.map(integer)),
            ("randomSequenceStart", self.random_sequence_start.map(Value::Bool)),
            ("token", self.token.as_deref().map(Value::Text)),
        ];
        let mut builder = Builder::default();
        for (name, value) in values {
            if let Some(value) = value {
                binding::set_option(&mut builder, name, value, Naming::Camel)?;
            }
        }
        Ok(match &self.clock {
            Some(clock) => builder.clock(HostClock(Arc::clone(clock))),
            None => builder,
        })
    }
}

/// A generator of strictly increasing IDs. Threads may share one. Dropping it releases the lease.
#[derive(uniffi::Object)]
pub struct Snowflake(Arc<snowmint::Snowflake>);

impl Snowflake {
    fn open(leaser: impl IntoLeaser, is_callback: bool, options: SnowflakeOptions) -> Result<Self> {
        let generator = Arc::new(options.builder()?.open(leaser)?);
        exit::watch(&generator, is_callback || options.clock.is_some());
        Ok(Self(generator))
    }
}

#[uniffi::export]
impl Snowflake {
    /// Leases a worker from `local`, `file:///dir`, `fixed:7` or a URL.
    #[uniffi::constructor]
    fn new(leaser: &str, options: SnowflakeOptions) -> Result<Self, SnowmintError> {
        boundary(|| Self::open(leaser, false, options))
    }

    /// Leases a worker from a leaser of your own.
    #[uniffi::constructor]
    fn with_leaser(
        leaser: Arc<dyn Leaser>,
        options: SnowflakeOptions,
    ) -> Result<Self, SnowmintError> {
        boundary(|| Self::open(HostLeaser(leaser), true, options))
    }

    /// Mints one ID. Waits if the tick is full, or for one attempt to lease.
    fn next(&self) -> Result<i64, SnowmintError> {
        boundary(|| self.0.next_id().map(signed))
    }

    /// Mints one ID, or gives nothing where `next` would wait.
    fn try_next(&self) -> Result<Option<i64>, SnowmintError> {
        boundary(|| Ok(self.0.try_next_id()?.map(signed)))
    }

    /// Mints `count` IDs, at most 10,000,000.
    fn batch(&self, count: i32) -> Result<Vec<i64>, SnowmintError> {
        boundary(|| batch(count, |ids| self.0.fill(ids)))
    }

    /// As `next`, with `shard` in the ID's lowest bits. The layout must have a shard.
    fn next_in_shard(&self, shard: i64) -> Result<i64, SnowmintError> {
        boundary(|| self.0.next_in_shard(values::shard(shard)?).map(signed))
    }

    /// As `tryNext`, in `shard`.
    fn try_next_in_shard(&self, shard: i64) -> Result<Option<i64>, SnowmintError> {
        boundary(|| Ok(self.0.try_next_in_shard(values::shard(shard)?)?.map(signed)))
    }

    /// As `batch`, with every ID in `shard`.
    fn batch_in_shard(&self, shard: i64, count: i32) -> Result<Vec<i64>, SnowmintError> {
        boundary(|| batch(count, |ids| self.0.fill_in_shard(values::shard(shard)?, ids)))
    }

    /// Takes an ID apart with this generator's layout.
    fn decode(&self, id: Id) -> Result<Decoded, SnowmintError> {
        boundary(|| binding::decode(id.value(), &self.0.layout()).map(Decoded::from))
    }

    /// For the JVM's direct calls, and for nothing else. It holds while this object lives.
    fn address(&self) -> i64 {
        address_of::<snowmint::Snowflake>(&self.0)
    }

    fn layout(&self) -> Result<Layout, SnowmintError> {
        boundary(|| Ok(self.0.layout().into()))
    }

    fn stats(&self) -> Result<Stats, SnowmintError> {
        boundary(|| {
            panic_if_hooked();
            Ok(self.0.stats().into())
        })
    }

    /// Ends minting in every thread, and waits up to 5 s for the release.
    fn close(&self) -> Result<(), SnowmintError> {
        boundary(|| {
            self.0.close();
            Ok(())
        })
    }
}

/// A snapshot of a generator's health and counters.
#[derive(uniffi::Record)]
pub struct Stats {
    leaser: String,
    worker: Option<i64>,
    healthy: bool,
    ids: i64,
    sequence_waits: i64,
    clock_steps: i64,
    clock_errors: i64,
    renewals: i64,
    renewal_failures: i64,
    lease_remaining_ms: i64,
    layout_remaining_ms: i64,
    ahead_ms: i64,
}

impl From<snowmint::Stats> for Stats {
    fn from(stats: snowmint::Stats) -> Self {
        Self {
            leaser: stats.leaser,
            worker: stats.worker.map(signed),
            healthy: stats.healthy,
            ids: signed(stats.ids),
            sequence_waits: signed(stats.sequence_waits),
            clock_steps: signed(stats.clock_steps),
            clock_errors: signed(stats.clock_errors),
            renewals: signed(stats.renewals),
            renewal_failures: signed(stats.renewal_failures),
            lease_remaining_ms: signed(stats.lease_remaining_ms),
            layout_remaining_ms: signed(stats.layout_remaining_ms),
            ahead_ms: signed(stats.ahead_ms),
        }
    }
}
