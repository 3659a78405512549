//! A lease's token: the holder's name and the namespace's incarnation.

use super::record::Record;
use crate::Lease;

/// The proof that a record is the caller's.
pub(super) struct Credentials<'a> {
    /// The name in the lease's token, and then those of renewals that got no answer.
    pub(super) holders: Vec<String>,
    pub(super) incarnation: &'a str,
}

impl<'a> Credentials<'a> {
    pub(super) fn of(lease: &'a Lease) -> Option<Self> {
        let (holder, incarnation) = lease.token.as_deref()?.split_once('.')?;
        let holders = [vec![holder.to_owned()], lease.unconfirmed.names()].concat();
        Some(Self { holders, incarnation })
    }

    pub(super) fn holds(&self, record: &Record) -> bool {
        record.holder.as_ref().is_some_and(|holder| self.holders.contains(holder))
    }

    pub(super) fn lease(&self, record: &Record) -> Lease {
        let holder = record.holder.as_deref().unwrap_or_default();
        Lease::new(record.worker, record.span_start_ms, record.reserved_until_ms)
            .with_token(format!("{holder}.{}", self.incarnation))
    }
}
