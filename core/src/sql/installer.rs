//! Gives a schema a permanent worker, and takes it back.
//!
//! The pool and the database are two systems, so the steps are ordered to leave, wherever we die,
//! either a short lease that ends by itself, or a row from which the next run can release it:
//!
//! | install | uninstall |
//! |---|---|
//! | lease a worker for a few seconds | seal the row, and store the last tick used |
//! | create the functions, and a pending row | release the worker after that tick |
//! | make the lease permanent | delete the row |
//! | set the sequences, and make the row active | drop the functions |

use std::time::Duration;

use super::database::Database;
use super::pool::WorkerPool;
use super::schema::Schema;
use super::state::{Contents, Phase, State, StoredLease, installed_layout};
use crate::error::{Code, Result, bail};
use crate::lease::Terms;
use crate::quote::quoted;
use crate::store::record::SCHEMA_LABEL;
use crate::{Builder, Lease, Timestamp, system};

const PAUSE: Duration = Duration::from_millis(100);

/// How long another install gets to finish. Taking over sooner would be just as safe.
const RIVAL_TIMEOUT: Duration = Duration::from_secs(5);

/// A lead that a busy moment does not explain.
const NOTABLE_LEAD_MS: u64 = 60_000;

/// Where the functions are, and where their worker comes from.
pub struct Target<'a> {
    /// A PostgreSQL URL.
    pub database: &'a str,
    /// The schema's name, unquoted.
    pub schema: &'a str,
    /// The pool's store.
    pub leaser: &'a str,
}

/// The outcome of [`install`].
pub struct Installed {
    /// The worker that the schema mints with.
    pub worker: u64,
    /// Whether this call leased it.
    pub is_new: bool,
}

/// The outcome of [`uninstall`].
pub enum Uninstalled {
    /// The schema did not have the functions.
    Nothing,
    /// It had them, but no worker of its own.
    Functions,
    /// It also had this worker, which is free after this time.
    Worker(u64, Timestamp),
}

/// Creates the functions, and leases them a worker as `options` allow, unless they have one.
pub fn install(target: &Target<'_>, options: Builder) -> Result<Installed> {
    let terms = &options.permanent(true).terms()?;
    let (schema, database) = (Schema::new(target.schema)?, Database::open(target.database)?);
    let installer = Installer {
        state: State::new(&database, &schema, terms.layout)?,
        pool: WorkerPool::open(target.leaser, &terms.namespace, terms.layout)?,
    };
    installer.install(&format!("{SCHEMA_LABEL}{schema} of {}", database.describe()), terms)
}

/// Releases the worker, and drops the functions. It refuses while anything depends on them.
pub fn uninstall(target: &Target<'_>) -> Result<Uninstalled> {
    let (schema, database) = (Schema::new(target.schema)?, Database::open(target.database)?);
    let Some(layout) = installed_layout(&database, &schema)? else {
        return Ok(Uninstalled::Nothing);
    };
    let mut outcome = Uninstalled::Functions;
    loop {
        let state = State::new(&database, &schema, layout)?;
        state.check_unused()?;
        let Some(lease) = state.read()?.own else {
            if state.drop_all()? {
                return Ok(outcome);
            }
            continue;
        };
        let pool = WorkerPool::open(target.leaser, &lease.namespace, layout)?;
        let is_held = pool.holds(&lease)?;
        let free_after = Installer { state, pool }.give_back(&lease)?;
        if is_held {
            outcome = Uninstalled::Worker(lease.worker, free_after);
        }
    }
}

struct Installer<'a> {
    state: State<'a>,
    pool: WorkerPool,
}

