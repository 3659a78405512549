//! The forms of a response. A failure is a problem document (RFC 9457) with the core's code.

use http_body_util::{Either, Full};
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderName, HeaderValue, RETRY_AFTER};
use serde_json::json;
use snowmint::{Code, Error};

use super::id_list::Chunks;

pub type Response = hyper::Response<ResponseBody>;

pub type ResponseBody = Either<Full<Bytes>, Box<Chunks>>;

const JSON: &str = "application/json";
const MAX_QUOTED_CHARS: usize = 80;

pub fn with_body(status: StatusCode, media_type: &'static str, body: impl Into<Bytes>) -> Response {
    with_media_type(status, media_type, ResponseBody::Left(Full::new(body.into())))
}

pub fn with_ids(ids: ResponseBody) -> Response {
    with_media_type(StatusCode::CREATED, JSON, ids)
}

fn with_media_type(status: StatusCode, media_type: &'static str, body: ResponseBody) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

pub fn json(status: StatusCode, body: impl Into<Bytes>) -> Response {
    with_body(status, JSON, body)
}

pub fn no_content() -> Response {
    let mut response = Response::new(ResponseBody::Left(Full::default()));
    *response.status_mut() = StatusCode::NO_CONTENT;
    response
}

pub struct Problem {
    status: StatusCode,
    error: Error,
    header: Option<(HeaderName, &'static str)>,
}

impl Problem {
    pub fn new(status: StatusCode, code: Code, detail: impl Into<String>) -> Self {
        Self { status, error: Error::new(code, detail), header: None }
    }

    pub fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, Code::InvalidArgument, detail)
    }

    /// The node's own failure, whatever its code: another node, or a later try, may serve.
    pub fn unavailable(error: Error) -> Self {
        Self { status: StatusCode::SERVICE_UNAVAILABLE, error, header: Some((RETRY_AFTER, "1")) }
    }

    pub fn with_header(self, name: HeaderName, value: &'static str) -> Self {
        Self { header: Some((name, value)), ..self }
    }

    pub fn status(&self) -> StatusCode {
        self.status
    }

    pub fn error(&self) -> &Error {
        &self.error
    }

    pub fn into_response(self) -> Response {
        let document = json!({
            "title": self.status.canonical_reason(),
            "status": self.status.as_u16(),
            "code": self.error.code().as_str(),
            "detail": self.error.message(),
        });
        let mut response =
            with_body(self.status, "application/problem+json", format!("{document}\n"));
        let header = self.header.map(|(name, value)| (name, HeaderValue::from_static(value)));
        response.headers_mut().extend(header);
        response
    }
}

/// For an error of the core about what a client asked for.
impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error.code() {
            Code::InvalidArgument | Code::InvalidId => StatusCode::BAD_REQUEST,
            Code::ClockSkew
            | Code::LayoutMismatch
            | Code::TimeExhausted
            | Code::CounterExhausted => StatusCode::CONFLICT,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            _ => return Self::unavailable(error),
        };
        Self { status, error, header: None }
    }
}

/// A client's text, cut short and escaped.
pub fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(MAX_QUOTED_CHARS).collect::<String>())
}
