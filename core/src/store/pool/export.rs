//! A namespace as text.
//!
//! An export is a header and then the stored documents, so every part of it has a checksum. The
//! header counts them, so a file that was cut short is noticed.

use std::collections::BTreeMap;
use std::fmt;

use crate::error::{Error, Result, bail, error};
use crate::lease::{check_name, check_namespace};
use crate::quote::quoted;
use crate::store::counter::CounterRecord;
use crate::store::document::{self, CHECKSUM_KEY, DecodeError, Document};
use crate::store::marker::Marker;
use crate::store::name::Name;
use crate::store::record::Record;

const HEADER: &str = "export";

/// Stands for a record that could not be read, whose own bytes may be anything. No store takes
/// it for a record either, so it keeps its worker or its counter out of use.
pub(super) const DAMAGED: &str = "damaged";

/// Every record of a namespace, from [`Pool::export`](super::Pool::export). It
/// prints as the text that [`Self::parse`] reads.
#[derive(Clone, Debug)]
pub struct Export {
    namespace: String,
    pub(super) marker: Option<Vec<u8>>,
    pub(super) workers: BTreeMap<u64, Vec<u8>>,
    pub(super) counters: BTreeMap<String, Vec<u8>>,
}

impl Export {
    /// The longest text that is read: room for about a million records.
    pub const MAX_BYTES: usize = 256 << 20;

    /// The namespace that it was taken from.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Whether the namespace had no record at all.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn len(&self) -> usize {
        self.marker.iter().len() + self.workers.len() + self.counters.len()
    }

    pub(super) fn empty(namespace: &str) -> Self {
        let (workers, counters) = Default::default();
        Self { namespace: namespace.to_owned(), marker: None, workers, counters }
    }

    pub(super) fn records(&self) -> impl Iterator<Item = (Name<'_>, &[u8])> {
        let workers = self.workers.iter().map(|(worker, bytes)| (Name::Worker(*worker), bytes));
        let counters = self.counters.iter().map(|(name, bytes)| (Name::Counter(name), bytes));
        workers.chain(counters).map(|(name, bytes)| (name, bytes.as_slice()))
    }

    /// Reads a whole export, with any line ending. Empty lines, and space around a line, do not count.
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > Self::MAX_BYTES {
            bail!(
                InvalidArgument,
                "the input is over {} MiB long, which no export may be; check that it is the output \
                 of `snowmint pool export`",
                Self::MAX_BYTES >> 20
            );
        }
        let mut documents = documents(text);
        let (line, header) = documents.next().unwrap_or_default();
        if !header.starts_with(&format!("snowmint={HEADER}\n")) {
            bail!(
                InvalidArgument,
                "the input does not begin with the line snowmint={HEADER}; give the output of \
                 `snowmint pool export` as it is, on standard input"
            );
        }
        let (namespace, count) =
            parse_header(&header).map_err(|problem| unreadable_part(line, problem))?;
        check_namespace(&namespace)?;
        let mut export = Self::empty(&namespace);
        for (line, document) in documents {
            export.add(document.into_bytes()).map_err(|problem| unreadable_part(line, problem))?;
        }
        if export.len() as u64 != count {
            bail!(
                InvalidArgument,
                "the export has {} of its {count} records, so it was cut short or changed; export \
                 the pool again",
                export.len()
            );
        }
        export.counters.keys().try_for_each(|name| check_name("counter's name", name))?;
        export.check_marker()?;
        Ok(export)
    }

    fn add(&mut self, bytes: Vec<u8>) -> Result<(), DecodeError> {
        let replaced = match Document::parse_any(&bytes)? {
            (kind, _) if kind == "marker" => {
                Marker::parse(&bytes)?;
                self.marker.replace(bytes)
            }
            (kind, document) if kind == "lease" => {
                let worker = Record::parse(document.number("worker")?, &bytes)?.worker;
                self.workers.insert(worker, bytes)
            }
            (kind, document) if CounterRecord::is_kind(&kind) => {
                let name = document.text("name")?;
                CounterRecord::parse(&name, &bytes)?;
                self.counters.insert(name, bytes)
            }
            (kind, document) if kind == DAMAGED => {
                let name = document.text("record")?;
                match (Name::parse_worker(&name), Name::parse_counter(&name)) {
                    (Some(worker), _) => self.workers.insert(worker, bytes),
                    (_, Some(counter)) => self.counters.insert(counter, bytes),
                    _ => return Err(DecodeError::Corrupt("it names no record")),
                }
            }
            _ => {
                return Err(DecodeError::Corrupt(
                    "it is not a record, and a file may hold only one export",
                ));
            }
        };
        replaced.map_or(Ok(()), |_| Err(DecodeError::Corrupt("it repeats an earlier record")))
    }

    pub(super) fn check_marker(&self) -> Result<()> {
        if self.marker.is_none() && !self.workers.is_empty() {
            bail!(
                StoreCorrupt,
                "namespace {} has workers and no marker; open a generator on it with the pool's own \
                 layout, and export it again",
                quoted(&self.namespace)
            );
        }
        Ok(())
    }
}

/// Each document, and the number of its first line.
fn documents(text: &str) -> impl Iterator<Item = (usize, String)> {
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    let mut lines = lines.filter(|(_, line)| !line.is_empty()).peekable();
    std::iter::from_fn(move || {
        let (first, mut document) = (lines.peek()?.0, String::new());
        for (_, line) in lines.by_ref() {
            document.extend([line, "\n"]);
            if line.starts_with(CHECKSUM_KEY) {
                break;
            }
        }
        Some((first, document))
    })
}

fn parse_header(text: &str) -> Result<(String, u64), DecodeError> {
    let header = Document::parse(HEADER, text.as_bytes())?;
    Ok((header.text("namespace")?, header.number("records")?))
}

fn unreadable_part(line: usize, problem: DecodeError) -> Error {
    let what = format!("the part of the export that begins on line {line}");
    match problem {
        DecodeError::Corrupt(why) => error!(
            InvalidArgument,
            "{what} cannot be used: {why}; export the pool again, and do not edit the file"
        ),
        newer => newer.into_error(&what, ""),
    }
}

impl fmt::Display for Export {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = [("namespace", &self.namespace as _), ("records", &self.len() as _)];
        f.write_str(&document::without_spaces(&document::encode(HEADER, &fields)))?;
        let mut documents = self.marker.as_deref().into_iter().chain(self.records().map(|it| it.1));
        documents.try_for_each(|bytes| write!(f, "\n{}", document::without_spaces(bytes)))
    }
}
