//! Redis and Valkey: one hash for each namespace, and a script that compares and sets.

use std::io::BufReader;
use std::ops::RangeInclusive;

use super::fault::{Fault, Outcome, said};
use super::socket::{self, Deadline, Stream};
use super::tls::Tls;
use super::{Backend, Connection};
use crate::endpoint::{Address, Url};
use crate::error::{Code, Result, bail};
use crate::store::{Key, escaped};
use crate::text::digits;

/// A missing field reads as `false`, and a missing argument as `nil`.
const COMPARE_AND_SET: &str = "\
    if redis.call('HGET', KEYS[1], ARGV[1]) ~= (ARGV[3] or false) then return 0 end \
    redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) \
    return 1";

struct Redis {
    tls: Option<Tls>,
    /// The arguments of `AUTH`.
    credentials: Vec<String>,
    database: u64,
    allows_unsafe: bool,
}

pub(super) fn backend(url: &mut Url) -> Result<Box<dyn Backend>> {
    let Some(database) = digits(if url.path.is_empty() { "0" } else { &url.path }) else {
        bail!(InvalidArgument, "the path of a Redis leaser is a database's number; write /0");
    };
    let allows_unsafe = match url.take("allow_unsafe")?.map(|flag| flag.to_ascii_lowercase()) {
        Some(flag) if flag != "true" && flag != "false" => {
            bail!(InvalidArgument, "`allow_unsafe` is neither true nor false; write one of them")
        }
        flag => flag.is_some_and(|flag| flag == "true"),
    };
    let credentials = match (url.user.take(), url.password.take()) {
        (None, password) => password.into_iter().collect(),
        (Some(user), password) => vec![user, password.unwrap_or_default()],
    };
    Ok(Box::new(Redis {
        tls: Tls::under_scheme(url, "rediss")?,
        credentials,
        database,
        allows_unsafe,
    }))
}

impl Backend for Redis {
    fn connect(&self, address: &Address, deadline: &Deadline) -> Outcome<Box<dyn Connection + '_>> {
        let mut client =
            Client(BufReader::new(Tls::connect(self.tls.as_ref(), address, deadline)?));
        if !self.credentials.is_empty() {
            let words: Vec<_> = self.credentials.iter().map(String::as_bytes).collect();
            // Its own words may repeat the password.
            client.call("AUTH", &words)?.map_err(|refusal| {
                match refusal.contains("max number") {
                    true => Fault::busy("has too many clients"),
                    false => Fault::denied("refused the user or the password"),
                }
            })?;
        }
        if self.database != 0 {
            client.ask("SELECT", &[self.database.to_string().as_bytes()])?;
        }
        client.check(self.allows_unsafe)?;
        Ok(Box::new(client))
    }
}

struct Client(BufReader<Box<dyn Stream>>);

/// The strings of a reply: one for a plain reply, and each item of an array. `None` is nil.
type Reply = Vec<Option<Vec<u8>>>;

impl Client {
    fn check(&mut self, allows_unsafe: bool) -> Outcome<()> {
        let info = match self.call("INFO", &[])? {
            Err(_) if allows_unsafe => return Ok(()),
            reply => texts(reply.map_err(|refusal| fault_of(&refusal))?).concat(),
        };
        let field = |name: &str| {
            let value = info.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
            value.unwrap_or_default()
        };
        if field("loading") == "1" {
            return Err(Fault::busy("is still loading its data"));
        }
        if field("role") == "slave" {
            return Err(Fault::unavailable("is a replica, and only the primary can be used"));
        }
        if allows_unsafe {
            return Ok(());
        }
        // Just after `appendonly` was turned on, nothing is durable until the file is written.
        let is_rewriting = ["aof_rewrite_in_progress", "aof_rewrite_scheduled"].map(field);
        if is_rewriting.contains(&"1") && field("aof_base_size") == "0" {
            return Err(Fault::busy("is still writing its first append-only file"));
        }
        let hazard = if field("aof_enabled") != "1" {
            "loses writes in a crash, as `appendonly` is off"
        } else if field("maxmemory_policy").starts_with("allkeys") {
            "may evict a lease, as `maxmemory-policy` is an allkeys one"
        } else if self.syncs_late()? {
            "loses writes in a power cut, as `appendfsync` does not always apply"
        } else {
            return Ok(());
        };
        let remedy = "set appendonly yes, appendfsync always and maxmemory-policy noeviction, or \
                      accept repeated IDs with allow_unsafe=true";
        Err(Fault::new(Code::StoreUnsafe, hazard, remedy))
    }

