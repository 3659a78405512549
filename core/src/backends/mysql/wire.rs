//! MySQL's conversation, over `mysql_common`'s packets.

use std::io::BufReader;

use mysql_common::constants::{CapabilityFlags, Command, MAX_PAYLOAD_LEN, StatusFlags};
use mysql_common::io::ParseBuf;
use mysql_common::packets::{
    CommonOkPacket, ErrPacket, OkPacket, OkPacketDeserializer, OkPacketKind, OldEofPacket,
};

use crate::Code;
use crate::net::error::{ServerError, ServerResult, said};
use crate::net::reply_limit::ReplyLimit;
use crate::net::socket::{self, Stream};

/// Each column as bytes. NULL is empty.
pub(super) type Rows = Vec<Vec<Vec<u8>>>;

/// With `CLIENT_FOUND_ROWS`, an `UPDATE` counts the rows that it matched, and not those it changed.
pub(super) const CAPABILITIES: CapabilityFlags = CapabilityFlags::CLIENT_PROTOCOL_41
    .union(CapabilityFlags::CLIENT_LONG_PASSWORD)
    .union(CapabilityFlags::CLIENT_SECURE_CONNECTION)
    .union(CapabilityFlags::CLIENT_PLUGIN_AUTH)
    .union(CapabilityFlags::CLIENT_CONNECT_WITH_DB)
    .union(CapabilityFlags::CLIENT_TRANSACTIONS)
    .union(CapabilityFlags::CLIENT_FOUND_ROWS)
    .union(CapabilityFlags::CLIENT_MULTI_STATEMENTS)
    .union(CapabilityFlags::CLIENT_MULTI_RESULTS);

// The first byte of a packet.
pub(super) const OK: u8 = 0x00;
const EOF: u8 = 0xFE;
const ERROR: u8 = 0xFF;

/// A column's first byte.
const NULL: u8 = 0xFB;

pub(super) const RECORD_CHANGED: &str = "1020";
pub(super) const DUPLICATE_KEY: &str = "1062";
pub(super) const DEADLOCK: &str = "1213";

/// One statement's answer.
#[derive(Default)]
struct Outcome {
    rows: Rows,
    matched_rows: u64,
    status: StatusFlags,
}

pub(super) struct Wire {
    stream: BufReader<Box<dyn Stream>>,
    /// For all that answers the sign-in, or the present request.
    limit: ReplyLimit,
    /// The number of the next packet.
    sequence: u8,
    is_signed_in: bool,
}

impl Wire {
    /// `sequence` packets have already passed on `stream`.
    pub(super) fn new(stream: Box<dyn Stream>, sequence: u8) -> Self {
        let (stream, limit) = (BufReader::new(stream), ReplyLimit::for_record());
        Self { stream, limit, sequence, is_signed_in: false }
    }

    pub(super) fn signed_in(mut self) -> Self {
        self.is_signed_in = true;
        self
    }

    /// The rows of one statement.
    pub(super) fn run(&mut self, statement: &str) -> ServerResult<Rows> {
        self.select_within(ReplyLimit::for_record(), statement)
    }

    pub(super) fn select_within(&mut self, limit: ReplyLimit, query: &str) -> ServerResult<Rows> {
        self.request(limit, query)?;
        Ok(self.last_outcome()?.rows)
    }

    /// Runs a write that commits by itself, and gives how many rows it matched.
    pub(super) fn commit(&mut self, statement: &str) -> ServerResult<u64> {
        self.request(ReplyLimit::for_record(), statement)?;
        let Outcome { matched_rows, status, .. } = self.last_outcome()?;
        // A proxy can hand us a session that another client has left in a transaction.
        if status.contains(StatusFlags::SERVER_STATUS_IN_TRANS) {
            let remedy = "connect to the server itself, or turn on autocommit in its proxy";
            return Err(ServerError::new(Code::StoreUnsafe, "did not commit a write", remedy));
        }
        Ok(matched_rows)
    }

    /// Runs several statements in one round trip. It gives the rows of each that the server ran, and
    /// the rejection at which it stopped.
    pub(super) fn run_all(
        &mut self,
        script: &str,
    ) -> ServerResult<(Vec<Rows>, Option<ServerError>)> {
        self.request(ReplyLimit::for_record(), script)?;
        let mut results = Vec::new();
        loop {
            let Outcome { rows, status, .. } = match self.next_outcome() {
                Err(error) if error.is_rejection() => return Ok((results, Some(error))),
                outcome => outcome?,
            };
            results.push(rows);
            if !status.contains(StatusFlags::SERVER_MORE_RESULTS_EXISTS) {
                return Ok((results, None));
            }
        }
    }

    fn request(&mut self, limit: ReplyLimit, sql: &str) -> ServerResult<()> {
        (self.limit, self.sequence) = (limit, 0);
        self.send(&[&[Command::COM_QUERY as u8], sql.as_bytes()].concat())
    }

    fn last_outcome(&mut self) -> ServerResult<Outcome> {
        loop {
            let outcome = self.next_outcome()?;
            if !outcome.status.contains(StatusFlags::SERVER_MORE_RESULTS_EXISTS) {
                return Ok(outcome);
            }
        }
    }

