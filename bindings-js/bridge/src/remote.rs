//! The requests that the core wants sent to a `snowmint serve` node, and what came of them.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use snowmint::binding::remote::{MAX_REPLY_BYTES, NoResponse, RETRY_AFTER_MS, Request, Response};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Outcome {
    Response { status: u16, retry_after_ms: Option<String>, body: String },
    TimedOut,
    TooLarge,
    Failed,
}

impl Outcome {
    pub fn as_result(&self) -> Result<Response<'_>, NoResponse> {
        match self {
            Self::Response { status, retry_after_ms, body } => Ok(Response {
                status: *status,
                retry_after_ms: retry_after_ms.as_deref(),
                body: body.as_bytes(),
            }),
            Self::TimedOut => Err(NoResponse::TimedOut),
            Self::TooLarge => Err(NoResponse::TooLarge),
            Self::Failed => Err(NoResponse::Failed),
        }
    }
}

pub fn describe(request: Request) -> Json {
    json!({
        "kind": "post",
        "url": request.url,
        "headers": request.headers,
        "body": request.body,
        "timeoutMs": request.timeout.as_secs_f64() * 1e3,
        "maxReplyBytes": MAX_REPLY_BYTES,
        "retryHeader": RETRY_AFTER_MS,
    })
}
