//! `--column`: copies a table row for row, with a command's own columns added at the end.

mod header;
mod rows;

use std::io::{self, Read, Write};

use encoding_rs_io::DecodeReaderBytesBuilder;
use snowmint::{Code, Error};

use self::header::Header;
use self::rows::{MAX_ROW_BYTES, Row, Rows};
use crate::conversion::{Conversion, Converter};
use crate::pasted;
use crate::report::{Failure, Outcome};

/// An empty cell, and how the exports of MySQL, PostgreSQL and SQL Server write one.
const NULLS: [&str; 3] = ["", "\\N", "NULL"];

pub fn convert<C: Conversion>(
    input: impl Read,
    column: &str,
    converter: &mut Converter<C>,
    out: &mut impl Write,
) -> Outcome {
    // Bytes that are not UTF-8 pass through, so the cells of any older encoding stay as they are.
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut start = Vec::new();
    text.by_ref().take(MAX_ROW_BYTES as u64 + 1).read_to_end(&mut start).map_err(Failure::Input)?;
    let header = Header::find(&start, column)?;
    let names = converter.conversion.columns();
    let shape = Shape {
        delimiter: header.delimiter,
        width: header.names.len(),
        place: header.place_of(column)?,
        added: names.len(),
    };

    let mut rows = Rows::new(start.as_slice().chain(text), header.delimiter);
    while let Some(row) = rows.next_row()? {
        if row.number > header.row {
            shape.write_empty_rows(row.empty_above, out)?;
            shape.convert_row(&row, converter, out)?;
        } else if row.number == header.row {
            out.write_all(row.bytes)?;
            for name in &names {
                write!(out, "{}{}", char::from(shape.delimiter), header.unused_name(name))?;
            }
            writeln!(out)?;
        }
    }
    Ok(shape.write_empty_rows(rows.empty_at_end(), out)?)
}

struct Shape {
    delimiter: u8,
    /// How many columns the header has.
    width: usize,
    /// Which of them is read.
    place: usize,
    /// How many are added.
    added: usize,
}

impl Shape {
    fn convert_row<C: Conversion>(
        &self,
        row: &Row<'_>,
        converter: &mut Converter<C>,
        out: &mut impl Write,
    ) -> Outcome {
        let bytes = self.without_empty_surplus(row);
        let cells = row.cells.len() - (row.bytes.len() - bytes.len());
        let cell = String::from_utf8_lossy(row.cells.get(self.place).unwrap_or_default());
        let text = match pasted::unwrap(&cell) {
            _ if cells > self.width => Some(Err(self.too_many_cells(row))),
            text => (!NULLS.contains(&text)).then_some(Ok(text)),
        };
        let value = match text {
            Some(text) => converter.convert(format_args!("row {}", row.number), text, out)?,
            None => None,
        };

        out.write_all(bytes)?;
        self.write_empty_cells(self.width.saturating_sub(cells), out)?;
        match value {
            Some(value) => converter.conversion.write_cells(&value, self.delimiter.into(), out)?,
            None => self.write_empty_cells(self.added, out)?,
        }
        Ok(writeln!(out)?)
    }

    /// The row's bytes, without the bare delimiters that some programs put after the last column.
    fn without_empty_surplus<'a>(&self, row: &Row<'a>) -> &'a [u8] {
        let surplus = row.cells.len().saturating_sub(self.width);
        let ending = row.bytes.iter().rev().take(surplus);
        &row.bytes[..row.bytes.len() - ending.take_while(|byte| **byte == self.delimiter).count()]
    }

    /// The cells may have moved, so the one in our column cannot be trusted.
    fn too_many_cells(&self, row: &Row<'_>) -> Error {
        // With one column, a spreadsheet does not quote the decimal comma of `1,76E+17`.
        if self.width == 1
            && let Some(rounded) = pasted::rounded(&String::from_utf8_lossy(row.bytes))
        {
            return rounded;
        }
        let message = format!(
            "it has {} cells, and the header has {}; put quotes around any cell that holds {:?}",
            row.cells.len(),
            self.width,
            char::from(self.delimiter)
        );
        Error::new(Code::InvalidArgument, message)
    }

    /// In a table of one column, an empty line is a row with an empty cell.
    fn write_empty_rows(&self, count: u64, out: &mut impl Write) -> io::Result<()> {
        (0..count).try_for_each(|_| {
            self.write_empty_cells(if self.width == 1 { self.added } else { 0 }, out)?;
            writeln!(out)
        })
    }

    fn write_empty_cells(&self, count: usize, out: &mut impl Write) -> io::Result<()> {
        (0..count).try_for_each(|_| out.write_all(&[self.delimiter]))
    }
}
