//! PostgreSQL's conversation, over `postgres-protocol`'s messages. It names no prepared statement
//! and sets nothing for the session, so it works through a pooler in transaction mode.

use std::io::BufReader;

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::IsNull;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{
    ChannelBinding, SCRAM_SHA_256, SCRAM_SHA_256_PLUS, ScramSha256,
};
use postgres_protocol::message::backend::{DataRowBody, ErrorFields, Message};
use postgres_protocol::message::frontend;

use crate::Code;
use crate::net::error::{ServerError, ServerResult, said};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::{self, Stream};

/// The SQLSTATEs of notices that warn of nothing.
const SUCCESS_CLASS: &str = "00";

/// SQL, and the text of its parameters.
pub(super) type Statement<'a> = (&'a str, &'a [&'a [u8]]);

/// Each column as text. NULL is empty.
pub(super) type Rows = Vec<Vec<Vec<u8>>>;

/// For this transaction alone. Only `remote_apply` is stronger than `on`, and is kept.
pub(crate) const DURABLY: Statement = (
    "SELECT set_config('lock_timeout', '5s', true), \
     set_config('client_min_messages', 'warning', true), set_config('synchronous_commit', \
     CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' \
     ELSE 'on' END, true)",
    &[],
);

pub(crate) const INSUFFICIENT_PRIVILEGE: &str = "42501";
pub(crate) const LOCK_NOT_AVAILABLE: &str = "55P03";

/// An error or a warning that the server sent.
struct Report {
    sqlstate: String,
    message: String,
}

impl Report {
    fn parse<'a>(fields: impl Fn() -> ErrorFields<'a>) -> ServerResult<Self> {
        let field = |kind: u8| -> ServerResult<String> {
            let found = fields().find(|field| Ok(field.type_() == kind))?;
            Ok(found
                .map(|field| String::from_utf8_lossy(field.value_bytes()).into())
                .unwrap_or_default())
        };
        Ok(Self { sqlstate: field(b'C')?, message: field(b'M')? })
    }

    fn to_error(&self) -> ServerError {
        let Self { sqlstate, message } = self;
        let cause = said(message);
        match sqlstate.as_str() {
            "28000" | "28P01" | INSUFFICIENT_PRIVILEGE => ServerError::denied(cause),
            "53300" | "57P03" => ServerError::busy(cause),
            // PgBouncer has one state for everything.
            "08P01" if message.contains("authentication") || message.contains("no such user") => {
                ServerError::denied(cause)
            }
            "08P01" if message.contains("no more connections") => ServerError::busy(cause),
            _ => ServerError::unavailable(cause),
        }
    }
}

/// The rows of a query for a name and a value.
pub(super) fn named_values(rows: Rows) -> ServerResult<Vec<(String, Vec<u8>)>> {
    let named = |row: Vec<_>| {
        let [name, value] = row.try_into().map_err(|_| ServerError::garbled())?;
        Ok((String::from_utf8(name).unwrap_or_default(), value))
    };
    rows.into_iter().map(named).collect()
}

/// Asks for TLS, and gives whether the server has it.
pub(super) fn offers_tls(stream: &mut Box<dyn Stream>) -> ServerResult<bool> {
    let mut request = BytesMut::new();
    frontend::ssl_request(&mut request);
    socket::send(stream, &request)?;
    // One byte and no more: what follows it unencrypted must not be taken for the server's.
    match socket::receive(stream, 1)?[0] {
        b'S' => Ok(true),
        b'N' => Ok(false),
        b'E' => Err(ServerError::busy("could not start a process for the connection")),
        _ => Err(ServerError::garbled()),
    }
}

pub(super) struct Login<'a> {
    pub(super) user: &'a str,
    pub(super) password: Option<&'a str>,
    /// The hash of the server's certificate, if the sign-in must be bound to it.
    pub(super) end_point: Option<Vec<u8>>,
}

/// A server that cannot meet `channel_binding=require`.
pub(super) fn unbound(cause: &str) -> ServerError {
    let remedy = "`channel_binding=require` needs TLS and a scram-sha-256 password: set the server \
                  up for both, or use sslmode=verify-full in its place";
    ServerError::new(Code::StoreDenied, cause, remedy)
}

pub(super) struct Wire {
    stream: BufReader<Box<dyn Stream>>,
    /// For all that answers the sign-in, or the present transaction.
    limit: ReplyLimit,
    outbox: BytesMut,
    is_signed_in: bool,
}

impl Wire {
    pub(super) fn sign_in(
        stream: Box<dyn Stream>,
        Login { user, password, mut end_point }: Login<'_>,
        settings: &[(&str, String)],
    ) -> ServerResult<Self> {
        let mut wire = Self {
            stream: BufReader::new(stream),
            limit: ReplyLimit::for_record(),
            outbox: BytesMut::new(),
            is_signed_in: false,
        };
        let settings = settings.iter().map(|(name, value)| (*name, value.as_str()));
        frontend::startup_message(settings.chain([("user", user)]), &mut wire.outbox)?;
        let password = || {
            password
                .map(str::as_bytes)
                .ok_or_else(|| ServerError::denied("asks for a password, and the leaser has none"))
        };
        loop {
            match wire.next_sign_in_message()? {
                Message::AuthenticationSasl(offer) => {
                    let can_bind = offer.mechanisms().any(|name| Ok(name == SCRAM_SHA_256_PLUS))?;
                    if end_point.is_some() && !can_bind {
                        return Err(unbound("does not offer channel binding"));
                    }
                    wire.scram(password()?, end_point.take())?;
                }
                Message::NoticeResponse(_) => {}
                // An impostor would ask for the password itself, or for none.
                _ if end_point.is_some() => return Err(unbound("does not use SCRAM to sign in")),
                Message::AuthenticationCleartextPassword => {
                    frontend::password_message(password()?, &mut wire.outbox)?;
                }
                Message::AuthenticationMd5Password(challenge) => {
                    let hash = md5_hash(user.as_bytes(), password()?, challenge.salt());
                    frontend::password_message(hash.as_bytes(), &mut wire.outbox)?;
                }
                Message::AuthenticationOk => wire.is_signed_in = true,
                Message::ReadyForQuery(_) => return Ok(wire),
                Message::BackendKeyData(_) => {}
                _ => {
                    return Err(ServerError::denied(
                        "asks for a way to sign in that snowmint does not have",
                    ));
                }
            }
        }
    }

