//! A store behind a network that loses, delays, repeats and reorders.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::broken_rules::{self, BrokenRule, is_broken};
use super::clock::true_wall;
use super::executor::{chance, now, roll, sleep, spawn};
use super::scenario::MS;
use super::world::{trace, world};
use crate::error::{BoxError, Result, bail};
use crate::store::{Entry, Key, Name, Session, Store};

/// What a client waits for a reply that does not come.
const TIMEOUT: u64 = 5 * MS;

/// Carries out `request` on the far side, no times, once or twice. Its replies may not come back.
pub(super) fn exchange<T>(request: impl Fn() -> T + Clone + 'static) -> Result<T> {
    let world = world();
    let (fault_rates, scenario) = (world.fault_rates(), &world.scenario);
    let travel =
        || sleep(if chance(fault_rates.late) { scenario.a_while() } else { roll(20..200) });
    let send_stray = || {
        let (request, delay) = (request.clone(), scenario.a_while());
        spawn(move || {
            sleep(delay);
            request();
        });
    };
    if chance(fault_rates.repeated) {
        send_stray();
    }
    if !chance(fault_rates.lost) {
        travel();
        let reply = request();
        travel();
        if !chance(fault_rates.lost) {
            return Ok(reply);
        }
    } else if chance(fault_rates.late * 4) {
        // It arrives after its sender has given up.
        send_stray();
    }
    sleep(TIMEOUT);
    bail!(StoreUnavailable, "timed out")
}

/// The far side. A write can be read at once, and lasts a crash only once it is synced.
#[derive(Default)]
pub(super) struct Disk {
    visible: BTreeMap<String, Vec<u8>>,
    durable: BTreeMap<String, Vec<u8>>,
    pub(super) away_until: u64,
}

impl Disk {
    pub(super) fn crash(&mut self) {
        self.visible = self.durable.clone();
    }

    pub(super) fn read(&self, name: &str) -> Option<&[u8]> {
        self.visible.get(name).map(Vec::as_slice)
    }

    fn swap(&mut self, name: &str, old: Option<&[u8]>, new: &[u8], syncs: bool) -> Result<bool> {
        let (new, compares) = broken_rules::on_write(name, old, new);
        if compares && self.read(name) != old {
            return Ok(false);
        }
        trace!("stored, synced={syncs}: {}", String::from_utf8_lossy(&new).replace('\n', " "));
        self.visible.insert(name.to_owned(), new.clone());
        if !syncs && is_broken(BrokenRule::UnsyncedWriteCounts) {
            return Ok(true);
        }
        if !syncs {
            bail!(StoreUnavailable, "the sync failed");
        }
        self.durable.insert(name.to_owned(), new);
        Ok(true)
    }
}

fn ask<T>(request: impl Fn(&mut Disk) -> Result<T> + Clone + 'static) -> Result<T> {
    exchange(move || {
        let world = world();
        let disk = &mut world.disk.borrow_mut();
        if now() < disk.away_until {
            bail!(StoreUnavailable, "the store is away");
        }
        request(disk)
    })?
}

/// A client of the one disk, in the one namespace.
pub(super) struct Client;

impl Store for Client {
    fn session(&self) -> Result<Box<dyn Session + '_>, BoxError> {
        Ok(Box::new(Client))
    }

    fn fork_safe(&self) -> bool {
        true
    }

    fn describe(&self) -> String {
        "the simulated store".to_owned()
    }
}

impl Session for Client {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        let name = key.name.to_owned();
        Ok(ask(move |disk| Ok(disk.visible.get(&name).cloned()))?)
    }

    fn list(&mut self, _: &str) -> Result<Vec<Entry>, BoxError> {
        let values = ask(|disk| Ok(disk.visible.clone()))?;
        Ok(values.into_iter().map(|(name, value)| Entry::new(name, value)).collect())
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        let (name, old, new) = (key.name.to_owned(), old.map(<[u8]>::to_vec), new.to_vec());
        let swapped = ask(move |disk| {
            disk.swap(&name, old.as_deref(), &new, !chance(world().fault_rates().unsynced))
        });
        let is_counter = Name::parse_counter(key.name).is_some();
        match is_counter && is_broken(BrokenRule::BlockIsUsedThoughItsWriteFailed) {
            true => swapped.or(Ok(true)),
            false => Ok(swapped?),
        }
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        Ok(ask(|_| Ok(true_wall() / MS..=true_wall() / MS))?)
    }
}
