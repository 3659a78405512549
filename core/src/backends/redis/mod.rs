//! Redis and Valkey: one hash for each namespace, and a script that compares and sets.

mod config;
mod durability;
mod inspect;
mod wire;

use std::ops::RangeInclusive;

use self::config::{Config, Login};
use self::durability::Durability;
use self::wire::{Wire, texts};
use super::network::{Backend, Connection};
use crate::endpoint::{Address, Url};
use crate::error::{BoxError, Result};
use crate::net::error::{ServerError, ServerResult};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::Deadline;
use crate::net::tls::Tls;
use crate::store::inspection::Inspection;
use crate::store::{Entry, Key, Session};
use crate::text::digits;

/// A missing field reads as `false`, and a missing argument as `nil`.
const COMPARE_AND_SET: &str = "\
    if redis.call('HGET', KEYS[1], ARGV[1]) ~= (ARGV[3] or false) then return 0 end \
    redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) \
    return 1";

struct Redis {
    config: Config,
    durability: Durability,
}

pub(crate) fn backend(url: &mut Url) -> Result<Box<dyn Backend>> {
    let config = config::parse(url)?;
    Ok(Box::new(Redis { durability: Durability::new(config.allows_unsafe), config }))
}

impl Backend for Redis {
    fn connect(
        &self,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Box<dyn Connection + '_>> {
        let Config { tls, login, database, .. } = &self.config;
        let mut wire = Wire::new(Tls::connect(tls.as_ref(), address, deadline)?);
        sign_in(&mut wire, login)?;
        if *database != 0 {
            wire.call("SELECT", &[database.to_string().as_bytes()])?;
        }
        let is_rewriting = self.durability.check(&mut wire, address)?;
        let (durability, address) = (&self.durability, address.clone());
        Ok(Box::new(Client { wire, durability, address, is_rewriting, database: *database }))
    }
}

fn sign_in(wire: &mut Wire, login: &Login) -> ServerResult<()> {
    let reply = match login {
        Login::Anonymous => return Ok(()),
        Login::Password(user, password) => {
            let password = password.read()?;
            let words: Vec<_> = user.iter().chain([&password]).map(String::as_bytes).collect();
            wire.call("AUTH", &words)
        }
        // As a password first, because the server logs the name of a user that it refuses.
        Login::Word(word) => match wire.call("AUTH", &[word.as_bytes()]) {
            Err(error) if error.is_rejection() && !is_full(&error) => {
                wire.call("AUTH", &[word.as_bytes(), b""])
            }
            reply => reply,
        },
    };
    // The server's own words may repeat the password, so they are replaced.
    match reply {
        Err(error) if is_full(&error) => Err(ServerError::busy("has too many clients")),
        Err(error) if error.is_rejection() => {
            Err(ServerError::denied("refused the user or the password"))
        }
        reply => reply.map(drop),
    }
}

fn is_full(error: &ServerError) -> bool {
    error.is_rejected_saying("max number")
}

struct Client<'a> {
    wire: Wire,
    durability: &'a Durability,
    address: Address,
    /// Whether the server was rewriting its append-only file when we connected.
    is_rewriting: bool,
    database: u64,
}

const HASH_PREFIX: &str = "snowmint:ns-";

fn hash(namespace: &str) -> Vec<u8> {
    format!("{HASH_PREFIX}{namespace}").into_bytes()
}

impl Connection for Client<'_> {
    fn inspect(&mut self, marker: Key<'_>) -> ServerResult<Inspection> {
        let (wire, hash) = (&mut self.wire, hash(marker.namespace));
        let mut findings = self.durability.inspect(wire, &self.address)?;
        findings.extend(inspect::pool_in_another_database(wire, self.database, &hash, marker)?);
        Ok(Inspection { findings, namespaces: inspect::namespaces(wire, HASH_PREFIX)? })
    }
}

impl Session for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        let mut reply = self.wire.call("HGET", &[&hash(key.namespace), key.name.as_bytes()])?;
        Ok(reply.pop().ok_or_else(ServerError::garbled)?)
    }

    fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
        let reply =
            self.wire.call_within(ReplyLimit::for_listing(), "HGETALL", &[&hash(namespace)])?;
        let mut items = reply.into_iter().flatten();
        let pair = || Some(Entry::new(String::from_utf8_lossy(&items.next()?), items.next()?));
        Ok(std::iter::from_fn(pair).collect())
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        let hash = hash(key.namespace);
        let mut arguments = vec![COMPARE_AND_SET.as_bytes(), b"1", &hash, key.name.as_bytes(), new];
        arguments.extend(old);
        match texts(self.wire.call("EVAL", &arguments)?).concat().as_str() {
            "1" if self.is_rewriting => {
                self.durability.confirm(&mut self.wire, &self.address)?;
                Ok(true)
            }
            "1" => Ok(true),
            "0" => Ok(false),
            _ => Err(ServerError::garbled().into()),
        }
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        let parts: Vec<_> =
            texts(self.wire.call("TIME", &[])?).iter().map(|part| digits(part)).collect();
        let [Some(seconds), Some(micros)] = parts[..] else {
            return Err(ServerError::garbled().into());
        };
        let now_ms = seconds.saturating_mul(1000).saturating_add(micros / 1000);
        Ok(now_ms..=now_ms)
    }
}
