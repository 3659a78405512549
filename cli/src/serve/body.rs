//! Reads a request's body, whatever its content type: `curl -d` claims to send a form.

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::StatusCode;
use hyper::body::{Body, Bytes, Incoming};
use snowmint::Code;

use super::connection::Client;
use super::response::Problem;

pub const MAX_BYTES: usize = 64 * 1024;

pub async fn read(body: Incoming, client: &Client) -> Result<Bytes, Problem> {
    let bytes = match body.size_hint() {
        hint if hint.upper() == Some(0) => Bytes::new(),
        hint if hint.lower() > MAX_BYTES as u64 => return Err(too_large()),
        _ => match Limited::new(body, MAX_BYTES).collect().await {
            Ok(collected) => collected.to_bytes(),
            Err(error) if error.is::<LengthLimitError>() => return Err(too_large()),
            Err(_) => return Err(Problem::bad_request("the body broke off; send all of it")),
        },
    };
    client.pause_timeout();
    Ok(bytes)
}

fn too_large() -> Problem {
    let detail = "the body is over 64 KiB; send only the request's own fields";
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, Code::InvalidArgument, detail)
}
