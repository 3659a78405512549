//! The pool that a database leases its worker from.

use super::state::{Phase, StoredLease};
use crate::endpoint::Timeouts;
use crate::error::{Code, Error, Result, bail};
use crate::lease::holder::{UnconfirmedHolders, random_name};
use crate::lease::{Leaser, Terms};
use crate::open::open_store;
use crate::quote::quoted;
use crate::store::{Pool, StoreLeaser};
use crate::{Layout, Lease, system};

pub(super) struct WorkerPool {
    leaser: StoreLeaser,
    records: Pool,
    namespace: String,
    layout: Layout,
}

impl WorkerPool {
    /// Connects to nothing.
    pub(super) fn open(store: &str, namespace: &str, layout: Layout) -> Result<Self> {
        let leaser = StoreLeaser::new(open_store(store, Timeouts::FULL)?, namespace, layout);
        let records = Pool::open(store, namespace)?;
        Ok(Self { leaser, records, namespace: namespace.to_owned(), layout })
    }

    /// A lease for a few seconds, which ends by itself if we die before it is stored.
    pub(super) fn acquire(&self, client: &str, terms: &Terms) -> Result<(Lease, StoredLease)> {
        let now_ms = system::wall_ms();
        self.layout.check_clock(now_ms)?;
        let lease = self.leaser.acquire_for(Some(client), &terms.acquisition(now_ms))?;
        let stored = StoredLease {
            phase: Phase::Pending,
            pool: self.records.describe(),
            namespace: self.namespace.clone(),
            worker: lease.worker,
            token: lease.token.clone().unwrap_or_default(),
            next_holder: random_name()?,
        };
        Ok((lease, stored))
    }

    /// Extends a lease to the layout's end, and gives its first tick. `None` if it was lost.
    pub(super) fn make_permanent(
        &self,
        lease: &Lease,
        next_holder: &str,
        terms: &Terms,
    ) -> Result<Option<u64>> {
        let request = terms.renewal(system::wall_ms(), Default::default());
        let renewed = self.leaser.renew_for(None, lease, next_holder, &request)?;
        renewed.map(|lease| Ok(terms.usable_ticks(&lease, &request)?.0)).transpose()
    }

    /// Whether the pool still has `lease`. It fails if the lease seems to be from another pool,
    /// since two pools would repeat each other's IDs.
    pub(super) fn holds(&self, lease: &StoredLease) -> Result<bool> {
        let entry = self.records.list()?.into_iter().find(|entry| entry.worker == lease.worker);
        // The token's holder has only the first, short lease, which cannot cover a schema that mints.
        let is_ours = |holder: String| {
            holder == lease.next_holder
                || (lease.phase != Phase::Active && lease.token.starts_with(&holder))
        };
        let is_held = entry.and_then(|entry| entry.holder).is_some_and(is_ours);
        let name = self.records.describe();
        if !is_held && (&lease.pool, &lease.namespace) != (&name, &self.namespace) {
            bail!(
                InvalidArgument,
                "this schema's worker {} is leased from namespace {} of {}, and not from namespace \
                 {} of {name}; pass that pool. If it has moved, see docs/sql.md",
                lease.worker,
                quoted(&lease.namespace),
                lease.pool,
                quoted(&self.namespace)
            );
        }
        Ok(is_held)
    }

    /// Does nothing unless the pool still has `stored`, under either of its holder's names.
    pub(super) fn release(&self, stored: &StoredLease, last_used_ms: u64) -> Result<()> {
        let mut lease =
            Lease::new(stored.worker, 0, self.layout.end_ms()).with_token(&stored.token);
        lease.unconfirmed = UnconfirmedHolders::new(vec![stored.next_holder.clone()]);
        let failed = |error| Error::from_callback(error, Code::StoreUnavailable, "the pool failed");
        self.leaser.release(&lease, last_used_ms).map_err(failed)
    }
}
