//! Finds a table's header, and its delimiter, by the name of the column that is wanted.

use std::cmp::Reverse;

use snowmint::{Code, Error, Result};

use super::rows::Rows;
use crate::pasted;

const DELIMITERS: [u8; 4] = *b",;\t|";

/// Room for a title and for notes above the header.
const MAX_HEADER_ROW: u64 = 100;

/// A longer cell is hardly a name, and may be a secret from a file that was given by mistake.
const MAX_SHOWN_NAME_BYTES: usize = 31;
const MAX_SHOWN_NAMES: usize = 12;

pub struct Header {
    pub delimiter: u8,
    pub row: u64,
    pub names: Vec<String>,
}

impl Header {
    /// The first row of `start`, the table's first bytes, that names `column`.
    pub fn find(start: &[u8], column: &str) -> Result<Self> {
        let wanted = folded(column);
        let rows = || DELIMITERS.into_iter().flat_map(|delimiter| first_rows(start, delimiter));
        rows()
            .filter(|row| row.names.iter().any(|name| folded(name) == wanted))
            .min_by_key(|header| (header.row, Reverse(header.names.len())))
            .ok_or_else(|| {
                let named = |row: &Self| row.names.iter().filter(|name| !name.is_empty()).count();
                let widest = rows().min_by_key(|row| (Reverse(named(row)), row.row));
                not_found(start, column, widest)
            })
    }

    /// Where `column` is. An exact match wins over one in another letter case.
    pub fn place_of(&self, column: &str) -> Result<usize> {
        let places = |is_match: &dyn Fn(&str) -> bool| -> Vec<_> {
            (0..self.names.len()).filter(|place| is_match(&self.names[*place])).collect()
        };
        let alike = places(&|name| folded(name) == folded(column));
        match (&places(&|name| name == column)[..], &alike[..]) {
            ([place], _) | (_, [place]) => Ok(*place),
            _ => Err(mistake(format!(
                "row {}: the columns {} and {} are both named {column:?}; rename one of them",
                self.row,
                alike[0] + 1,
                alike[1] + 1
            ))),
        }
    }

    /// `name`, with a number if the table already has such a column.
    pub fn unused_name(&self, name: &str) -> String {
        let numbered = (2_u64..).map(|number| format!("{name}_{number}"));
        let mut names = [name.to_owned()].into_iter().chain(numbered);
        let is_unused = |name: &String| !self.names.iter().any(|it| it.eq_ignore_ascii_case(name));
        names.find(is_unused).expect("a header is finite")
    }
}

/// A row that cannot be read ends them, since `start` may cut it or the delimiter may be wrong.
fn first_rows(start: &[u8], delimiter: u8) -> impl Iterator<Item = Header> {
    let mut rows = Rows::new(start, delimiter);
    std::iter::from_fn(move || {
        let row = rows.next_row().ok()?.filter(|row| row.number <= MAX_HEADER_ROW)?;
        let name = |cell| pasted::unwrap(&String::from_utf8_lossy(cell)).to_owned();
        Some(Header { delimiter, row: row.number, names: row.cells.iter().map(name).collect() })
    })
}

/// So that `Created At` and `createdAt` are both `created_at`.
fn folded(name: &str) -> String {
    name.to_lowercase().replace([' ', '\u{a0}', '\r', '\n', '_', '-'], "")
}

fn not_found(start: &[u8], column: &str, widest: Option<Header>) -> Error {
    let advice = match widest {
        _ if start.contains(&0) => {
            "it is not plain text, so unpack it or save it as CSV in UTF-8".to_owned()
        }
        Some(Header { row, names, .. }) => {
            let shown = names.iter().take(MAX_SHOWN_NAMES);
            let shown: Vec<_> = shown
                .map(|name| if name.len() > MAX_SHOWN_NAME_BYTES { "…" } else { name })
                .collect();
            format!(
                "pass a name from its header, or export it with one (row {row} has: {})",
                shown.join(", ")
            )
        }
        None if start.trim_ascii().is_empty() => "it is empty, so check the export".to_owned(),
        None => {
            "its first row is over 1 MiB long, or opens a quote that is never closed".to_owned()
        }
    };
    mistake(format!(
        "the table has no column {column:?} in its first {MAX_HEADER_ROW} rows; {advice}"
    ))
}

fn mistake(message: String) -> Error {
    Error::new(Code::InvalidArgument, message)
}
