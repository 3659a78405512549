//! Kubernetes: a ConfigMap for each record.
//!
//! Not a Lease, whose loss does its usual holders no harm: operators delete those to end a stuck
//! election, and a large cluster may keep them in an etcd that is not backed up.

mod api;
mod cluster;
mod config;
mod inspect;
mod kubeconfig;
mod object;

use std::ops::RangeInclusive;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use self::api::{Api, Status};
use self::cluster::Cluster;
use self::config::Config;
use self::object::{ConfigMap, Item, Page};
use super::network::{Backend, Connection, NetworkStore};
use crate::endpoint::{Address, Timeouts};
use crate::error::{BoxError, Code, Result};
use crate::net::error::{ServerError, ServerResult};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::Deadline;
use crate::store::inspection::Inspection;
use crate::store::{Entry, Key, Session, Store};

/// As kubectl has it.
const PAGE_SIZE: usize = 500;

/// A page's token lasts for minutes, so it is rare that even one listing has to start again.
const LISTING_TRIES: usize = 3;

struct Kubernetes {
    cluster: Cluster,
    namespace: String,
    /// The path of the namespace's ConfigMaps.
    collection: String,
}

/// `rest` follows the scheme's colon. Reads a kubeconfig, and connects to nothing.
pub(crate) fn open(rest: &str, timeouts: Timeouts) -> Result<Box<dyn Store>> {
    let Config { namespace, cluster } = Config::parse(rest)?;
    // With its server, so that it does not follow the KUBECONFIG of whoever pastes it.
    let name = format!("kubernetes://{namespace}?server={}", cluster.server);
    let hosts = cluster.server.hosts.clone();
    let collection = format!("/api/v1/namespaces/{namespace}/configmaps");
    let backend = Box::new(Kubernetes { cluster, namespace, collection });
    Ok(Box::new(NetworkStore::new(backend, hosts, name, timeouts)))
}

impl Backend for Kubernetes {
    fn connect(
        &self,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Box<dyn Connection + '_>> {
        let api = Api::connect(&self.cluster, address, deadline)?;
        Ok(Box::new(Client { api, store: self, last_seen: None }))
    }
}

/// No read names a `resourceVersion`, since any would allow an answer from a stale cache.
struct Client<'a> {
    api: Api<'a>,
    store: &'a Kubernetes,
    /// A swap mostly follows a read or a write of its record, and then needs no read of its own.
    last_seen: Option<ConfigMap>,
}

impl Client<'_> {
    fn get(&mut self, name: &str) -> ServerResult<Option<ConfigMap>> {
        let path = format!("{}/{name}", self.store.collection);
        let response = self.api.call("GET", &path, "", ReplyLimit::for_record)?;
        match response.status {
            200 => ConfigMap::parse(&response.body, name).map(Some),
            404 if Status::of(&response).is_about(name) => Ok(None),
            _ => Err(api::refusal(&response)),
        }
    }

    /// The object of `key`, if it holds `document`.
    fn holding(&mut self, key: Key<'_>, document: &[u8]) -> ServerResult<Option<ConfigMap>> {
        let name = object::name(key);
        let fits = |object: &ConfigMap| object.name() == name && object.document() == document;
        match self.last_seen.take().filter(fits) {
            Some(object) => Ok(Some(object)),
            None => Ok(self.get(&name)?.filter(fits)),
        }
    }

    /// False if the object is not as `object` expects it.
    fn write(&mut self, method: &str, path: &str, object: &ConfigMap) -> ServerResult<bool> {
        let response = self.api.call(method, path, &object.to_json(), ReplyLimit::for_record)?;
        match response.status {
            200 | 201 => {
                let stored = ConfigMap::parse(&response.body, object.name())?;
                if stored.document() != object.document() {
                    let cause = "changed a record as it stored it";
                    let remedy = "exempt the namespace from admission webhooks that change data";
                    return Err(ServerError::new(Code::StoreUnsafe, cause, remedy));
                }
                self.last_seen = Some(stored);
                Ok(true)
            }
            404 | 409 if Status::of(&response).is_about(object.name()) => Ok(false),
            _ => Err(api::refusal(&response)),
        }
    }

    fn select(&mut self, selector: &str) -> ServerResult<Vec<Item>> {
        for _ in 0..LISTING_TRIES {
            if let Some(items) = self.all_pages(selector)? {
                return Ok(items);
            }
        }
        Err(ServerError::unavailable("let each listing expire before its last page"))
    }

    /// `None` if the server has dropped the snapshot that the first page came from.
    fn all_pages(&mut self, selector: &str) -> ServerResult<Option<Vec<Item>>> {
        let selector = selector.replace('/', "%2F").replace('=', "%3D");
        let first = format!("{}?labelSelector={selector}&limit={PAGE_SIZE}", self.store.collection);
        let (mut path, mut items, mut kept) = (first.clone(), vec![], ReplyLimit::for_listing());
        loop {
            let response = self.api.call("GET", &path, "", ReplyLimit::for_listing)?;
            let page = match response.status {
                200 => Page::parse(&response.body)?,
                410 => return Ok(None),
                _ => return Err(api::refusal(&response)),
            };
            // Only the token tells whether there is more: a page may be short, or even empty.
            let token = utf8_percent_encode(page.next(), NON_ALPHANUMERIC).to_string();
            for item in page.into_items() {
                kept.count(2, item.bytes())?;
                items.push(item);
            }
            if token.is_empty() {
                return Ok(Some(items));
            }
            path = format!("{first}&continue={token}");
        }
    }
}

impl Connection for Client<'_> {
    fn inspect(&mut self, _: Key<'_>) -> ServerResult<Inspection> {
        let records = self.select(object::LABEL)?;
        inspect::inspect(&mut self.api, &self.store.namespace, records)
    }
}

impl Session for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        self.last_seen = self.get(&object::name(key))?;
        Ok(self.last_seen.as_ref().map(|object| object.document().to_vec()))
    }

    fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
        let items = self.select(&object::selector(namespace))?;
        Ok(items.into_iter().filter_map(|item| item.into_entry(namespace)).collect())
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        let (new, collection) = (str::from_utf8(new)?, &self.store.collection);
        let Some(old) = old else {
            return Ok(self.write("POST", collection, &ConfigMap::new(key).with(key, new))?);
        };
        let Some(object) = self.holding(key, old)? else { return Ok(false) };
        let path = format!("{collection}/{}", object.name());
        Ok(self.write("PUT", &path, &object.with(key, new))?)
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        let response = self.api.call("GET", "/version", "", ReplyLimit::for_record)?;
        match response.status {
            // A cluster may close this path, and its refusal has a date too.
            200 | 403 => Ok(response.clock_ms()?),
            _ => Err(api::refusal(&response).into()),
        }
    }
}