    fn next_outcome(&mut self) -> ServerResult<Outcome> {
        let first = self.receive()?;
        if first.first() == Some(&OK) {
            let ok = parse_end::<CommonOkPacket>(&first)?;
            let (matched_rows, status) = (ok.affected_rows(), ok.status_flags());
            return Ok(Outcome { matched_rows, status, ..Outcome::default() });
        }
        // The columns' descriptions.
        while !is_eof(&self.receive()?) {}
        let mut rows = Rows::new();
        loop {
            let packet = self.receive()?;
            if is_eof(&packet) {
                let status = parse_end::<OldEofPacket>(&packet)?.status_flags();
                return Ok(Outcome { rows, status, ..Outcome::default() });
            }
            rows.push(self.columns(ParseBuf(&packet))?);
        }
    }

    fn columns(&mut self, mut row: ParseBuf<'_>) -> ServerResult<Vec<Vec<u8>>> {
        let mut columns = Vec::new();
        while let Some(&first) = row.0.first() {
            self.limit.count(1, 0)?;
            let column = match first {
                NULL => row.checked_skip(1).then_some(&[][..]),
                _ => row.checked_eat_lenenc_str(),
            };
            columns.push(column.ok_or_else(ServerError::garbled)?.to_vec());
        }
        Ok(columns)
    }

    pub(super) fn send(&mut self, payload: &[u8]) -> ServerResult<()> {
        send_packet(self.stream.get_mut(), &mut self.sequence, payload)
    }

    pub(super) fn receive(&mut self) -> ServerResult<Vec<u8>> {
        receive_packet(&mut self.stream, &mut self.sequence, &mut self.limit)
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        // Without a goodbye the server logs the connection as aborted.
        if self.is_signed_in {
            self.sequence = 0;
            let _ = self.send(&[Command::COM_QUIT as u8]);
        }
    }
}

pub(super) fn send_packet(
    stream: &mut dyn Stream,
    sequence: &mut u8,
    payload: &[u8],
) -> ServerResult<()> {
    let mut frames = Vec::with_capacity(payload.len() + 4);
    // A full frame says that another follows, which may be empty.
    for start in (0..=payload.len()).step_by(MAX_PAYLOAD_LEN) {
        let part = &payload[start..payload.len().min(start + MAX_PAYLOAD_LEN)];
        frames.extend_from_slice(&part.len().to_le_bytes()[..3]);
        frames.push(*sequence);
        frames.extend_from_slice(part);
        *sequence = sequence.wrapping_add(1);
    }
    Ok(socket::send(stream, &frames)?)
}

/// The next packet, unless that is an error. `mysql_common`'s own framing would read ahead.
pub(super) fn receive_packet(
    stream: &mut impl std::io::Read,
    sequence: &mut u8,
    limit: &mut ReplyLimit,
) -> ServerResult<Vec<u8>> {
    let mut packet = Vec::new();
    loop {
        limit.count(1, 0)?;
        let header = socket::receive(stream, 4)?;
        // A server that ends an idle session, or shuts down, numbers its error as it likes.
        let is_in_turn = header[3] == *sequence;
        if !is_in_turn && header[3] > 1 {
            return Err(ServerError::garbled());
        }
        *sequence = sequence.wrapping_add(1);
        let length = u32::from_le_bytes([header[0], header[1], header[2], 0]) as usize;
        packet.append(&mut limit.receive(stream, length)?);
        match packet.first() {
            Some(&ERROR) => return Err(parse_error(&packet)),
            _ if !is_in_turn => return Err(ServerError::garbled()),
            _ if length < MAX_PAYLOAD_LEN => return Ok(packet),
            _ => {}
        }
    }
}

/// A longer packet with that first byte is a row.
fn is_eof(packet: &[u8]) -> bool {
    packet.first() == Some(&EOF) && packet.len() < 9
}

fn parse_end<Kind: OkPacketKind>(packet: &[u8]) -> ServerResult<OkPacket<'_>> {
    let end = ParseBuf(packet).parse::<OkPacketDeserializer<Kind>>(CAPABILITIES);
    end.map(OkPacketDeserializer::into_inner).map_err(|_| ServerError::garbled())
}

fn parse_error(packet: &[u8]) -> ServerError {
    // An error in place of the greeting has no SQLSTATE.
    let parse = |capabilities| ParseBuf(packet).parse::<ErrPacket>(capabilities);
    let Ok(ErrPacket::Error(error)) =
        parse(CAPABILITIES).or_else(|_| parse(CapabilityFlags::empty()))
    else {
        return ServerError::garbled();
    };
    let (number, message) = (error.error_code(), error.message_str());
    let cause = said(&message);
    let error = match number {
        // The sign-in. A missing client certificate gets the words of a wrong password.
        1045 | 1130 | 1698 | 1820 | 1862 | 3118 | 3159 | 4151 => {
            let remedy = "check the user, the percent-encoded password, and whether the user needs \
                          TLS or a client certificate";
            ServerError::new(Code::StoreDenied, cause, remedy)
        }
        // A privilege.
        1044 | 1142 | 1143 | 1227 | 1370 => {
            let remedy = "check the database's name, and give the user the privileges that \
                          docs/mysql.md lists";
            ServerError::new(Code::StoreDenied, cause, remedy)
        }
        // A limit of connections.
        1040 | 1203 | 1226 => ServerError::busy(cause),
        _ => ServerError::unavailable(cause),
    };
    error.with_rejection(&number.to_string(), &message)
}