    fn scram(&mut self, password: &[u8], end_point: Option<Vec<u8>>) -> ServerResult<()> {
        let unproven = |_| ServerError::denied("did not prove that it knows the password");
        let (mechanism, binding) = match end_point {
            Some(hash) => (SCRAM_SHA_256_PLUS, ChannelBinding::tls_server_end_point(hash)),
            None => (SCRAM_SHA_256, ChannelBinding::unsupported()),
        };
        let mut scram = ScramSha256::new(password, binding);
        frontend::sasl_initial_response(mechanism, scram.message(), &mut self.outbox)?;
        let Message::AuthenticationSaslContinue(challenge) = self.next_sign_in_message()? else {
            return Err(ServerError::garbled());
        };
        scram.update(challenge.data()).map_err(unproven)?;
        frontend::sasl_response(scram.message(), &mut self.outbox)?;
        let Message::AuthenticationSaslFinal(proof) = self.next_sign_in_message()? else {
            return Err(ServerError::garbled());
        };
        scram.finish(proof.data()).map_err(unproven)
    }

    /// Runs the statements as one transaction, in one round trip. Gives the rows of the last,
    /// and only once the transaction is committed. After a rejection, nothing was committed.
    pub(super) fn run(&mut self, statements: &[Statement<'_>]) -> ServerResult<Rows> {
        self.run_within(ReplyLimit::for_record(), statements)
    }

    /// As [`Self::run`], for statements whose rows may need more room than one record.
    pub(super) fn run_within(
        &mut self,
        limit: ReplyLimit,
        statements: &[Statement<'_>],
    ) -> ServerResult<Rows> {
        self.limit = limit;
        for (sql, values) in statements {
            let as_text = |value: &&[u8], out: &mut BytesMut| {
                out.extend_from_slice(value);
                Ok(IsNull::No)
            };
            frontend::parse("", sql, [], &mut self.outbox)?;
            frontend::bind("", "", [], *values, as_text, [], &mut self.outbox)
                .map_err(|_| ServerError::garbled())?;
            frontend::execute("", 0, &mut self.outbox)?;
        }
        frontend::sync(&mut self.outbox);
        let (mut rows, mut running) = (Rows::new(), statements.len());
        loop {
            match self.next_message()? {
                Message::BindComplete => rows.clear(),
                Message::DataRow(row) => {
                    self.limit.count(1 + row.ranges().count()?, 0)?;
                    rows.push(columns(&row)?);
                }
                Message::CommandComplete(_) => running = running.saturating_sub(1),
                // A commit whose wait for the standby was cancelled only warns, and then succeeds.
                Message::NoticeResponse(notice) if running == 0 => {
                    let notice = Report::parse(|| notice.fields())?;
                    if !notice.sqlstate.starts_with(SUCCESS_CLASS) {
                        return Err(notice.to_error());
                    }
                }
                Message::ReadyForQuery(_) => return Ok(rows),
                Message::ErrorResponse(body) => {
                    let report = Report::parse(|| body.fields())?;
                    // After a fatal error the server hangs up instead of becoming ready.
                    return Err(match self.next_message() {
                        Ok(Message::ReadyForQuery(_)) => {
                            report.to_error().with_rejection(&report.sqlstate, &report.message)
                        }
                        _ => report.to_error(),
                    });
                }
                _ => {}
            }
        }
    }

    /// As [`Self::next_message`], where any error ends the connection.
    fn next_sign_in_message(&mut self) -> ServerResult<Message> {
        match self.next_message()? {
            Message::ErrorResponse(body) => Err(Report::parse(|| body.fields())?.to_error()),
            message => Ok(message),
        }
    }

    /// Sends what is waiting, and gives the next message that matters.
    fn next_message(&mut self) -> ServerResult<Message> {
        socket::send(self.stream.get_mut(), &self.outbox.split())?;
        loop {
            let mut frame = BytesMut::from(&self.limit.receive(&mut self.stream, 5)?[..]);
            let length = u32::from_be_bytes([frame[1], frame[2], frame[3], frame[4]]) as usize;
            frame.extend_from_slice(&self.limit.receive(&mut self.stream, length.wrapping_sub(4))?);
            match Message::parse(&mut frame)?.ok_or_else(ServerError::garbled)? {
                Message::ParameterStatus(_) => {}
                message => return Ok(message),
            }
        }
    }
}

fn columns(row: &DataRowBody) -> ServerResult<Vec<Vec<u8>>> {
    let text = |range: Option<_>| Ok(row.buffer()[range.unwrap_or(0..0)].to_vec());
    Ok(row.ranges().map(text).collect()?)
}

impl Drop for Wire {
    fn drop(&mut self) {
        // Without a goodbye the server logs each connection as broken.
        if self.is_signed_in {
            frontend::terminate(&mut self.outbox);
            let _ = socket::send(self.stream.get_mut(), &self.outbox);
        }
    }
}
