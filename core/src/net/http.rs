//! As much HTTP/1.1 as etcd's gateway, Kubernetes and `snowmint serve` need, on one connection.
//!
//! `httparse` parses, and the framing is written out. `ureq-proto` could do the framing, but version
//! 0.7 hands every byte that it sends or receives to `log` at the trace level, also those of a header
//! that is marked sensitive. A program that logs at that level would record the bearer token, etcd's
//! password and each lease's token, and a library cannot turn that off.

use std::io::BufReader;
use std::ops::RangeInclusive;

use jiff::fmt::rfc2822::DateTimeParser;

use super::error::{ServerError, ServerResult};
use super::reply_limit::ReplyLimit;
use super::socket::{self, Stream};
use crate::endpoint::Address;

const MAX_HEADERS: usize = 100;
const NO_CONTENT: u16 = 204;
const FIRST_ERROR_STATUS: u16 = 400;

pub(crate) struct Http {
    stream: BufReader<Box<dyn Stream>>,
    host: String,
}

pub(crate) struct Response {
    pub(crate) status: u16,
    headers: Vec<(String, String)>,
    pub(crate) body: Vec<u8>,
}

impl Response {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(given, _)| given.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// The `Date` header, to a second.
    pub(crate) fn clock_ms(&self) -> ServerResult<RangeInclusive<u64>> {
        let date = self.header("Date").ok_or_else(ServerError::garbled)?;
        let time =
            DateTimeParser::new().parse_timestamp(date).map_err(|_| ServerError::garbled())?;
        let second_ms = time.as_millisecond().max(0) as u64;
        Ok(second_ms..=second_ms + 999)
    }
}

impl Http {
    pub(crate) fn new(stream: Box<dyn Stream>, address: &Address) -> Self {
        Self { stream: BufReader::new(stream), host: address.to_string() }
    }

    /// `target` is a method and a path. Neither it nor `authorization` may hold a control character.
    pub(crate) fn call(
        &mut self,
        target: &str,
        authorization: Option<&str>,
        json: &str,
        mut limit: ReplyLimit,
    ) -> ServerResult<Response> {
        let authorization =
            authorization.map(|value| format!("Authorization: {value}\r\n")).unwrap_or_default();
        // Without `Accept`, etcd would take us for the user in its own certificate.
        let request = format!(
            "{target} HTTP/1.1\r\nHost: {}\r\n{authorization}Content-Type: application/json\r\n\
             Accept: application/json\r\n\
             Content-Length: {}\r\n\r\n{json}",
            self.host,
            json.len()
        );
        socket::send(self.stream.get_mut(), request.as_bytes())?;

        let head = self.lines_to_an_empty_one()?;
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Response::new(&mut headers);
        parsed.parse(&head).map_err(|_| ServerError::garbled())?;
        let status = parsed.code.ok_or_else(ServerError::garbled)?;
        let owned = |header: &httparse::Header<'_>| {
            Some((header.name.to_owned(), str::from_utf8(header.value).ok()?.to_owned()))
        };
        let headers = parsed.headers.iter().filter_map(owned).collect();
        let response = Response { status, headers, body: Vec::new() };
        let length = response.header("Content-Length").map(str::parse);
        let body = match (response.header("Transfer-Encoding"), length) {
            _ if status == NO_CONTENT => Ok(Vec::new()),
            (Some(_), _) => self.chunks(&mut limit),
            (None, Some(Ok(length))) => limit.receive(&mut self.stream, length),
            _ => return Err(ServerError::garbled()),
        };
        // A proxy's error page may be long, and its status says more than that would.
        let body = if status < FIRST_ERROR_STATUS { body? } else { body.unwrap_or_default() };
        Ok(Response { body, ..response })
    }

    fn lines_to_an_empty_one(&mut self) -> ServerResult<Vec<u8>> {
        let mut lines = Vec::new();
        for _ in 0..MAX_HEADERS {
            let line = socket::receive_line(&mut self.stream)?;
            lines.extend(&line);
            if line == b"\r\n" {
                return Ok(lines);
            }
        }
        Err(ServerError::garbled())
    }

    fn chunks(&mut self, limit: &mut ReplyLimit) -> ServerResult<Vec<u8>> {
        let mut body = Vec::new();
        loop {
            let size = httparse::parse_chunk_size(&limit.receive_line(&mut self.stream)?);
            let Ok(httparse::Status::Complete((_, size))) = size else {
                return Err(ServerError::garbled());
            };
            if size == 0 {
                // The gateway sends trailers.
                return self.lines_to_an_empty_one().map(|_| body);
            }
            body.extend(limit.receive(&mut self.stream, size.try_into().unwrap_or(usize::MAX))?);
            limit.receive_line(&mut self.stream)?;
        }
    }
}
