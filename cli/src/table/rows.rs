//! Splits a table into rows, in bounded memory. The `csv` crate finds the cells. Each row also
//! keeps its own bytes, since writing its cells again would change their quotes, and PostgreSQL
//! reads `""` as an empty string but a bare empty cell as NULL.

use std::io::{self, Read};

use csv::{ByteRecord, Reader, ReaderBuilder};
use snowmint::{Code, Error};

use crate::report::Failure;

pub const MAX_ROW_BYTES: usize = 1 << 20;

pub struct Row<'a> {
    /// As a spreadsheet counts: from 1, with the header and with empty rows.
    pub number: u64,
    /// The empty lines just above this row, which the `csv` crate passes over.
    pub empty_above: u64,
    pub cells: &'a ByteRecord,
    /// The row as it was written, without its line ending.
    pub bytes: &'a [u8],
}

pub struct Rows<R> {
    reader: Reader<Recorder<R>>,
    cells: ByteRecord,
    number: u64,
}

impl<R: Read> Rows<R> {
    pub fn new(input: R, delimiter: u8) -> Self {
        let recorder = Recorder {
            input,
            bytes: Vec::new(),
            start: 0,
            dropped: 0,
            empty_lines: 0,
            after_carriage_return: false,
            last_read: b'\n',
            has_ended: false,
        };
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(recorder), cells: ByteRecord::new(), number: 0 }
    }

    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, Failure> {
        let read = self.reader.read_byte_record(&mut self.cells);
        let position = self.reader.position().byte();
        let recorder = self.reader.get_mut();
        recorder.skip_empty_lines();
        let number = self.number + recorder.empty_lines + 1;
        let refuse = |problem: &str| {
            Err(Error::new(Code::InvalidArgument, format!("row {number}: {problem}")).into())
        };
        let end = (position - recorder.dropped) as usize;
        match read {
            Ok(false) => return Ok(None),
            // The text always ends with a line break, and only an open quote reads beyond that.
            Ok(true)
                if recorder.has_ended
                    || has_stray_quote(&recorder.bytes[recorder.start..end - 1]) =>
            {
                return refuse("a cell opens a quote that is never closed; close it, or remove it");
            }
            _ if end.saturating_sub(recorder.start) > MAX_ROW_BYTES => {
                return refuse(
                    "it is over 1 MiB long; look for a quote that is never closed, or export the \
                     table without its widest columns",
                );
            }
            Ok(true) => {}
            Err(error) => return Err(Failure::Input(error.into())),
        }
        self.number = number;
        let empty_above = std::mem::take(&mut recorder.empty_lines);
        Ok(Some(Row { number, empty_above, cells: &self.cells, bytes: recorder.take_row(end) }))
    }

    /// The empty lines below the last row, once there is no other.
    pub fn empty_at_end(&self) -> u64 {
        self.reader.get_ref().empty_lines
    }
}

/// Whether a row of several lines has a quote without a partner. The reader would take the opening
/// quote of a later row for it, and make one cell of all that lies between.
fn has_stray_quote(row: &[u8]) -> bool {
    let has_lines = row.contains(&b'\n') || row.contains(&b'\r');
    has_lines && row.iter().filter(|byte| **byte == b'"').count() % 2 == 1
}

/// Keeps what the reader has read, from the start of the present row on.
struct Recorder<R> {
    input: R,
    bytes: Vec<u8>,
    /// Where the present row begins in `bytes`.
    start: usize,
    /// How much of the text came before `bytes`.
    dropped: u64,
    empty_lines: u64,
    after_carriage_return: bool,
    last_read: u8,
    has_ended: bool,
}

impl<R> Recorder<R> {
    fn skip_empty_lines(&mut self) {
        while let Some(&byte @ (b'\r' | b'\n')) = self.bytes.get(self.start) {
            self.empty_lines += u64::from(byte == b'\r' || !self.after_carriage_return);
            self.after_carriage_return = byte == b'\r';
            self.start += 1;
        }
    }

    /// The reader ends a row with the first byte of its line ending, which lies just before `end`.
    fn take_row(&mut self, end: usize) -> &[u8] {
        let start = std::mem::replace(&mut self.start, end);
        self.after_carriage_return = self.bytes[end - 1] == b'\r';
        &self.bytes[start..end - 1]
    }
}

impl<R: Read> Read for Recorder<R> {
    /// The reader asks for more only when it has used all that it has.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.skip_empty_lines();
        self.bytes.drain(..self.start);
        self.dropped += std::mem::take(&mut self.start) as u64;
        if self.bytes.len() > MAX_ROW_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut count = self.input.read(buffer)?;
        if count == 0 && self.last_read != b'\n' {
            count = b"\n".as_slice().read(buffer)?;
        }
        match buffer[..count].last() {
            Some(last) => self.last_read = *last,
            None => self.has_ended = true,
        }
        self.bytes.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}
