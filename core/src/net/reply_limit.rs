//! How long a reply may be. Without a limit, a faulty server fills our memory before the deadline.

use std::io::Read;

use super::error::{ServerError, ServerResult};
use super::socket;
use crate::Code;

/// What it costs to keep one piece of a reply, such as a row or a string, however short it is.
const PIECE_BYTES: usize = 64;

const CHECK_THE_PORT: &str = "check that the host and port are right, and whether they need TLS";

/// What is left of the memory that one reply may take.
pub(crate) struct ReplyLimit {
    limit_kib: usize,
    used_bytes: usize,
    remedy: &'static str,
}

impl ReplyLimit {
    pub(crate) fn of_bytes(limit_bytes: usize) -> Self {
        Self { limit_kib: limit_bytes >> 10, used_bytes: 0, remedy: CHECK_THE_PORT }
    }

    /// For any reply but a listing. It has room for the longest value that etcd and ZooKeeper take
    /// by default, so that an overlong record is still read, reported as damaged and repaired.
    pub(crate) fn for_record() -> Self {
        Self { limit_kib: 4 << 10, used_bytes: 0, remedy: CHECK_THE_PORT }
    }

    /// For every record of a namespace: over 200,000 workers in any store.
    pub(crate) fn for_listing() -> Self {
        let remedy =
            "check that the server is sound, and that only snowmint writes to the namespace";
        Self { limit_kib: 128 << 10, used_bytes: 0, remedy }
    }

    /// Counts pieces that are about to be kept.
    pub(crate) fn count(&mut self, pieces: usize, bytes: usize) -> ServerResult<()> {
        let cost = pieces.saturating_mul(PIECE_BYTES).saturating_add(bytes);
        self.used_bytes = self.used_bytes.saturating_add(cost);
        if self.used_bytes <= self.limit_kib << 10 {
            return Ok(());
        }
        let cause = format!("sent a reply that is too long, at over {} KiB", self.limit_kib);
        Err(ServerError::new(Code::StoreUnavailable, cause, self.remedy))
    }

    /// Exactly `length` bytes. A length that is too great is refused before any byte is read.
    pub(crate) fn receive(
        &mut self,
        stream: &mut impl Read,
        length: usize,
    ) -> ServerResult<Vec<u8>> {
        self.count(0, length)?;
        Ok(socket::receive(stream, length)?)
    }

    /// A line of a text protocol, with its CRLF.
    pub(crate) fn receive_line(
        &mut self,
        stream: &mut impl std::io::BufRead,
    ) -> ServerResult<Vec<u8>> {
        let line = socket::receive_line(stream)?;
        self.count(0, line.len())?;
        Ok(line)
    }
}
