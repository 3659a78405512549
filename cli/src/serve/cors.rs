//! Which web pages may read the node's answers. Without `--allow-origin`, none.
//!
//! tower-http's `CorsLayer` (0.6) would change the responses: it answers every `OPTIONS` with 200,
//! whatever its origin and path. On an axum router it also adds 5,300 instructions to each request.

use hyper::header::{self, HeaderMap, HeaderValue};
use snowmint::binding::remote::RETRY_AFTER_MS;

use super::response::{self, Response};

const ANY: &str = "*";

/// Reads `--allow-origin`, in the spelling that a browser sends.
pub fn origin(text: &str) -> Result<String, &'static str> {
    let text = text.trim().trim_end_matches('/').to_ascii_lowercase();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_:[]".contains(c);
    match text.split_once("://") {
        None if text == ANY => Ok(text),
        Some((scheme, host))
            if [scheme, host].iter().all(|it| !it.is_empty() && it.chars().all(is_plain)) =>
        {
            let usual_port = if scheme == "https" { ":443" } else { ":80" };
            Ok(text.strip_suffix(usual_port).unwrap_or(&text).to_owned())
        }
        _ => Err("write a scheme and a host, such as https://app.example, with no path"),
    }
}

pub struct Origins {
    allowed: Vec<String>,
    exposed: HeaderValue,
}

impl Origins {
    pub fn new(allowed: &[String]) -> Self {
        let exposed = format!("{}, {RETRY_AFTER_MS}", header::RETRY_AFTER);
        Self { allowed: allowed.to_vec(), exposed: exposed.try_into().expect("names are ASCII") }
    }

    /// The origin of a request, if it is allowed.
    pub fn find<'a>(&self, request: &'a HeaderMap) -> Option<&'a HeaderValue> {
        let origin = request.get(header::ORIGIN)?;
        self.allowed.iter().any(|allowed| allowed == ANY || origin == allowed).then_some(origin)
    }

    /// Lets a page of `origin`, which `find` gave, read `response`.
    pub fn add_headers(&self, origin: Option<&HeaderValue>, response: &mut Response) {
        let headers = response.headers_mut();
        if !self.allowed.is_empty() {
            headers.insert(header::VARY, HeaderValue::from_static("origin"));
        }
        if let Some(origin) = origin {
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
            headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, self.exposed.clone());
        }
    }
}

/// The response to a browser that asks before it sends a token or JSON.
pub fn preflight(methods: &'static str) -> Response {
    let mut response = response::no_content();
    let headers = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, methods),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type"),
        (header::ACCESS_CONTROL_MAX_AGE, "7200"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, text)| (name, HeaderValue::from_static(text))));
    response
}
