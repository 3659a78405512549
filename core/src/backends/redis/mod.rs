//! Redis and Valkey: one hash for each namespace, and a script that compares and sets.

mod config;
mod durability;
mod wire;

use std::ops::RangeInclusive;

use self::config::{Config, Login};
use self::durability::Durability;
use self::wire::{Wire, error_of, texts};
use super::network::{Backend, Connection};
use crate::endpoint::{Address, Url};
use crate::error::Result;
use crate::net::allowance::Allowance;
use crate::net::error::{ServerError, ServerResult};
use crate::net::socket::Deadline;
use crate::net::tls::Tls;
use crate::store::{Key, escaped};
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
            wire.ask("SELECT", &[database.to_string().as_bytes()])?;
        }
        let is_rewriting = self.durability.check(&mut wire, address)?;
        let (durability, address) = (&self.durability, address.clone());
        Ok(Box::new(Client { wire, durability, address, is_rewriting }))
    }
}

fn sign_in(wire: &mut Wire, login: &Login) -> ServerResult<()> {
    let answer = match login {
        Login::Anonymous => return Ok(()),
        Login::Password(user, password) => {
            let password = password.read()?;
            let words: Vec<_> = user.iter().chain([&password]).map(String::as_bytes).collect();
            wire.call("AUTH", &words)?
        }
        // As a password first, because the server logs the name of a user that it refuses.
        Login::Word(word) => match wire.call("AUTH", &[word.as_bytes()])? {
            Err(refusal) if !is_full(&refusal) => wire.call("AUTH", &[word.as_bytes(), b""])?,
            answer => answer,
        },
    };
    // Its own words may repeat the password.
    answer.map(drop).map_err(|refusal| match is_full(&refusal) {
        true => ServerError::busy("has too many clients"),
        false => ServerError::denied("refused the user or the password"),
    })
}

fn is_full(refusal: &str) -> bool {
    refusal.contains("max number")
}

struct Client<'a> {
    wire: Wire,
    durability: &'a Durability,
    address: Address,
    /// Whether the server was rewriting its append-only file when we connected.
    is_rewriting: bool,
}

fn hash(namespace: &str) -> Vec<u8> {
    format!("snowmint:ns-{}", escaped(namespace)).into_bytes()
}

impl Connection for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> ServerResult<Option<Vec<u8>>> {
        let mut reply =
            self.wire.ask("HGET", &[&hash(key.namespace), key.name.to_string().as_bytes()])?;
        reply.pop().ok_or_else(ServerError::garbled)
    }

    fn list(&mut self, namespace: &str) -> ServerResult<Vec<(String, Vec<u8>)>> {
        let reply =
            self.wire.call_within(Allowance::for_listing(), "HGETALL", &[&hash(namespace)])?;
        let mut items = reply.map_err(|refusal| error_of(&refusal))?.into_iter().flatten();
        let pair = || Some((String::from_utf8_lossy(&items.next()?).into_owned(), items.next()?));
        Ok(std::iter::from_fn(pair).collect())
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> ServerResult<bool> {
        let (hash, field) = (hash(key.namespace), key.name.to_string());
        let mut arguments = vec![COMPARE_AND_SET.as_bytes(), b"1", &hash, field.as_bytes(), new];
        arguments.extend(old);
        match texts(self.wire.ask("EVAL", &arguments)?).concat().as_str() {
            "1" if self.is_rewriting => {
                self.durability.confirm(&mut self.wire, &self.address).map(|()| true)
            }
            "1" => Ok(true),
            "0" => Ok(false),
            _ => Err(ServerError::garbled()),
        }
    }

    fn clock_ms(&mut self) -> ServerResult<RangeInclusive<u64>> {
        let parts: Vec<_> =
            texts(self.wire.ask("TIME", &[])?).iter().map(|part| digits(part)).collect();
        let [Some(seconds), Some(micros)] = parts[..] else { return Err(ServerError::garbled()) };
        let now_ms = seconds.saturating_mul(1000).saturating_add(micros / 1000);
        Ok(now_ms..=now_ms)
    }
}
