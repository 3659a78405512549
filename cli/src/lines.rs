//! Reads text as people save it: UTF-8 or UTF-16, with any line ending, in bounded memory.

use std::io::{self, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Far more than any ID needs, with its padding.
pub const MAX_LINE_BYTES: usize = 1024;

/// The longest line with a zero byte on each side of each character.
const MAX_PADDED_BYTES: usize = 2 * MAX_LINE_BYTES + 1;

pub enum Line {
    Text(String),
    TooLong,
}

pub struct Lines<R> {
    utf8: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    after_carriage_return: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        let utf8 = DecodeReaderBytesBuilder::new().strip_bom(true).build(input);
        Self { utf8: BufReader::new(utf8), after_carriage_return: false }
    }

    /// Whether the next line is known to be there, so that reading it will not block.
    pub fn has_line_ready(&self) -> bool {
        // The first byte may be no more than the rest of a CRLF.
        let bytes = self.utf8.buffer().iter().filter(|byte| **byte != 0);
        bytes.skip(1).any(|byte| matches!(byte, b'\n' | b'\r'))
    }

    pub fn next_line(&mut self) -> io::Result<Option<Line>> {
        let mut line = Vec::new();
        let mut ended = false;
        for byte in self.utf8.by_ref().bytes() {
            let byte = byte?;
            let after_carriage_return = self.after_carriage_return;
            if byte != 0 {
                self.after_carriage_return = byte == b'\r';
            }
            match byte {
                b'\n' if after_carriage_return => {}
                b'\n' | b'\r' => {
                    ended = true;
                    break;
                }
                _ if line.len() <= MAX_PADDED_BYTES => line.push(byte),
                _ => {}
            }
        }
        if line.len() <= MAX_PADDED_BYTES {
            remove_zero_padding(&mut line);
        }
        Ok(match line.len() {
            0 if !ended => None,
            0..=MAX_LINE_BYTES => Some(Line::Text(String::from_utf8_lossy(&line).into_owned())),
            _ => Some(Line::TooLong),
        })
    }
}

/// IDs are ASCII, so in UTF-16 without a byte-order mark, of either order, they are the same bytes
/// with zeros between them. Any other zero stays and is refused, since it may separate two IDs.
fn remove_zero_padding(line: &mut Vec<u8>) {
    if line.windows(2).all(|pair| pair.contains(&0)) {
        line.retain(|byte| *byte != 0);
    }
}