    /// `INFO` does not tell, and managed services refuse `CONFIG`. Then we cannot know.
    fn syncs_late(&mut self) -> Outcome<bool> {
        let settings = texts(self.call("CONFIG", &[b"GET", b"*appendfsync*"])?.unwrap_or_default());
        Ok(settings.as_chunks().0.iter().any(|[name, value]| match name.as_str() {
            "appendfsync" => value != "always",
            "no-appendfsync-on-rewrite" => value == "yes",
            _ => false,
        }))
    }

    fn ask(&mut self, command: &str, arguments: &[&[u8]]) -> Outcome<Reply> {
        self.call(command, arguments)?.map_err(|refusal| fault_of(&refusal))
    }

    /// The inner error is the server's refusal.
    fn call(&mut self, command: &str, arguments: &[&[u8]]) -> Outcome<Result<Reply, String>> {
        let mut request = format!("*{}\r\n", arguments.len() + 1).into_bytes();
        for word in [command.as_bytes()].iter().chain(arguments) {
            request.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
        }
        socket::send(self.0.get_mut(), &request)?;
        Ok(match self.header()? {
            (b'-', refusal) => Err(refusal),
            (b'*', count) => {
                let items = 0..digits(&count).ok_or_else(Fault::garbled)?;
                let item = |_| self.header().and_then(|header| self.string(header));
                Ok(items.map(item).collect::<Outcome<_>>()?)
            }
            header => Ok(vec![self.string(header)?]),
        })
    }

    fn header(&mut self) -> Outcome<(u8, String)> {
        let line = socket::receive_line(&mut self.0)?;
        Ok((line[0], String::from_utf8_lossy(line[1..].trim_ascii_end()).into_owned()))
    }

    fn string(&mut self, (kind, text): (u8, String)) -> Outcome<Option<Vec<u8>>> {
        match (kind, text.parse::<usize>()) {
            (b'+' | b':', _) => Ok(Some(text.into_bytes())),
            (b'$', _) if text == "-1" => Ok(None),
            (b'$', Ok(length)) => {
                let bytes = socket::receive(&mut self.0, length)?;
                socket::receive_line(&mut self.0)?;
                Ok(Some(bytes))
            }
            _ => Err(Fault::garbled()),
        }
    }
}

fn texts(reply: Reply) -> Vec<String> {
    reply.iter().flatten().map(|bytes| String::from_utf8_lossy(bytes).into_owned()).collect()
}

fn fault_of(refusal: &str) -> Fault {
    let cause = said(refusal);
    match refusal.split(' ').next().unwrap_or_default() {
        "NOAUTH" | "NOPERM" | "WRONGPASS" | "DENIED" => Fault::denied(cause),
        "LOADING" | "BUSY" => Fault::busy(cause),
        "MOVED" | "ASK" => Fault::new(Code::Unsupported, cause, "use a Redis that is no cluster"),
        "WRONGTYPE" => Fault::new(Code::StoreCorrupt, cause, "use another namespace or database"),
        _ if refusal.contains("max number of clients") => Fault::busy(cause),
        _ if refusal.contains("ACL") || refusal.contains("The user") => Fault::denied(cause),
        _ => Fault::unavailable(cause),
    }
}

fn hash(namespace: &str) -> Vec<u8> {
    format!("snowmint:ns-{}", escaped(namespace)).into_bytes()
}

impl Connection for Client {
    fn read(&mut self, key: Key<'_>) -> Outcome<Option<Vec<u8>>> {
        let mut reply =
            self.ask("HGET", &[&hash(key.namespace), key.name.to_string().as_bytes()])?;
        reply.pop().ok_or_else(Fault::garbled)
    }

    fn list(&mut self, namespace: &str) -> Outcome<Vec<(String, Vec<u8>)>> {
        let mut items = self.ask("HGETALL", &[&hash(namespace)])?.into_iter().flatten();
        let pair = || Some((String::from_utf8_lossy(&items.next()?).into_owned(), items.next()?));
        Ok(std::iter::from_fn(pair).collect())
    }

    fn compare_and_swap(&mut self, key: Key<'_>, old: Option<&[u8]>, new: &[u8]) -> Outcome<bool> {
        let (hash, field) = (hash(key.namespace), key.name.to_string());
        let mut arguments = vec![COMPARE_AND_SET.as_bytes(), b"1", &hash, field.as_bytes(), new];
        arguments.extend(old);
        match texts(self.ask("EVAL", &arguments)?).concat().as_str() {
            "1" => Ok(true),
            "0" => Ok(false),
            _ => Err(Fault::garbled()),
        }
    }

    fn clock_ms(&mut self) -> Outcome<RangeInclusive<u64>> {
        let parts: Vec<_> = texts(self.ask("TIME", &[])?).iter().map(|part| digits(part)).collect();
        let [Some(seconds), Some(micros)] = parts[..] else { return Err(Fault::garbled()) };
        let now_ms = seconds.saturating_mul(1000).saturating_add(micros / 1000);
        Ok(now_ms..=now_ms)
    }
}
