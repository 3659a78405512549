//! The durable record of one worker.

use std::fmt::Display;

use super::document::{self, DecodeError, Document};
use crate::error::Result;
use crate::lease::holder::random_name;
use crate::system::host;

const KIND: &str = "lease";

/// How the label begins when a database holds the lease.
pub(crate) const SCHEMA_LABEL: &str = "the schema ";

/// Left out at 0. Earlier releases ignore it.
const MAX_AHEAD_KEY: &str = "max_ahead_ms";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    pub(crate) worker: u64,
    /// Random for each acquisition and renewal. `None` once released.
    pub(crate) holder: Option<String>,
    pub(crate) span_start_ms: u64,
    pub(crate) reserved_until_ms: u64,
    /// By the writer's clock, so that an operator can see one that is wrong.
    pub(crate) written_at_ms: u64,
    /// How far ahead of its clock the holder may have stamped, which a forced release must cover.
    pub(crate) max_ahead_ms: u64,
    /// The holder's host and process.
    pub(crate) label: String,
}

impl Record {
    pub(crate) fn label_of_this_process() -> String {
        format!("{}:{}", host::name(), std::process::id())
    }

    /// No two results are equal, so a late compare-and-swap cannot match a later record.
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let lead: &[(_, &dyn Display)] = &[(MAX_AHEAD_KEY, &self.max_ahead_ms)];
        let fields: &[(_, &dyn Display)] = &[
            ("worker", &self.worker),
            ("holder", &self.holder.as_deref().unwrap_or_default()),
            ("span_start_ms", &self.span_start_ms),
            ("reserved_until_ms", &self.reserved_until_ms),
            ("written_at_ms", &self.written_at_ms),
            ("label", &self.label),
            ("nonce", &random_name()?),
        ];
        let lead = if self.max_ahead_ms > 0 { lead } else { &[] };
        Ok(document::encode(KIND, &[fields, lead].concat()))
    }

    pub(crate) fn decode(worker: u64, bytes: &[u8]) -> Result<Self> {
        Self::parse(worker, bytes).map_err(|problem| {
            let remedy = format!(
                "once its holder has ended, run `snowmint leases release {worker} --force`, with \
                 --after if its IDs were ahead of the clock"
            );
            problem.into_error(&format!("the record of worker {worker}"), &remedy)
        })
    }

    pub(super) fn parse(worker: u64, bytes: &[u8]) -> Result<Self, DecodeError> {
        let document = Document::parse(KIND, bytes)?;
        if document.number("worker")? != worker {
            return Err(DecodeError::Corrupt("it belongs to another worker"));
        }
        Ok(Self {
            worker,
            holder: Some(document.text("holder")?).filter(|holder| !holder.is_empty()),
            span_start_ms: document.number("span_start_ms")?,
            reserved_until_ms: document.number("reserved_until_ms")?,
            written_at_ms: document.number("written_at_ms")?,
            max_ahead_ms: match document.text(MAX_AHEAD_KEY) {
                Ok(_) => document.number(MAX_AHEAD_KEY)?,
                Err(_) => 0,
            },
            label: document.text("label")?,
        })
    }

    /// Rule 7.
    pub(crate) fn is_free_at(&self, now_ms: u64) -> bool {
        self.reserved_until_ms < now_ms
    }
}
