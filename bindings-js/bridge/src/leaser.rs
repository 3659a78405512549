//! The calls that the core wants made on a JavaScript leaser or on a node, and their replies.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use snowmint::binding::remote::{self, NoResponse, Request, Response};
use snowmint::binding::{self, Call, Step};
use snowmint::{BoxError, Code, Error, Lease, LeaseRequest, Snowflake};

use crate::argument::Argument;
use crate::clock::in_ms;
use crate::failure::Thrown;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Reply {
    Nothing,
    Lease {
        worker: Argument,
        not_before_ms: Argument,
        not_after_ms: Argument,
        token: Option<Argument>,
    },
    Threw(Thrown),
    TimedOut,
    // Only a request to a node ends in these.
    Response {
        status: u16,
        retry_after_ms: Option<String>,
        body: String,
    },
    TooLarge,
    Failed,
}

impl Reply {
    /// What came of a request to a node, if this can be that.
    pub fn response(&self) -> Option<Result<Response<'_>, NoResponse>> {
        Some(match self {
            Self::Response { status, retry_after_ms, body } => Ok(Response {
                status: *status,
                retry_after_ms: retry_after_ms.as_deref(),
                body: body.as_bytes(),
            }),
            Self::TimedOut => Err(NoResponse::TimedOut),
            Self::TooLarge => Err(NoResponse::TooLarge),
            Self::Failed => Err(NoResponse::Failed),
            Self::Nothing | Self::Lease { .. } | Self::Threw(_) => return None,
        })
    }

    /// What came of a call on a JavaScript leaser.
    pub fn into_lease(self, ids: &Snowflake) -> Result<Option<Lease>, BoxError> {
        match self {
            Self::Nothing | Self::Response { .. } | Self::TooLarge | Self::Failed => Ok(None),
            Self::Threw(thrown) => Err(thrown.into_error()),
            Self::TimedOut => Err(remote::leaser_timed_out(ids).into()),
            Self::Lease { worker, not_before_ms, not_after_ms, token } => {
                let lease = Lease::new(
                    binding::whole("the lease's worker", worker.value())?,
                    binding::whole("the lease's notBeforeMs", not_before_ms.value())?,
                    binding::whole("the lease's notAfterMs", not_after_ms.value())?,
                );
                match token {
                    None => Ok(Some(lease)),
                    Some(Argument::String(token)) => Ok(Some(lease.with_token(token))),
                    Some(_) => {
                        let message = "the lease's token must be a string, or be left out";
                        Err(Error::new(Code::InvalidArgument, message).into())
                    }
                }
            }
        }
    }
}

pub fn describe_step(step: Step, timeout: Duration) -> Json {
    let (method, arguments) = match step {
        Step::Call(Call::Acquire(request)) => ("acquire", json!([describe_request(&request)])),
        Step::Call(Call::Renew(lease, request)) => {
            ("renew", json!([describe_lease(&lease), describe_request(&request)]))
        }
        Step::Call(Call::Release(lease, last_used_ms)) => {
            ("release", json!([describe_lease(&lease), last_used_ms]))
        }
        Step::Sleep(duration) => return json!({ "kind": "sleep", "ms": in_ms(duration) }),
        Step::Idle | Step::Done => return Json::Null,
    };
    json!({ "kind": "call", "method": method, "arguments": arguments, "timeoutMs": in_ms(timeout) })
}

pub fn describe_post(request: Request) -> Json {
    json!({
        "kind": "post",
        "url": request.url,
        "headers": request.headers,
        "body": request.body,
        "timeoutMs": in_ms(request.timeout),
        "maxReplyBytes": remote::MAX_REPLY_BYTES,
        "retryHeader": remote::RETRY_AFTER_MS,
    })
}

fn describe_request(request: &LeaseRequest) -> Json {
    json!({
        "workers": request.workers,
        "nowMs": request.now_ms,
        "untilMs": request.until_ms,
        "namespace": request.namespace,
        "layout": request.layout,
        "maxClockSkewMs": request.max_clock_skew_ms,
    })
}

pub fn describe_lease(lease: &Lease) -> Json {
    let mut fields = json!({
        "worker": lease.worker,
        "notBeforeMs": lease.not_before_ms,
        "notAfterMs": lease.not_after_ms,
    });
    if let Some(token) = &lease.token {
        fields["token"] = json!(token);
    }
    fields
}
