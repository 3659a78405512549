//! Users' text: how it is read as a number, and how it is shown in a message.

use crate::{Code, Error, Result};

/// The longest text that is parsed: a setting, an ID or a stored record. Far above real use.
pub(crate) const MAX_PARSED_BYTES: usize = 64 * 1024;

const MAX_QUOTED_CHARS: usize = 80;

/// `text` in quotes, cut short and escaped, so that it cannot forge a line of a log.
pub(crate) fn quoted(text: &str) -> String {
    quoted_up_to(text, MAX_QUOTED_CHARS)
}

/// As [`quoted`], with room for a server's whole sentence.
#[cfg(any(feature = "http", all(feature = "__network", not(target_family = "wasm"))))]
pub(crate) fn quoted_reply(text: &str) -> String {
    quoted_up_to(&text.replace('"', "'"), 4 * MAX_QUOTED_CHARS)
}

fn quoted_up_to(text: &str, max_chars: usize) -> String {
    let mut shown = String::from('"');
    let mut chars = text.chars();
    for c in chars.by_ref().take(max_chars) {
        if c.is_control() || matches!(c, '"' | '\\' | '\u{2028}'..='\u{202e}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown.push_str(if chars.next().is_some() { "…\"" } else { "\"" });
    shown
}

/// The known name that `text` is most like.
pub(crate) fn nearest<'a>(text: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    let text: String = text.chars().take(MAX_QUOTED_CHARS).collect();
    let text = text.to_ascii_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&text, &name.to_ascii_lowercase());
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Decimal digits alone: no sign, space or separator.
pub(crate) fn digits(text: &str) -> Option<u64> {
    is_digits(text).then(|| text.parse().ok()).flatten()
}

pub(crate) fn check_length(what: &str, text: &str) -> Result<()> {
    check_length_as(Code::InvalidArgument, what, text)
}

pub(crate) fn check_id_length(text: &str) -> Result<()> {
    check_length_as(Code::InvalidId, "the ID", text)
}

fn check_length_as(code: Code, what: &str, text: &str) -> Result<()> {
    match text.len() {
        ..=MAX_PARSED_BYTES => Ok(()),
        length => Err(Error::new(
            code,
            format!("{what} is {length} bytes long; shorten it to {MAX_PARSED_BYTES} at most"),
        )),
    }
}
