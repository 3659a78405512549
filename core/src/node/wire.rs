//! The [`Leaser`](crate::Leaser) calls as JSON: an object of each call's arguments, by name.
//!
//! Either side ignores a field that it does not know, so that both may gain some. No message
//! quotes a body, which holds a lease's token.

use serde_json::{Value as Json, json};

use crate::error::{Error, Result, error};
use crate::id::timestamp::MAX_MS;
use crate::lease::Call;
use crate::{Lease, LeaseRequest};

/// The header of a 204 that says how soon the next worker frees. `Retry-After` has only seconds.
pub const RETRY_AFTER_MS: &str = "snowmint-retry-after-ms";

/// Far more than any reply of a node, which is one lease or one error. A wrong URL may give anything.
pub const MAX_REPLY_BYTES: usize = 64 * 1024;

/// One of the three calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// [`Leaser::acquire`](crate::Leaser::acquire).
    Acquire,
    /// [`Leaser::renew`](crate::Leaser::renew).
    Renew,
    /// [`Leaser::release`](crate::Leaser::release).
    Release,
}

impl Route {
    /// Every route.
    pub const ALL: [Self; 3] = [Self::Acquire, Self::Renew, Self::Release];

    pub(crate) fn of(call: &Call) -> Self {
        match call {
            Call::Acquire(_) => Self::Acquire,
            Call::Renew(..) => Self::Renew,
            Call::Release(..) => Self::Release,
        }
    }

    /// Where a node takes this call, by POST.
    pub const fn path(self) -> &'static str {
        match self {
            Self::Acquire => "/v1/leases/acquire",
            Self::Renew => "/v1/leases/renew",
            Self::Release => "/v1/leases/release",
        }
    }
}

/// The body of one request. A renewal gets a new name each time, also on its way to another node.
pub(crate) fn write_call(call: &Call) -> String {
    let held = |lease: &Lease| {
        let mut held = write_lease(lease);
        held["unconfirmed_holders"] = lease.unconfirmed.names().into();
        held
    };
    let body = match call {
        Call::Acquire(wish) => json!({ "request": write_request(wish) }),
        Call::Renew(lease, wish) => {
            let mut held = held(lease);
            // Without randomness it is null, and the node draws the name.
            held["next_holder"] = lease.unconfirmed.propose().ok().into();
            json!({ "lease": held, "request": write_request(wish) })
        }
        Call::Release(lease, used_ms) => json!({ "lease": held(lease), "last_used_ms": used_ms }),
    };
    body.to_string()
}

/// The call, and the name that a renewal proposes for its holder.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn read_call(route: Route, body: &[u8]) -> Result<(Call, Option<String>)> {
    let body = parse(body)?;
    let (lease, request) = (|| read_held(&body["lease"]), || read_request(&body["request"]));
    let call = match route {
        Route::Acquire => Call::Acquire(request()?),
        Route::Renew => Call::Renew(lease()?, request()?),
        Route::Release => Call::Release(lease()?, milliseconds(&body, "last_used_ms")?),
    };
    let next_holder = Some(&body["lease"]["next_holder"]).filter(|name| !name.is_null());
    let next_holder = next_holder.map(|name| {
        holder(name).ok_or_else(|| unusable("next_holder", "32 lower-case hex digits"))
    });
    Ok((call, next_holder.transpose()?))
}

#[cfg(not(target_family = "wasm"))]
pub(super) fn parse(body: &[u8]) -> Result<Json> {
    serde_json::from_slice(body).map_err(|problem| {
        error!(InvalidArgument, "the body is not JSON ({problem}); send an object")
    })
}

/// A lease as its holder sends it back.
#[cfg(not(target_family = "wasm"))]
fn read_held(lease: &Json) -> Result<Lease> {
    use crate::lease::holder::{MAX_UNCONFIRMED, UnconfirmedHolders};

    let names = match &lease["unconfirmed_holders"] {
        Json::Null => Some(Vec::new()),
        Json::Array(names) if names.len() <= MAX_UNCONFIRMED => names.iter().map(holder).collect(),
        _ => None,
    };
    let expected = format!("a list of up to {MAX_UNCONFIRMED} earlier values of `next_holder`");
    let names = names.ok_or_else(|| unusable("unconfirmed_holders", &expected))?;
    Ok(Lease { unconfirmed: UnconfirmedHolders::new(names), ..read_lease(lease)? })
}

#[cfg(not(target_family = "wasm"))]
fn holder(name: &Json) -> Option<String> {
    let is_hex = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    name.as_str().filter(|name| name.len() == 32 && name.bytes().all(is_hex)).map(str::to_owned)
}

fn write_request(request: &LeaseRequest) -> Json {
    json!({
        "workers": request.workers,
        "now_ms": request.now_ms,
        "until_ms": request.until_ms,
        "namespace": request.namespace,
        "layout": request.layout,
        "max_clock_skew_ms": request.max_clock_skew_ms,
    })
}

#[cfg(not(target_family = "wasm"))]
fn read_request(request: &Json) -> Result<LeaseRequest> {
    let pair = |pair: &Json| match pair.as_array()?.as_slice() {
        [first, last] => first.as_u64().zip(last.as_u64()).filter(|(first, last)| first <= last),
        _ => None,
    };
    let workers = request["workers"].as_array().and_then(|all| all.iter().map(pair).collect());
    Ok(LeaseRequest {
        workers: workers.ok_or_else(|| unusable("workers", "a list of [first, last] pairs"))?,
        now_ms: milliseconds(request, "now_ms")?,
        until_ms: milliseconds(request, "until_ms")?,
        namespace: text(request, "namespace")?,
        layout: text(request, "layout")?,
        max_clock_skew_ms: milliseconds(request, "max_clock_skew_ms")?,
    })
}

pub(crate) fn write_lease(lease: &Lease) -> Json {
    json!({
        "worker": lease.worker,
        "not_before_ms": lease.not_before_ms,
        "not_after_ms": lease.not_after_ms,
        "token": lease.token,
    })
}

pub(crate) fn read_lease(lease: &Json) -> Result<Lease> {
    let worker = lease["worker"].as_u64().ok_or_else(|| unusable("worker", "a whole number"))?;
    let span = (milliseconds(lease, "not_before_ms")?, milliseconds(lease, "not_after_ms")?);
    Ok(Lease::new(worker, span.0, span.1).with_token(text(lease, "token")?))
}

/// Bounded, so that no sum of them overflows and every record can be read back.
fn milliseconds(object: &Json, field: &str) -> Result<u64> {
    let ms = object[field].as_u64().filter(|ms| *ms <= MAX_MS);
    ms.ok_or_else(|| unusable(field, "whole milliseconds, below 2^53"))
}

pub(super) fn text(object: &Json, field: &str) -> Result<String> {
    object[field].as_str().map(str::to_owned).ok_or_else(|| unusable(field, "a string"))
}

pub(super) fn unusable(field: &str, expected: &str) -> Error {
    error!(
        InvalidArgument,
        "`{field}` is missing or malformed; send {expected}, as in /openapi.json"
    )
}
