//! The names of a namespace's records, as they are stored.

use std::fmt;

use percent_encoding::percent_decode_str;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Name<'a> {
    Marker,
    Worker(u64),
    Counter(&'a str),
}

impl Name<'_> {
    const WORKER_PREFIX: &'static str = "worker-";
    const COUNTER_PREFIX: &'static str = "counter-";

    /// The worker that `name` stands for. Only the spelling that we write counts.
    pub(crate) fn parse_worker(name: &str) -> Option<u64> {
        let worker = name.strip_prefix(Self::WORKER_PREFIX)?.parse().ok()?;
        (Self::Worker(worker).to_string() == name).then_some(worker)
    }

    /// The counter that `name` stands for, likewise.
    pub(crate) fn parse_counter(name: &str) -> Option<String> {
        let counter = percent_decode_str(name.strip_prefix(Self::COUNTER_PREFIX)?);
        let counter = counter.decode_utf8().ok()?;
        (Name::Counter(&counter).to_string() == name).then(|| counter.into_owned())
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Marker => f.write_str("marker"),
            Self::Worker(worker) => write!(f, "{}{worker}", Self::WORKER_PREFIX),
            Self::Counter(name) => write!(f, "{}{}", Self::COUNTER_PREFIX, escaped(name)),
        }
    }
}

/// A name as every store spells it. Capitals are escaped, since some file systems ignore case.
pub(super) fn escaped(name: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    name.bytes().map(escape).collect()
}
