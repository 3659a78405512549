//! ZooKeeper: a persistent node for each record. An ephemeral one would forget the restart guard.

mod wire;

use std::ops::RangeInclusive;

use self::wire::{ANY_VERSION, Reply, Request, Wire};
use super::network::{Backend, Connection};
use crate::endpoint::{Address, Url};
use crate::error::{BoxError, Code, Result, bail};
use crate::net::error::{ServerError, ServerResult};
use crate::net::password::{self, Password};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::Deadline;
use crate::net::tls::Tls;
use crate::store::finding::Check;
use crate::store::inspection::Inspection;
use crate::store::{Entry, Key, Session};

/// Few enough that their replies fit the server's queue while we are still sending.
const READS_AT_ONCE: usize = 512;

struct ZooKeeper {
    tls: Option<Tls>,
    credentials: Option<(String, Password)>,
    root: String,
}

pub(crate) fn backend(url: &mut Url) -> Result<Box<dyn Backend>> {
    let path = if url.path.is_empty() { "snowmint" } else { &url.path };
    if path
        .split('/')
        .any(|part| matches!(part, "" | "." | "..") || part.contains(char::is_control))
    {
        bail!(
            InvalidArgument,
            "the leaser's path is not a valid ZooKeeper path; write one such as /apps/ids"
        );
    }
    let root = format!("/{path}");
    let credentials = password::credentials(url)?;
    Ok(Box::new(ZooKeeper { tls: Tls::under_scheme(url, "zookeepers")?, credentials, root }))
}

impl Backend for ZooKeeper {
    fn connect(
        &self,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Box<dyn Connection + '_>> {
        let mut wire = Wire::open(Tls::connect(self.tls.as_ref(), address, deadline)?)?;
        let credentials = match &self.credentials {
            Some((user, password)) => Some(format!("{user}:{}", password.read()?)),
            None => None,
        };
        let digest = credentials.as_deref().map(|credentials| Request::Digest { credentials });
        // A follower's old copy of a record would look like a rollback.
        let requests: Vec<_> = digest.into_iter().chain([Request::Sync]).collect();
        wire.ask_all(&requests, &mut ReplyLimit::for_record())?;
        Ok(Box::new(Client { wire, store: self }))
    }
}

struct Client<'a> {
    wire: Wire,
    store: &'a ZooKeeper,
}

impl Client<'_> {
    fn folder(&self, namespace: &str) -> String {
        format!("{}/ns-{namespace}", self.store.root)
    }

    fn path(&self, key: Key<'_>) -> String {
        format!("{}/{}", self.folder(key.namespace), key.name)
    }

    fn clock_path(&self) -> String {
        format!("{}/clock", self.store.root)
    }

    fn create(&mut self, path: &str, data: &[u8]) -> ServerResult<Reply> {
        let is_private = self.store.credentials.is_some();
        self.wire.ask(Request::Create { path, data, is_private })
    }

    /// Starts from the deepest node, since we may have no rights on those above it.
    fn create_with_parents(&mut self, path: &str, data: &[u8]) -> ServerResult<bool> {
        let created = self.create(path, data)?;
        match path.rsplit_once('/') {
            Some((parent, _)) if matches!(created, Reply::NoNode) && !parent.is_empty() => {
                self.create_with_parents(parent, &[])?;
                Ok(self.create(path, data)?.is_done())
            }
            _ => Ok(created.is_done()),
        }
    }
}

impl Connection for Client<'_> {
    fn inspect(&mut self, _: Key<'_>) -> ServerResult<Inspection> {
        let limit = &mut ReplyLimit::for_listing();
        let namespaces =
            match self.wire.ask_within(Request::GetChildren { path: &self.store.root }, limit) {
                Err(error) if error.code == Code::StoreDenied => None,
                children => {
                    let names =
                        children?.body().map_or(Ok(Vec::new()), |mut body| body.names(limit))?;
                    Some(
                        names
                            .iter()
                            .filter_map(|it| Some(it.strip_prefix("ns-")?.to_owned()))
                            .collect(),
                    )
                }
            };
        let durability = Check::Durability.note(
            "ZooKeeper syncs each write unless `forceSync` is off, which a client cannot see",
            "make sure that no server has `forceSync=no`",
        );
        Ok(Inspection { findings: vec![durability], namespaces })
    }

    /// The stamp of the last generator that asked for the time.
    fn peek_clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        let node = self.wire.ask(Request::GetData { path: &self.clock_path() })?;
        let Some(mut body) = node.body() else { return Ok(0..=u64::MAX) };
        body.bytes()?;
        Ok(body.stat()?.modified_ms..=u64::MAX)
    }
}

impl Session for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        let reply = self.wire.ask(Request::GetData { path: &self.path(key) })?;
        Ok(reply.body().map(|mut body| body.bytes()).transpose()?)
    }

    fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
        let folder = self.folder(namespace);
        let limit = &mut ReplyLimit::for_listing();
        let children = self.wire.ask_within(Request::GetChildren { path: &folder }, limit)?;
        let names = children.body().map_or(Ok(Vec::new()), |mut body| body.names(limit))?;
        let mut listed = Vec::new();
        for names in names.chunks(READS_AT_ONCE) {
            let paths: Vec<_> = names.iter().map(|name| format!("{folder}/{name}")).collect();
            let reads: Vec<_> = paths.iter().map(|path| Request::GetData { path }).collect();
            for (name, reply) in names.iter().zip(self.wire.ask_all(&reads, limit)?) {
                if let Reply::Done(mut body) = reply {
                    listed.push(Entry::new(name, body.bytes()?));
                }
            }
        }
        Ok(listed)
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        let path = &self.path(key);
        let Some(old) = old else {
            return match key.may_create_namespace {
                true => Ok(self.create_with_parents(path, new)?),
                false => Ok(self.create(path, new)?.is_done()),
            };
        };
        let Reply::Done(mut seen) = self.wire.ask(Request::GetData { path })? else {
            return Ok(false);
        };
        if seen.bytes()? != old {
            return Ok(false);
        }
        let version = seen.stat()?.version;
        Ok(self.wire.ask(Request::SetData { path, data: new, version })?.is_done())
    }

    /// The leader tells its time only by stamping a write.
    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        let path = &self.clock_path();
        let touch = || Request::SetData { path, data: &[], version: ANY_VERSION };
        let mut touched = self.wire.ask(touch())?;
        if !touched.is_done() {
            self.create_with_parents(path, &[])?;
            touched = self.wire.ask(touch())?;
        }
        let deleted =
            || ServerError::unavailable("lost the node `clock` just after it was created");
        let now_ms = touched.body().ok_or_else(deleted)?.stat()?.modified_ms;
        Ok(now_ms..=now_ms)
    }
}
