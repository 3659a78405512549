//! Redis's protocol, RESP2, without nested arrays.

use std::io::BufReader;

use crate::Code;
use crate::net::error::{ServerError, ServerResult, said};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::{self, Stream};

/// The strings of a reply: one for a plain reply, and each item of an array. `None` is nil.
pub(super) type Reply = Vec<Option<Vec<u8>>>;

pub(super) struct Wire(BufReader<Box<dyn Stream>>);

impl Wire {
    pub(super) fn new(stream: Box<dyn Stream>) -> Self {
        Self(BufReader::new(stream))
    }

    pub(super) fn call(&mut self, command: &str, arguments: &[&[u8]]) -> ServerResult<Reply> {
        self.call_within(ReplyLimit::for_record(), command, arguments)
    }

    pub(super) fn call_within(
        &mut self,
        mut limit: ReplyLimit,
        command: &str,
        arguments: &[&[u8]],
    ) -> ServerResult<Reply> {
        self.send(command, arguments)?;
        self.reply(&mut limit)
    }

    /// One step of `SCAN`, whose reply is the one that nests: the next cursor, and some keys.
    pub(super) fn scan(
        &mut self,
        cursor: &str,
        pattern: &str,
    ) -> ServerResult<(String, Vec<String>)> {
        self.send("SCAN", &[cursor.as_bytes(), b"MATCH", pattern.as_bytes(), b"COUNT", b"1000"])?;
        let limit = &mut ReplyLimit::for_listing();
        match self.header(limit)? {
            (b'-', message) => Err(rejected(&message).with_rejection("", &message)),
            (b'*', count) if count == "2" => {
                Ok((texts(self.reply(limit)?).concat(), texts(self.reply(limit)?)))
            }
            _ => Err(ServerError::garbled()),
        }
    }

    fn send(&mut self, command: &str, arguments: &[&[u8]]) -> ServerResult<()> {
        let mut request = format!("*{}\r\n", arguments.len() + 1).into_bytes();
        for word in [command.as_bytes()].iter().chain(arguments) {
            request.extend([format!("${}\r\n", word.len()).as_bytes(), word, b"\r\n"].concat());
        }
        Ok(socket::send(self.0.get_mut(), &request)?)
    }

    fn reply(&mut self, limit: &mut ReplyLimit) -> ServerResult<Reply> {
        match self.header(limit)? {
            (b'-', message) => Err(rejected(&message).with_rejection("", &message)),
            (b'*', count) => {
                let count = count.parse().map_err(|_| ServerError::garbled())?;
                limit.count(count, 0)?;
                let item = |_| self.header(limit).and_then(|it| self.string(limit, it));
                (0..count).map(item).collect()
            }
            header => Ok(vec![self.string(limit, header)?]),
        }
    }

    fn header(&mut self, limit: &mut ReplyLimit) -> ServerResult<(u8, String)> {
        let line = limit.receive_line(&mut self.0)?;
        Ok((line[0], String::from_utf8_lossy(line[1..].trim_ascii_end()).into_owned()))
    }

    fn string(
        &mut self,
        limit: &mut ReplyLimit,
        (kind, text): (u8, String),
    ) -> ServerResult<Option<Vec<u8>>> {
        match (kind, text.parse::<usize>()) {
            (b'+' | b':', _) => Ok(Some(text.into_bytes())),
            (b'$', _) if text == "-1" => Ok(None),
            (b'$', Ok(length)) => {
                let bytes = limit.receive(&mut self.0, length)?;
                limit.receive_line(&mut self.0)?;
                Ok(Some(bytes))
            }
            _ => Err(ServerError::garbled()),
        }
    }
}

pub(super) fn texts(reply: Reply) -> Vec<String> {
    reply.iter().flatten().map(|bytes| String::from_utf8_lossy(bytes).into_owned()).collect()
}

/// `None` if the server refused the command, as it does one that the user has no right to.
pub(super) fn unless_rejected<T>(outcome: ServerResult<T>) -> ServerResult<Option<T>> {
    match outcome {
        Err(error) if error.is_rejection() => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn rejected(message: &str) -> ServerError {
    let cause = said(message);
    match message.split(' ').next().unwrap_or_default() {
        "NOAUTH" | "NOPERM" | "WRONGPASS" | "DENIED" => ServerError::denied(cause),
        "LOADING" | "BUSY" => ServerError::busy(cause),
        "MOVED" | "ASK" => {
            ServerError::new(Code::Unsupported, cause, "use a Redis that is not in cluster mode")
        }
        "WRONGTYPE" => {
            ServerError::new(Code::StoreCorrupt, cause, "use another namespace or database")
        }
        _ if message.contains("max number of clients") => ServerError::busy(cause),
        _ if message.contains("ACL") || message.contains("The user") => ServerError::denied(cause),
        _ => ServerError::unavailable(cause),
    }
}
