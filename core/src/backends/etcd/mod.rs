//! etcd v3, through its JSON gateway. No key gets an etcd lease: its expiry would delete the
//! record, and the restart guard with it.

mod response;

use std::ops::RangeInclusive;
use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use self::response::{Pair, Response};
use super::network::{Backend, Connection};
use crate::endpoint::{Address, Url};
use crate::error::{BoxError, Code, Result};
use crate::net::error::{ServerError, ServerResult, said};
use crate::net::http::Http;
use crate::net::password::{self, Password};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::Deadline;
use crate::net::tls::Tls;
use crate::store::finding::Check;
use crate::store::inspection::{Inspection, MAX_NAMESPACES};
use crate::store::{Entry, Key, Session};

/// What etcd says when a token is missing or out of date.
const TOKEN_REJECTIONS: [&str; 4] =
    ["invalid auth token", "user name is empty", "auth store is old", "permission denied"];

struct Etcd {
    tls: Option<Tls>,
    credentials: Option<(String, Password)>,
    prefix: String,
    /// Kept between sessions, since signing in costs the server a bcrypt. It is only ever
    /// tried, never waited for, as a forked child may inherit it locked.
    token: Mutex<Option<String>>,
}

pub(crate) fn backend(url: &mut Url) -> Result<Box<dyn Backend>> {
    Ok(Box::new(Etcd {
        tls: Tls::under_scheme(url, "etcds")?,
        credentials: password::credentials(url)?,
        prefix: if url.path.is_empty() { "snowmint".to_owned() } else { url.path.clone() },
        token: Mutex::default(),
    }))
}

impl Etcd {
    fn keep(&self, token: Option<String>) {
        if let Ok(mut kept) = self.token.try_lock() {
            *kept = token;
        }
    }
}

impl Backend for Etcd {
    fn connect(
        &self,
        address: &Address,
        deadline: &Deadline,
    ) -> ServerResult<Box<dyn Connection + '_>> {
        let http = Http::new(Tls::connect(self.tls.as_ref(), address, deadline)?, address);
        let token = self.token.try_lock().ok().and_then(|token| token.clone());
        Ok(Box::new(Client { etcd: self, http, token }))
    }
}

struct Client<'a> {
    etcd: &'a Etcd,
    http: Http,
    token: Option<String>,
}

impl Client<'_> {
    fn ask(
        &mut self,
        method: &str,
        request: &Json,
        limit: fn() -> ReplyLimit,
    ) -> ServerResult<Response> {
        match (self.post(method, request, limit()), &self.etcd.credentials) {
            (Err(error), Some((user, password))) if needs_new_token(&error) => {
                self.sign_in(&json!({ "name": user, "password": password.read()? }))?;
                self.post(method, request, limit())
            }
            (response, _) => response,
        }
    }

    fn sign_in(&mut self, credentials: &Json) -> ServerResult<()> {
        self.token = None;
        self.token = match self.post("auth/authenticate", credentials, ReplyLimit::for_record()) {
            Ok(response) => {
                // It goes into a header.
                let is_plain = |token: &String| token.bytes().all(|byte| byte.is_ascii_graphic());
                Some(response.token.filter(is_plain).ok_or_else(ServerError::garbled)?)
            }
            Err(error) if error.is_rejected_saying("not enabled") => None,
            Err(error) => return Err(error),
        };
        self.etcd.keep(self.token.clone());
        Ok(())
    }

    fn post(&mut self, method: &str, request: &Json, limit: ReplyLimit) -> ServerResult<Response> {
        let target = format!("POST /v3/{method}");
        // etcd takes the bare token, without `Bearer`.
        let response = self.http.call(&target, self.token.as_deref(), &request.to_string(), limit);
        // A restored etcd does not refuse a token from before, but waits for ever on it.
        let response = response.inspect_err(|_| self.etcd.keep(None))?;
        let mut body: Response = serde_json::from_slice(&response.body).unwrap_or_default();
        match (response.status, body.message.take()) {
            // Without this, any web server's `{}` would pass for an empty pool.
            (200, _) if body.header.is_some() => Ok(body),
            (200, _) => Err(ServerError::garbled()),
            (_, Some(message)) => Err(rejected(&message)),
            _ if response.body.starts_with(b"CommonName") => Err(ServerError::new(
                Code::StoreDenied,
                "has authentication on, and then its gateway refuses a client certificate with a \
                 common name",
                "use a certificate without one, and sign in with a user and a password",
            )),
            (status, None) => Err(ServerError::new(
                Code::StoreUnavailable,
                format!("answered with HTTP status {status}"),
                "check the port, and set etcd's `enable-grpc-gateway` to true",
            )),
        }
    }

    fn folder(&self, namespace: &str) -> String {
        format!("{}/ns-{namespace}", self.etcd.prefix)
    }

    fn key(&self, key: Key<'_>) -> String {
        encode(format!("{}/{}", self.folder(key.namespace), key.name))
    }

    /// It reads one key of each namespace, and then jumps past the rest.
    fn namespaces(&mut self) -> ServerResult<Vec<String>> {
        let (first, mut names) = (self.folder(""), Vec::new());
        // `.` is the byte after `-`, and `0` the one after `/`.
        let (mut start, end) = (first.clone(), encode(format!("{}/ns.", self.etcd.prefix)));
        while names.len() < MAX_NAMESPACES {
            let request =
                json!({ "key": encode(start), "range_end": end, "limit": 1, "keys_only": true });
            let Some((key, _)) = self.range(&request, ReplyLimit::for_record)?.pop() else { break };
            let key = String::from_utf8_lossy(&key);
            let name = key.strip_prefix(&first).and_then(|rest| rest.split('/').next());
            let name = name.ok_or_else(ServerError::garbled)?;
            start = format!("{first}{name}0");
            names.push(name.to_owned());
        }
        Ok(names)
    }

    fn range(
        &mut self,
        request: &Json,
        limit: fn() -> ReplyLimit,
    ) -> ServerResult<Vec<(Vec<u8>, Vec<u8>)>> {
        let pairs = self.ask("kv/range", request, limit)?.kvs;
        limit().count(2 * pairs.len(), 0)?;
        pairs.into_iter().map(|Pair { key, value }| Ok((decode(&key)?, decode(&value)?))).collect()
    }
}

fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn decode(text: &str) -> ServerResult<Vec<u8>> {
    BASE64_STANDARD.decode(text).map_err(|_| ServerError::garbled())
}

fn needs_new_token(error: &ServerError) -> bool {
    TOKEN_REJECTIONS.iter().any(|words| error.is_rejected_saying(words))
}

fn rejected(message: &str) -> ServerError {
    let mut denials = TOKEN_REJECTIONS.iter().chain(&["authentication failed"]);
    let error = match denials.any(|words| message.contains(words)) {
        true => ServerError::denied(said(message)),
        false => ServerError::unavailable(said(message)),
    };
    error.with_rejection("", message)
}

impl Connection for Client<'_> {
    fn inspect(&mut self, _: Key<'_>) -> ServerResult<Inspection> {
        let namespaces = match self.namespaces() {
            Err(error) if error.is_rejection() => None,
            names => Some(names?),
        };
        let durability = "etcd acknowledges a write once a majority of its members have synced it";
        Ok(Inspection { findings: vec![Check::Durability.ok(durability)], namespaces })
    }
}

impl Session for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> Result<Option<Vec<u8>>, BoxError> {
        Ok(self
            .range(&json!({ "key": self.key(key) }), ReplyLimit::for_record)?
            .pop()
            .map(|(_, value)| value))
    }

    fn list(&mut self, namespace: &str) -> Result<Vec<Entry>, BoxError> {
        let folder = self.folder(namespace);
        // `0` is the byte after `/`.
        let (start, end) = (format!("{folder}/"), format!("{folder}0"));
        let pairs = self.range(
            &json!({ "key": encode(&start), "range_end": encode(end) }),
            ReplyLimit::for_listing,
        )?;
        let named = |(key, value): (Vec<u8>, Vec<u8>)| {
            Some(Entry::new(str::from_utf8(&key).ok()?.strip_prefix(&start)?, value))
        };
        Ok(pairs.into_iter().filter_map(named).collect())
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> Result<bool, BoxError> {
        let key = self.key(key);
        // The gateway ignores a misspelled field, which would make the write unconditional.
        let condition = match old {
            Some(old) => {
                json!({ "key": key, "target": "VALUE", "result": "EQUAL", "value": encode(old) })
            }
            None => {
                json!({ "key": key, "target": "CREATE", "result": "EQUAL", "create_revision": "0" })
            }
        };
        let put = json!({ "request_put": { "key": key, "value": encode(new) } });
        let request = json!({ "compare": [condition], "success": [put] });
        Ok(self.ask("kv/txn", &request, ReplyLimit::for_record)?.succeeded)
    }

    fn clock_ms(&mut self) -> Result<RangeInclusive<u64>, BoxError> {
        let response = self.http.call("GET /version", None, "", ReplyLimit::for_record())?;
        Ok(response.clock_ms()?)
    }
}
