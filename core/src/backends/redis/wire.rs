//! Redis's protocol, RESP2, without nested arrays.

use std::io::BufReader;

use crate::Code;
use crate::net::allowance::Allowance;
use crate::net::error::{ServerError, ServerResult, said};
use crate::net::socket::{self, Stream};

/// The strings of a reply: one for a plain reply, and each item of an array. `None` is nil.
pub(super) type Reply = Vec<Option<Vec<u8>>>;

pub(super) struct Wire(BufReader<Box<dyn Stream>>);

impl Wire {
    pub(super) fn new(stream: Box<dyn Stream>) -> Self {
        Self(BufReader::new(stream))
    }

    pub(super) fn ask(&mut self, command: &str, arguments: &[&[u8]]) -> ServerResult<Reply> {
        self.call(command, arguments)?.map_err(|refusal| error_of(&refusal))
    }

    /// The inner error is the server's refusal.
    pub(super) fn call(
        &mut self,
        command: &str,
        arguments: &[&[u8]],
    ) -> ServerResult<Result<Reply, String>> {
        self.call_within(Allowance::for_record(), command, arguments)
    }

    pub(super) fn call_within(
        &mut self,
        mut allowance: Allowance,
        command: &str,
        arguments: &[&[u8]],
    ) -> ServerResult<Result<Reply, String>> {
        let mut request = format!("*{}\r\n", arguments.len() + 1).into_bytes();
        for word in [command.as_bytes()].iter().chain(arguments) {
            request.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
        }
        socket::send(self.0.get_mut(), &request)?;
        let allowance = &mut allowance;
        Ok(match self.header(allowance)? {
            (b'-', refusal) => Err(refusal),
            (b'*', count) => {
                let count = count.parse().map_err(|_| ServerError::garbled())?;
                allowance.spend(count, 0)?;
                let item = |_| self.header(allowance).and_then(|it| self.string(allowance, it));
                Ok((0..count).map(item).collect::<ServerResult<_>>()?)
            }
            header => Ok(vec![self.string(allowance, header)?]),
        })
    }

    fn header(&mut self, allowance: &mut Allowance) -> ServerResult<(u8, String)> {
        let line = allowance.receive_line(&mut self.0)?;
        Ok((line[0], String::from_utf8_lossy(line[1..].trim_ascii_end()).into_owned()))
    }

    fn string(
        &mut self,
        allowance: &mut Allowance,
        (kind, text): (u8, String),
    ) -> ServerResult<Option<Vec<u8>>> {
        match (kind, text.parse::<usize>()) {
            (b'+' | b':', _) => Ok(Some(text.into_bytes())),
            (b'$', _) if text == "-1" => Ok(None),
            (b'$', Ok(length)) => {
                let bytes = allowance.receive(&mut self.0, length)?;
                allowance.receive_line(&mut self.0)?;
                Ok(Some(bytes))
            }
            _ => Err(ServerError::garbled()),
        }
    }
}

pub(super) fn texts(reply: Reply) -> Vec<String> {
    reply.iter().flatten().map(|bytes| String::from_utf8_lossy(bytes).into_owned()).collect()
}

pub(super) fn error_of(refusal: &str) -> ServerError {
    let cause = said(refusal);
    match refusal.split(' ').next().unwrap_or_default() {
        "NOAUTH" | "NOPERM" | "WRONGPASS" | "DENIED" => ServerError::denied(cause),
        "LOADING" | "BUSY" => ServerError::busy(cause),
        "MOVED" | "ASK" => {
            ServerError::new(Code::Unsupported, cause, "use a Redis that is no cluster")
        }
        "WRONGTYPE" => {
            ServerError::new(Code::StoreCorrupt, cause, "use another namespace or database")
        }
        _ if refusal.contains("max number of clients") => ServerError::busy(cause),
        _ if refusal.contains("ACL") || refusal.contains("The user") => ServerError::denied(cause),
        _ => ServerError::unavailable(cause),
    }
}
