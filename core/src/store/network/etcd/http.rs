//! As much HTTP/1.1 as etcd's JSON gateway needs, on one connection.

use std::io::BufReader;

use crate::store::network::fault::{Fault, Outcome};
use crate::store::network::socket::{self, Address, MAX_REPLY_BYTES, Stream};

const MAX_HEADERS: usize = 100;

pub(super) struct Http {
    stream: BufReader<Box<dyn Stream>>,
    host: String,
}

pub(super) struct Response {
    pub(super) status: u16,
    pub(super) date: Option<String>,
    pub(super) body: Vec<u8>,
}

impl Http {
    pub(super) fn new(stream: Box<dyn Stream>, address: &Address) -> Self {
        Self { stream: BufReader::new(stream), host: address.to_string() }
    }

    /// `target` is a method and a path.
    pub(super) fn call(
        &mut self,
        target: &str,
        token: Option<&str>,
        json: &str,
    ) -> Outcome<Response> {
        // etcd takes the bare token, without `Bearer`.
        let token = token.map(|token| format!("Authorization: {token}\r\n")).unwrap_or_default();
        // Without `Accept`, etcd would take us for the user in its own certificate.
        let request = format!(
            "{target} HTTP/1.1\r\nHost: {}\r\n{token}Content-Type: application/json\r\n\
             Accept: application/json\r\n\
             Content-Length: {}\r\n\r\n{json}",
            self.host,
            json.len()
        );
        socket::send(self.stream.get_mut(), request.as_bytes())?;

        let head = self.lines_to_an_empty_one()?;
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut response = httparse::Response::new(&mut headers);
        response.parse(&head).map_err(|_| Fault::garbled())?;
        let header = |name: &str| {
            let found =
                response.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
            found.and_then(|header| str::from_utf8(header.value).ok())
        };
        let body = match (header("Transfer-Encoding"), header("Content-Length").map(str::parse)) {
            (Some(_), _) => self.chunks()?,
            (None, Some(Ok(length))) => socket::receive(&mut self.stream, length)?,
            _ => return Err(Fault::garbled()),
        };
        let status = response.code.ok_or_else(Fault::garbled)?;
        Ok(Response { status, date: header("Date").map(str::to_owned), body })
    }

    fn lines_to_an_empty_one(&mut self) -> Outcome<Vec<u8>> {
        let mut lines = Vec::new();
        for _ in 0..MAX_HEADERS {
            let line = socket::receive_line(&mut self.stream)?;
            lines.extend(&line);
            if line == b"\r\n" {
                return Ok(lines);
            }
        }
        Err(Fault::garbled())
    }

    fn chunks(&mut self) -> Outcome<Vec<u8>> {
        let mut body = Vec::new();
        while body.len() <= MAX_REPLY_BYTES {
            let size = httparse::parse_chunk_size(&socket::receive_line(&mut self.stream)?);
            let Ok(httparse::Status::Complete((_, size))) = size else { break };
            if size == 0 {
                // The gateway sends trailers.
                return self.lines_to_an_empty_one().map(|_| body);
            }
            body.extend(socket::receive(&mut self.stream, size.try_into().unwrap_or(usize::MAX))?);
            socket::receive_line(&mut self.stream)?;
        }
        Err(Fault::garbled())
    }
}
