//! etcd v3, through its JSON gateway. No key gets an etcd lease: its expiry would delete the
//! record, and the restart guard with it.

mod answer;

use std::ops::RangeInclusive;
use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::{Value as Json, json};

use self::answer::{Answer, Pair};
use super::network::{Backend, Connection};
use crate::endpoint::{Address, Url};
use crate::error::{Code, Result};
use crate::net::allowance::Allowance;
use crate::net::error::{ServerError, ServerResult, said};
use crate::net::http::Http;
use crate::net::password::{self, Password};
use crate::net::socket::Deadline;
use crate::net::tls::Tls;
use crate::store::{Key, escaped};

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
        allowance: fn() -> Allowance,
    ) -> ServerResult<Answer> {
        let mut answer = self.post(method, request, allowance())?;
        if let (Err(refusal), Some((user, password))) = (&answer, &self.etcd.credentials)
            && wants_new_token(refusal)
        {
            self.sign_in(&json!({ "name": user, "password": password.read()? }))?;
            answer = self.post(method, request, allowance())?;
        }
        answer.map_err(|refusal| error_of(&refusal))
    }

    fn sign_in(&mut self, credentials: &Json) -> ServerResult<()> {
        self.token = None;
        self.token = match self.post("auth/authenticate", credentials, Allowance::for_record())? {
            Ok(answer) => {
                // It goes into a header.
                let is_plain = |token: &String| token.bytes().all(|byte| byte.is_ascii_graphic());
                Some(answer.token.filter(is_plain).ok_or_else(ServerError::garbled)?)
            }
            Err(refusal) if refusal.contains("not enabled") => None,
            Err(refusal) => return Err(error_of(&refusal)),
        };
        self.etcd.keep(self.token.clone());
        Ok(())
    }

    /// The inner error is the server's refusal.
    fn post(
        &mut self,
        method: &str,
        request: &Json,
        allowance: Allowance,
    ) -> ServerResult<Result<Answer, String>> {
        let target = format!("POST /v3/{method}");
        // etcd takes the bare token, without `Bearer`.
        let response =
            self.http.call(&target, self.token.as_deref(), &request.to_string(), allowance);
        // A restored etcd does not refuse a token from before, but waits for ever on it.
        let response = response.inspect_err(|_| self.etcd.keep(None))?;
        let mut answer: Answer = serde_json::from_slice(&response.body).unwrap_or_default();
        match (response.status, answer.message.take()) {
            // Without this, any web server's `{}` would pass for an empty pool.
            (200, _) if answer.header.is_some() => Ok(Ok(answer)),
            (200, _) => Err(ServerError::garbled()),
            (_, Some(refusal)) => Ok(Err(refusal)),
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
        format!("{}/ns-{}", self.etcd.prefix, escaped(namespace))
    }

    fn key(&self, key: Key<'_>) -> String {
        encode(format!("{}/{}", self.folder(key.namespace), key.name))
    }

    fn range(
        &mut self,
        request: &Json,
        allowance: fn() -> Allowance,
    ) -> ServerResult<Vec<(Vec<u8>, Vec<u8>)>> {
        let pairs = self.ask("kv/range", request, allowance)?.kvs;
        allowance().spend(2 * pairs.len(), 0)?;
        pairs.into_iter().map(|Pair { key, value }| Ok((decode(&key)?, decode(&value)?))).collect()
    }
}

fn encode(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn decode(text: &str) -> ServerResult<Vec<u8>> {
    BASE64_STANDARD.decode(text).map_err(|_| ServerError::garbled())
}

fn wants_new_token(refusal: &str) -> bool {
    ["invalid auth token", "user name is empty", "auth store is old", "permission denied"]
        .iter()
        .any(|words| refusal.contains(words))
}

fn error_of(refusal: &str) -> ServerError {
    match wants_new_token(refusal) || refusal.contains("authentication failed") {
        true => ServerError::denied(said(refusal)),
        false => ServerError::unavailable(said(refusal)),
    }
}

impl Connection for Client<'_> {
    fn read(&mut self, key: Key<'_>) -> ServerResult<Option<Vec<u8>>> {
        Ok(self
            .range(&json!({ "key": self.key(key) }), Allowance::for_record)?
            .pop()
            .map(|(_, value)| value))
    }

    fn list(&mut self, namespace: &str) -> ServerResult<Vec<(String, Vec<u8>)>> {
        let folder = self.folder(namespace);
        // `0` is the byte after `/`.
        let (start, end) = (format!("{folder}/"), format!("{folder}0"));
        let pairs = self.range(
            &json!({ "key": encode(&start), "range_end": encode(end) }),
            Allowance::for_listing,
        )?;
        let named = |(key, value): (Vec<u8>, _)| {
            Some((str::from_utf8(&key).ok()?.strip_prefix(&start)?.to_owned(), value))
        };
        Ok(pairs.into_iter().filter_map(named).collect())
    }

    fn compare_and_swap(
        &mut self,
        key: Key<'_>,
        old: Option<&[u8]>,
        new: &[u8],
    ) -> ServerResult<bool> {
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
        Ok(self.ask("kv/txn", &request, Allowance::for_record)?.succeeded)
    }

    /// The `Date` header, to a second.
    fn clock_ms(&mut self) -> ServerResult<RangeInclusive<u64>> {
        let response = self.http.call("GET /version", None, "", Allowance::for_record())?;
        let date = response.header("Date").ok_or_else(ServerError::garbled)?;
        let time =
            DateTimeParser::new().parse_timestamp(date).map_err(|_| ServerError::garbled())?;
        let second_ms = time.as_millisecond().max(0) as u64;
        Ok(second_ms..=second_ms + 999)
    }
}
