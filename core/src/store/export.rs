//! A namespace as text, and the way from there into any store.
//!
//! An export is a header and then the stored documents, so every part of it has a checksum. The
//! header counts them, so a file that was cut short is noticed.

use std::collections::BTreeMap;
use std::fmt;

use super::admin::{Pool, rewrite};
use super::counter::CounterRecord;
use super::document::{self, CHECKSUM_KEY, Document, Flaw};
use super::marker::Marker;
use super::merge::{Merge, merge};
use super::record::Record;
use super::{Name, NamespaceSession};
use crate::error::{Error, Result, bail, error};
use crate::lease::{check_name, check_namespace};
use crate::quote::quoted;

const HEADER: &str = "export";

/// Stands for a record that could not be read, whose own bytes may be anything. No store takes
/// it for a record either, so it keeps its worker or its counter out of use.
const DAMAGED: &str = "damaged";

/// Every record of a namespace. It prints as the text that [`Self::parse`] reads.
#[derive(Debug)]
pub struct Export {
    namespace: String,
    marker: Option<Vec<u8>>,
    workers: BTreeMap<u64, Vec<u8>>,
    counters: BTreeMap<String, Vec<u8>>,
}

/// The outcome of [`Pool::import`], in workers and counters.
#[derive(Debug, Default)]
pub struct Imported {
    /// Those that were created or raised.
    pub raised: usize,
    /// Those that were left as they were.
    pub unchanged: usize,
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

    fn of(namespace: &str) -> Self {
        let (workers, counters) = Default::default();
        Self { namespace: namespace.to_owned(), marker: None, workers, counters }
    }

    fn records(&self) -> impl Iterator<Item = (Name<'_>, &[u8])> {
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
        let (namespace, count) = parse_header(&header).map_err(|flaw| flawed(line, flaw))?;
        check_namespace(&namespace)?;
        let mut export = Self::of(&namespace);
        for (line, document) in documents {
            export.add(document.into_bytes()).map_err(|flaw| flawed(line, flaw))?;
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

    fn add(&mut self, bytes: Vec<u8>) -> Result<(), Flaw> {
        let replaced = match Document::parse_any(&bytes)? {
            (kind, _) if kind == "marker" => {
                Marker::parse(&bytes)?;
                self.marker.replace(bytes)
            }
            (kind, document) if kind == "lease" => {
                let worker = Record::parse(document.number("worker")?, &bytes)?.worker;
                self.workers.insert(worker, bytes)
            }
            (kind, document) if kind == "counter" => {
                let name = document.text("name")?;
                CounterRecord::parse(&name, &bytes)?;
                self.counters.insert(name, bytes)
            }
            (kind, document) if kind == DAMAGED => {
                let name = document.text("record")?;
                match (Name::parse_worker(&name), Name::parse_counter(&name)) {
                    (Some(worker), _) => self.workers.insert(worker, bytes),
                    (_, Some(counter)) => self.counters.insert(counter, bytes),
                    _ => return Err(Flaw::Corrupt("it names no record")),
                }
            }
            _ => return Err(Flaw::Corrupt("it is no record, and a file holds only one export")),
        };
        replaced.map_or(Ok(()), |_| Err(Flaw::Corrupt("it repeats an earlier record")))
    }

    fn check_marker(&self) -> Result<()> {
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

fn parse_header(text: &str) -> Result<(String, u64), Flaw> {
    let header = Document::parse(HEADER, text.as_bytes())?;
    Ok((header.text("namespace")?, header.number("records")?))
}

fn flawed(line: usize, flaw: Flaw) -> Error {
    let what = format!("the part of the export that begins on line {line}");
    match flaw {
        Flaw::Corrupt(why) => error!(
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

impl Pool {
    /// Every record. Changes none, and gives the same text for as long as nothing else does.
    pub fn export(&self) -> Result<Export> {
        let session = &mut self.session();
        let mut export = Export::of(session.namespace);
        for (worker, bytes) in session.list()? {
            let bytes = exported(Name::Worker(worker), bytes?, |it| Record::parse(worker, it))?;
            export.workers.insert(worker, bytes);
        }
        for (name, bytes) in session.list_counters()? {
            let bytes =
                exported(Name::Counter(&name), bytes?, |it| CounterRecord::parse(&name, it))?;
            export.counters.insert(name, bytes);
        }
        // Last, since it is written before the first worker.
        export.marker = Marker::read(session)?.map(|marker| marker.encode());
        export.check_marker()?;
        Ok(export)
    }

    /// Raises each record to cover the export's, and lowers none. So it can be repeated, also after
    /// a failure. An export that does not fit this pool is refused before anything is written.
    pub fn import(&self, export: &Export) -> Result<Imported> {
        let session = &mut self.session();
        check_series(session, export)?;
        if let Some(marker) = export.marker.as_deref().and_then(|it| Marker::parse(it).ok()) {
            Marker::establish(session, marker.layout)?;
        }
        let (namespace, mut imported) = (session.namespace, Imported::default());
        for (name, theirs) in export.records() {
            let is_raised = rewrite(session, name, |ours| {
                Ok(match merge(namespace, name, ours, theirs)? {
                    Merge::Raised(bytes) => (Some(bytes), true),
                    // What can be read may not be durable, so it is written again.
                    Merge::Covered => (ours.map(<[u8]>::to_vec), false),
                    Merge::Damaged => {
                        log::warn!(
                            "the record {name} is damaged in the export or in the store, so it was \
                             left as it is, and may not cover what the other has given out"
                        );
                        (None, false)
                    }
                })
            })?;
            *if is_raised { &mut imported.raised } else { &mut imported.unchanged } += 1;
        }
        Ok(imported)
    }
}

fn exported<T>(
    name: Name<'_>,
    bytes: Vec<u8>,
    parse: impl Fn(&[u8]) -> Result<T, Flaw>,
) -> Result<Vec<u8>> {
    match parse(&bytes) {
        Ok(_) => Ok(bytes),
        Err(Flaw::Corrupt(why)) => {
            log::warn!("the record {name} is damaged: {why}; an import keeps it out of use too");
            Ok(document::encode(DAMAGED, &[("record", &name)]))
        }
        Err(newer) => Err(newer.into_error(&format!("the record {name}"), "")),
    }
}

/// A counter of another series is probably another counter, so only the operator may raise it.
fn check_series(session: &mut NamespaceSession<'_>, export: &Export) -> Result<()> {
    for (name, ours) in session.list_counters()? {
        let Some(theirs) = export.counters.get(&name) else { continue };
        let pair = (CounterRecord::parse(&name, &ours?), CounterRecord::parse(&name, theirs));
        let (Ok(ours), Ok(theirs)) = pair else { continue };
        let uncovered = theirs.greatest().filter(|greatest| ours.above(*greatest) != ours);
        if let Some(greatest) = uncovered.filter(|_| ours.series != theirs.series) {
            bail!(
                InvalidArgument,
                "counter {} has `start` {} and `step` {} in {session}, but {} and {} in the export, so \
                 nothing was imported; if they feed one column, run `snowmint counters advance` on \
                 it with --above {greatest}, and import again",
                quoted(&name),
                ours.series.start,
                ours.series.step,
                theirs.series.start,
                theirs.series.step
            );
        }
    }
    Ok(())
}