impl Installer<'_> {
    /// `client` is what the pool's operators see as the holder.
    fn install(&self, client: &str, terms: &Terms) -> Result<Installed> {
        let started = system::monotonic();
        loop {
            let Contents { own, inherited, last_use } = self.read_after_rival()?;
            let is_held = own.as_ref().map_or(Ok(false), |own| self.pool.holds(own))?;
            if let Some(own) = &own {
                let is_minting =
                    |(worker, _): &_| own.phase == Phase::Active && *worker == own.worker;
                let Some((worker, last_used_ms)) = last_use.filter(is_minting) else {
                    self.give_back(own)?;
                    continue;
                };
                if is_held && terms.workers.contains(worker) {
                    warn_of_lead(last_used_ms, terms);
                    self.state.write_functions()?;
                    return Ok(Installed { worker, is_new: false });
                }
            }
            let (lease, stored) = match self.pool.acquire(client, terms) {
                Err(error) if error.code() == Code::NoFreeWorker => {
                    let waited = system::monotonic() - started;
                    let wait = Duration::from_millis(error.retry_after_ms().unwrap_or_default());
                    // The holder may be another install of this very schema.
                    if waited + wait > terms.acquire_timeout && self.state.read()?.own == own {
                        return Err(terms.no_free_worker(waited, Some(&error)));
                    }
                    system::sleep(PAUSE);
                    continue;
                }
                acquired => acquired?,
            };
            let adopted = own
                .map_or(Ok(()), |old| self.make_room(&old, is_held))
                .and_then(|()| self.adopt(&lease, &stored, terms));
            if let Ok(true) = adopted {
                inherited.inspect(warn_of_copy);
                return Ok(Installed { worker: lease.worker, is_new: true });
            }
            if let Err(error) = self.give_back(&stored) {
                log::warn!(
                    "worker {} may still be leased, until `snowmint sql install` or `uninstall` \
                     runs again: {error}",
                    lease.worker
                );
            }
            adopted?;
        }
    }

    /// What the schema holds, once another install has had time to finish.
    fn read_after_rival(&self) -> Result<Contents> {
        let deadline = system::monotonic() + RIVAL_TIMEOUT;
        loop {
            let contents = self.state.read()?;
            let has_rival = contents.own.as_ref().is_some_and(|own| own.phase == Phase::Pending);
            if !has_rival || system::monotonic() > deadline {
                return Ok(contents);
            }
            system::sleep(PAUSE);
        }
    }

    fn make_room(&self, old: &StoredLease, is_held: bool) -> Result<()> {
        if is_held {
            return self.give_back(old).map(drop);
        }
        log::warn!(
            "the pool no longer had this schema's lease of worker {}, as after a forced release or a \
             restore; if another generator has used that worker since, IDs may have repeated",
            old.worker
        );
        self.state.forget(old)
    }

    /// Whether the schema now mints with `lease`. It does not if another install came first.
    fn adopt(&self, lease: &Lease, stored: &StoredLease, terms: &Terms) -> Result<bool> {
        if !self.state.record(stored)? {
            return Ok(false);
        }
        match self.pool.make_permanent(lease, &stored.next_holder, terms)? {
            Some(first_tick) if self.state.activate(stored, first_tick)? => Ok(true),
            _ => bail!(
                LeaseExpired,
                "the lease of worker {} was taken back before the install had finished, perhaps by \
                 another install or uninstall; run this again",
                lease.worker
            ),
        }
    }

    /// Releases a lease in any phase, and gives the time after which its worker is free.
    fn give_back(&self, lease: &StoredLease) -> Result<Timestamp> {
        // The clock covers stamps that a crash made the database forget.
        let last_used_ms = self.state.seal(lease)?.max(system::wall_ms());
        self.pool.release(lease, last_used_ms)?;
        self.state.forget(lease)?;
        Ok(Timestamp(last_used_ms))
    }
}

fn warn_of_lead(last_used_ms: u64, terms: &Terms) {
    if last_used_ms > system::wall_ms() + terms.layout.tick_ms() + NOTABLE_LEAD_MS {
        log::warn!(
            "this schema's IDs have reached {}, ahead of the clock. They stay unique; to make their \
             times right again, set `workers` to a set without its present worker",
            Timestamp(last_used_ms)
        );
    }
}

fn warn_of_copy(StoredLease { worker, namespace, pool, .. }: &StoredLease) {
    log::warn!(
        "this database is a copy of one that leased worker {worker} from namespace {} of {pool}. \
         That lease was left alone; once the original is gone for good, end it with `snowmint leases \
         release`. If the two now use different pools, keep their IDs out of one column",
        quoted(namespace)
    );
}
