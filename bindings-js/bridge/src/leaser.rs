//! The calls that the core wants made on a JavaScript leaser, and their replies.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use snowmint::binding::{self, Call, Step};
use snowmint::{BoxError, Code, Error, Lease, LeaseRequest, Snowflake};

use crate::argument::Argument;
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
}

impl Reply {
    pub fn into_result(self, ids: &Snowflake) -> Result<Option<Lease>, BoxError> {
        match self {
            Self::Nothing => Ok(None),
            Self::Threw(thrown) => Err(thrown.into_error()),
            Self::TimedOut => Err(binding::remote::leaser_timed_out(ids).into()),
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

pub fn describe(step: Step) -> Json {
    match step {
        Step::Call(Call::Acquire(wish)) => json!({ "kind": "acquire", "request": request(&wish) }),
        Step::Call(Call::Renew(held, wish)) => {
            json!({ "kind": "renew", "lease": lease(&held), "request": request(&wish) })
        }
        Step::Call(Call::Release(held, last_used_ms)) => {
            json!({ "kind": "release", "lease": lease(&held), "lastUsedMs": last_used_ms })
        }
        Step::Sleep(time) => json!({ "kind": "sleep", "ms": time.as_secs_f64() * 1e3 }),
        Step::Idle | Step::Done => json!({ "kind": "rest" }),
    }
}

fn request(request: &LeaseRequest) -> Json {
    json!({
        "workers": request.workers,
        "nowMs": request.now_ms,
        "untilMs": request.until_ms,
        "namespace": request.namespace,
        "layout": request.layout,
        "maxClockSkewMs": request.max_clock_skew_ms,
    })
}

pub fn lease(lease: &Lease) -> Json {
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
