//! etcd v3, through its JSON gateway. No key gets an etcd lease: its expiry would delete the
//! record, and the restart guard with it.

use std::ops::RangeInclusive;
use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::{Value as Json, json};

use super::fault::{Fault, Outcome, said};
use super::http::Http;
use super::socket::Deadline;
use super::tls::Tls;
use super::{Backend, Connection};
use crate::endpoint::{Address, Url};
use crate::error::{Code, Result, bail};
use crate::store::{Key, escaped};

struct Etcd {
    tls: Option<Tls>,
    credentials: Option<Json>,
    prefix: String,
    /// Kept between sessions, since signing in costs the server a bcrypt. It is only ever
    /// tried, never waited for, as a forked child may inherit it locked.
    token: Mutex<Option<String>>,
}

pub(super) fn backend(url: &mut Url) -> Result<Box<dyn Backend>> {
    let credentials = match (url.user.take(), url.password.take()) {
        (None, Some(_)) => bail!(InvalidArgument, "the password has no user; write user:password@"),
        (name, password) => name.map(|name| json!({ "name": name, "password": password })),
    };
    Ok(Box::new(Etcd {
        tls: Tls::under_scheme(url, "etcds")?,
        credentials,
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
    fn connect(&self, address: &Address, deadline: &Deadline) -> Outcome<Box<dyn Connection + '_>> {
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
    fn ask(&mut self, method: &str, request: &Json) -> Outcome<Json> {
        let mut answer = self.post(method, request)?;
        if let (Err(refusal), Some(credentials)) = (&answer, &self.etcd.credentials)
            && wants_new_token(refusal)
        {
            self.sign_in(credentials)?;
            answer = self.post(method, request)?;
        }
        answer.map_err(|refusal| fault_of(&refusal))
    }

    fn sign_in(&mut self, credentials: &Json) -> Outcome<()> {
        self.token = None;
        self.token = match self.post("auth/authenticate", credentials)? {
            Ok(answer) => {
                // It goes into a header.
                let is_plain = |token: &&str| token.bytes().all(|byte| byte.is_ascii_graphic());
                Some(answer["token"].as_str().filter(is_plain).ok_or_else(Fault::garbled)?.into())
            }
            Err(refusal) if refusal.contains("not enabled") => None,
            Err(refusal) => return Err(fault_of(&refusal)),
        };
        self.etcd.keep(self.token.clone());
        Ok(())
    }

    /// The inner error is the server's refusal.
    fn post(&mut self, method: &str, request: &Json) -> Outcome<Result<Json, String>> {
        let target = format!("POST /v3/{method}");
        // etcd takes the bare token, without `Bearer`.
        let response = self.http.call(&target, self.token.as_deref(), &request.to_string());
        // A restored etcd does not refuse a token from before, but waits for ever on it.
        let response = response.inspect_err(|_| self.etcd.keep(None))?;
        let answer: Json = serde_json::from_slice(&response.body).unwrap_or_default();
        match (response.status, answer["message"].as_str()) {
            // Without this, any web server's `{}` would pass for an empty pool.
            (200, _) if answer["header"].is_object() => Ok(Ok(answer)),
            (200, _) => Err(Fault::garbled()),
            (_, Some(refusal)) => Ok(Err(refusal.to_owned())),
            _ if response.body.starts_with(b"CommonName") => Err(Fault::denied(
                "has authentication on, and then its gateway refuses a client certificate with a \
                 common name",
            )),
            (status, None) => Err(Fault::new(
                Code::StoreUnavailable,
                format!("answered with HTTP status {status}"),
                "check the port, and set etcd's `enable-grpc-gateway` to true",
            )),
        }
    }

    fn folder(&self, namespace: &str) -> String {
        format!("{}/ns-{}", self.etcd.prefix, escaped(namespace))
    }

    fn key(&self, key: Key<'_>) -> String {
        encode(format!("{}/{}", self.folder(key.namespace), key.name))
    }

    fn range(&mut self, request: &Json) -> Outcome<Vec<(Vec<u8>, Vec<u8>)>> {
        let answer = self.ask("kv/range", request)?;
        let pairs = answer["kvs"].as_array().into_iter().flatten();
        pairs.map(|pair| Ok((decode(&pair["key"])?, decode(&pair["value"])?))).collect()
    }
}

fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// The gateway leaves out what is empty, zero or false.
fn decode(text: &Json) -> Outcome<Vec<u8>> {
    BASE64_STANDARD.decode(text.as_str().unwrap_or_default()).map_err(|_| Fault::garbled())
}

fn wants_new_token(refusal: &str) -> bool {
    ["invalid auth token", "user name is empty", "auth store is old", "permission denied"]
        .iter()
        .any(|words| refusal.contains(words))
}

fn fault_of(refusal: &str) -> Fault {
    match wants_new_token(refusal) || refusal.contains("authentication failed") {
        true => Fault::denied(said(refusal)),
        false => Fault::unavailable(said(refusal)),
    }
}

impl Connection for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> Outcome<Option<Vec<u8>>> {
        Ok(self.range(&json!({ "key": self.key(key) }))?.pop().map(|(_, value)| value))
    }

    fn list(&mut self, namespace: &str) -> Outcome<Vec<(String, Vec<u8>)>> {
        let folder = self.folder(namespace);
        // `0` is the byte after `/`.
        let (start, end) = (format!("{folder}/"), format!("{folder}0"));
        let pairs = self.range(&json!({ "key": encode(&start), "range_end": encode(end) }))?;
        let named = |(key, value): (Vec<u8>, _)| {
            Some((str::from_utf8(&key).ok()?.strip_prefix(&start)?.to_owned(), value))
        };
        Ok(pairs.into_iter().filter_map(named).collect())
    }

    fn compare_and_swap(&mut self, key: Key<'_>, old: Option<&[u8]>, new: &[u8]) -> Outcome<bool> {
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
        let answer = self.ask("kv/txn", &json!({ "compare": [condition], "success": [put] }))?;
        Ok(answer["succeeded"] == true)
    }

    /// The `Date` header, to a second.
    fn clock_ms(&mut self) -> Outcome<RangeInclusive<u64>> {
        let response = self.http.call("GET /version", None, "")?;
        let date = response.header("Date").ok_or_else(Fault::garbled)?;
        let time = DateTimeParser::new().parse_timestamp(date).map_err(|_| Fault::garbled())?;
        let second_ms = time.as_millisecond().max(0) as u64;
        Ok(second_ms..=second_ms + 999)
    }
}
