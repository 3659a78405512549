//! The envelope of everything stored: `key=value` lines, a format version and a checksum.

use std::fmt::{Display, Write};
use std::ops::RangeInclusive;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::text::{MAX_PARSED_BYTES, digits};

/// The version of every document that all releases can read.
pub(super) const FORMAT: u64 = 1;

/// The version of a marker whose layout has a shard. Earlier releases would call that layout
/// damaged, and advise deleting the marker.
pub(super) const FORMAT_WITH_SHARD: u64 = 2;

/// The version of a counter's record in one of its several stores, which no earlier release may use.
pub(super) const FORMAT_WITH_MEMBERS: u64 = 2;

const NEWEST_FORMAT: u64 = FORMAT_WITH_SHARD;

pub(super) const CHECKSUM_KEY: &str = "crc32=";
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

/// Why stored bytes cannot be used.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum DecodeError {
    Corrupt(&'static str),
    NewerFormat(u64),
}

pub(super) fn encode(kind: &str, fields: &[(&str, &dyn Display)]) -> Vec<u8> {
    encode_as(FORMAT, kind, fields)
}

pub(super) fn encode_as(format: u64, kind: &str, fields: &[(&str, &dyn Display)]) -> Vec<u8> {
    let mut text = format!("snowmint={kind}\nformat={format}\n");
    for (key, value) in fields {
        let _ = writeln!(text, "{key}={}", utf8_percent_encode(&value.to_string(), ESCAPED));
    }
    (text.clone() + &checksum_line(&text)).into_bytes()
}

/// A sound document with the same values and no space in it, so that its lines can be trimmed.
pub(super) fn without_spaces(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let body = text[..text.rfind(CHECKSUM_KEY).unwrap_or_default()].replace(' ', "%20");
    body.clone() + &checksum_line(&body)
}

fn checksum_line(body: &str) -> String {
    format!("{CHECKSUM_KEY}{:08x}\n", crc32fast::hash(body.as_bytes()))
}

/// Stored text whose checksum, kind and version are sound. Unknown keys are ignored.
pub(super) struct Document<'a>(&'a str);

impl<'a> Document<'a> {
    pub(super) fn parse(kind: &str, bytes: &'a [u8]) -> Result<Self, DecodeError> {
        match Self::parse_any(bytes)? {
            (found, document) if found == kind => Ok(document),
            _ => Err(DecodeError::Corrupt("it is another kind of record")),
        }
    }

    /// A document, and its kind.
    pub(super) fn parse_any(bytes: &'a [u8]) -> Result<(String, Self), DecodeError> {
        if bytes.len() > MAX_PARSED_BYTES {
            return Err(DecodeError::Corrupt("it is over 64 KiB long"));
        }
        let text = str::from_utf8(bytes).map_err(|_| DecodeError::Corrupt("it is not text"))?;
        let start = text.rfind(CHECKSUM_KEY).ok_or(DecodeError::Corrupt("it has no checksum"))?;
        let (body, checksum) = text.split_at(start);
        // Before the version, so that a garbled digit is not taken for a newer format.
        if checksum != checksum_line(body) {
            return Err(DecodeError::Corrupt("its checksum is wrong"));
        }
        let document = Self(body);
        match document.number("format")? {
            format if format > NEWEST_FORMAT => Err(DecodeError::NewerFormat(format)),
            FORMAT.. => Ok((document.text("snowmint")?, document)),
            _ => Err(DecodeError::Corrupt("its format is unknown")),
        }
    }

    pub(super) fn text(&self, key: &str) -> Result<String, DecodeError> {
        let value = self.0.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='));
        let value = value.ok_or(DecodeError::Corrupt("a field is missing"))?;
        Ok(percent_decode_str(value).decode_utf8_lossy().into_owned())
    }

    /// At most 2^53 - 1, so that sums of stored numbers cannot overflow.
    pub(super) fn number(&self, key: &str) -> Result<u64, DecodeError> {
        self.number_in(key, 0..=crate::id::timestamp::MAX_MS)
    }

    pub(super) fn number_in(
        &self,
        key: &str,
        range: RangeInclusive<u64>,
    ) -> Result<u64, DecodeError> {
        let number = digits(&self.text(key)?).filter(|number| range.contains(number));
        number.ok_or(DecodeError::Corrupt("a field is not a number"))
    }
}

impl DecodeError {
    /// `what` is the damaged thing, and `remedy` repairs it.
    pub(super) fn into_error(self, what: &str, remedy: &str) -> crate::Error {
        use crate::error::error;
        match self {
            Self::Corrupt(why) => error!(StoreCorrupt, "{what} is damaged: {why}; {remedy}"),
            Self::NewerFormat(format) => error!(
                Unsupported,
                "{what} has format {format}, and this release reads up to {NEWEST_FORMAT}; upgrade \
                 snowmint"
            ),
        }
    }
}
