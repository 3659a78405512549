//! A store behind a network that loses, delays, repeats and reorders.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::clock::true_wall;
use super::executor::{chance, now, roll, sleep, spawn};
use super::weather::MS;
use super::world::{trace, world};
use crate::error::{Result, bail};
use crate::store::{Key, Name, Session, Store};

/// What a client waits for a reply that does not come.
const TIMEOUT: u64 = 5 * MS;

/// Carries out `request` on the far side, no times, once or twice. Its replies may not come back.
pub(super) fn exchange<T>(request: impl Fn() -> T + Clone + 'static) -> Result<T> {
    let world = world();
    let (mishaps, weather) = (world.mishaps(), &world.weather);
    let travel = || sleep(if chance(mishaps.late) { weather.a_while() } else { roll(20..200) });
    let send_stray = || {
        let (request, delay) = (request.clone(), weather.a_while());
        spawn(move || {
            sleep(delay);
            request();
        });
    };
    if chance(mishaps.repeated) {
        send_stray();
    }
    if !chance(mishaps.lost) {
        travel();
        let reply = request();
        travel();
        if !chance(mishaps.lost) {
            return Ok(reply);
        }
    } else if chance(mishaps.late * 4) {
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

    fn swap(&mut self, name: &str, old: Option<&[u8]>, new: &[u8], syncs: bool) -> Result<bool> {
        if self.visible.get(name).map(Vec::as_slice) != old {
            return Ok(false);
        }
        trace!("stored, synced={syncs}: {}", String::from_utf8_lossy(new).replace('\n', " "));
        self.visible.insert(name.to_owned(), new.to_vec());
        if !syncs {
            bail!(StoreUnavailable, "the sync failed");
        }
        self.durable.insert(name.to_owned(), new.to_vec());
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
    fn session(&self) -> Box<dyn Session + '_> {
        Box::new(Client)
    }

    fn describe(&self) -> String {
        "the simulated store".to_owned()
    }
}

impl Session for Client {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>> {
        let name = key.name.to_string();
        ask(move |disk| Ok(disk.visible.get(&name).cloned()))
    }

    fn list(&mut self, _: &str) -> Result<Vec<(u64, Result<Vec<u8>>)>> {
        ask(|disk| {
            let record = |worker| disk.visible.get(&Name::Worker(worker).to_string()).cloned();
            let workers = 0..world().weather.workers;
            Ok(workers.filter_map(|worker| Some((worker, Ok(record(worker)?)))).collect())
        })
    }

    fn list_counters(&mut self, _: &str) -> Result<Vec<(String, Result<Vec<u8>>)>> {
        unreachable!("the simulation has no operator")
    }

    fn compare_and_swap(&mut self, key: Key<'_>, old: Option<&[u8]>, new: &[u8]) -> Result<bool> {
        let (name, old, new) = (key.name.to_string(), old.map(<[u8]>::to_vec), new.to_vec());
        ask(move |disk| disk.swap(&name, old.as_deref(), &new, !chance(world().mishaps().unsynced)))
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>> {
        ask(|_| Ok(true_wall() / MS..=true_wall() / MS))
    }
}
