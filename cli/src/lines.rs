//! Reads text as people save it: UTF-8 or UTF-16, with any line ending, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Far more than any ID needs, with its padding.
pub const MAX_LINE_BYTES: usize = 1024;

pub enum Line {
    Text(String),
    TooLong,
}

pub struct Lines<R> {
    utf8: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    after_carriage_return: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(mut input: R) -> io::Result<Self> {
        // IDs are ASCII, so a zero byte gives away UTF-16 that has no byte-order mark.
        let unmarked = match input.fill_buf()? {
            [1..=0x7f, 0, ..] => Some(UTF_16LE),
            [0, 1..=0x7f, ..] => Some(UTF_16BE),
            _ => None,
        };
        let utf8 = DecodeReaderBytesBuilder::new().encoding(unmarked).strip_bom(true).build(input);
        Ok(Self { utf8: BufReader::new(utf8), after_carriage_return: false })
    }

    /// Whether the next line is known to be there, so that reading it will not block.
    pub fn has_line_ready(&self) -> bool {
        // The first byte may be no more than the rest of a CRLF.
        self.utf8.buffer().iter().skip(1).any(|byte| matches!(byte, b'\n' | b'\r'))
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line>> {
        let mut line = Vec::new();
        let mut ended = false;
        for byte in self.utf8.by_ref().bytes() {
            let byte = byte?;
            let after_carriage_return = self.after_carriage_return;
            self.after_carriage_return = byte == b'\r';
            match byte {
                b'\n' if after_carriage_return => {}
                b'\n' | b'\r' => {
                    ended = true;
                    break;
                }
                _ if line.len() <= MAX_LINE_BYTES => line.push(byte),
                _ => {}
            }
        }
        Ok(match line.len() {
            0 if !ended => None,
            0..=MAX_LINE_BYTES => Some(Line::Text(String::from_utf8_lossy(&line).into_owned())),
            _ => Some(Line::TooLong),
        })
    }
}
